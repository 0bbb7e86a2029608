#include "framework/plugin/registry.h"

#include <algorithm>
#include <format>
#include <set>

#include "framework/data/text.h"

namespace voxloom {
namespace {

bool isPlainName(std::string_view name) {
  return !name.empty() && name.front() >= 'a' && name.front() <= 'z' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

/// Ports and parameters all become options of one command.
void checkNames(const FilterSpec& filter) {
  std::set<std::string> taken{"device", "memory", "threads", "seed", "quiet", "force", "help", "version", "outputs"};
  const auto claim = [&](const auto& parts) {
    for (const auto& part : parts) {
      if (!isPlainName(part.name)) {
        throw Error(std::format("the name '{}' is not made of lower-case letters, digits and hyphens", part.name));
      }
      if (!taken.insert(part.name).second) {
        throw Error(std::format("the name '{}' is used twice, or is an option of every command", part.name));
      }
    }
  };
  claim(filter.inputs);
  claim(filter.outputs);
  claim(filter.parameters);
}

void checkDeclaration(const std::string& plugin, const FilterSpec& filter) {
  if (!filter.id.starts_with(plugin + ".") || !isPlainName(filter.id.substr(plugin.size() + 1))) {
    throw Error(std::format("its id must be '{}.' and a lower-case name", plugin));
  }
  checkNames(filter);
  const bool startsWithImage =
      !filter.inputs.empty() && filter.inputs.front().type == Image::typeName && !filter.inputs.front().optional;
  if (!startsWithImage && (filter.halo || std::ranges::any_of(filter.inputs, &InputPort::isMask))) {
    throw Error("with a halo or a mask, the first input must be a required image");
  }
  for (const OutputPort& port : filter.outputs) {
    if (port.type == Image::typeName && !port.shape) {
      throw Error(std::format("the image output '{}' has no shape", port.name));
    }
  }
  for (const ParameterSpec& parameter : filter.parameters) {
    if (!std::holds_alternative<std::monostate>(parameter.defaultValue)) {
      std::ignore = parameter.checked(parameter.defaultValue);
    }
  }
}

}  // namespace

void Registry::requireFreeId(std::string_view id) const {
  if (!isPlainName(id) || loaded(id) != nullptr) {
    throw UsageError(std::format("the plugin id '{}' is taken, or is not a lower-case name", id));
  }
}

void Registry::add(const std::string& id, Plugin plugin, const std::filesystem::path& file) {
  requireFreeId(id);
  std::map<std::string, FilterSpec, std::less<>> filters;
  for (FilterSpec& filter : plugin.filters) {
    const std::string filterId = filter.id;
    try {
      checkDeclaration(id, filter);
      if (!filters.emplace(filterId, std::move(filter)).second) {
        throw Error("it is declared twice");
      }
    } catch (const Error& error) {
      throw Error(std::format("the filter '{}' is wrongly declared: {}", filterId, error.what()));
    }
  }
  for (const Command& command : plugin.commands) {
    if (!isPlainName(command.name) || std::ranges::count(commands_, command.name, &Command::name) > 0) {
      throw Error(std::format("the command '{}' is taken, or is not a lower-case name", command.name));
    }
  }
  filters_.merge(filters);
  std::ranges::move(plugin.commands, std::back_inserter(commands_));
  std::ranges::move(plugin.formats, std::back_inserter(formats_));
  std::ranges::move(plugin.benchmarks, std::back_inserter(benchmarks_));
  plugins_.push_back({.id = id, .file = file});
}

const PluginStatus* Registry::loaded(std::string_view id) const {
  const auto found = std::ranges::find_if(
      plugins_, [&](const PluginStatus& status) { return status.id == id && status.problem.empty(); });
  return found == plugins_.end() ? nullptr : &*found;
}

const FilterSpec& Registry::filter(std::string_view id) const {
  if (const auto found = filters_.find(id); found != filters_.end()) {
    return found->second;
  }
  const std::string_view plugin = id.substr(0, id.find('.'));
  if (const auto failed = std::ranges::find(plugins_, plugin, &PluginStatus::id);
      failed != plugins_.end() && loaded(plugin) == nullptr) {
    throw UsageError(std::format("there is no filter '{}', because {} did not load: {}", id, failed->file.string(),
                                 failed->problem));
  }
  std::vector<std::string> ids(filters_.size());
  std::ranges::transform(filters_, ids.begin(), [](const auto& entry) { return entry.first; });
  throw UsageError(std::format("there is no filter '{}'. {}", id, suggest(id, ids)));
}

}  // namespace voxloom
