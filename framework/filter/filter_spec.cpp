#include "framework/filter/filter_spec.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"

namespace voxloom {
namespace {

template <class Part>
const Part& named(const std::vector<Part>& parts, std::string_view name, std::string_view kind) {
  const auto found = std::ranges::find(parts, name, &Part::name);
  if (found == parts.end()) {
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), &Part::name);
    throw UsageError(std::format("there is no {} '{}'. {}", kind, name, suggest(name, names)));
  }
  return *found;
}

}  // namespace

std::string InputPort::description() const {
  if (!beside.empty()) {
    return std::format("{}. By default it is found beside the file of '{}'.", help, beside);
  }
  return help + (optional ? ". Optional." : ".");
}

const InputPort& FilterSpec::input(std::string_view name) const { return named(inputs, name, "input"); }

const OutputPort& FilterSpec::output(std::string_view name) const { return named(outputs, name, "output"); }

const ParameterSpec& FilterSpec::parameter(std::string_view name) const { return named(parameters, name, "parameter"); }

Parameters FilterSpec::resolve(const Parameters& given) const {
  Parameters resolved;
  for (const auto& [name, value] : given) {
    resolved[name] = parameter(name).checked(value);
  }
  for (const ParameterSpec& spec : parameters) {
    if (!resolved.contains(spec.name)) {
      resolved[spec.name] = spec.checked({});
    }
  }
  return resolved;
}

void FilterSpec::requireAccepts(std::string_view port, std::string_view type) const {
  const std::string& wanted = input(port).type;
  if (wanted != type && wanted != anyType && type != anyType) {
    throw UsageError(std::format("the input '{}' takes {}, not {}", port, wanted, type));
  }
}

}  // namespace voxloom
