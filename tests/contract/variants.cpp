#include "tests/contract/variants.h"

#include <cmath>
#include <format>

namespace voxloom::test {
namespace {

/// As whole numbers that every type holds. With `components`, each further one is a shifted copy.
Image retyped(const Image& image, PixelType type, int components) {
  const std::vector<double> given = valuesOf(image);
  const double largest = std::max(std::ranges::max(given), 1e-30);
  ImageInfo info = image.info().withType(type);
  info.components = components > 0 ? components : info.components;
  std::vector<double> values(info.values());
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index source = i / info.components * image.info().components + i % info.components;
    values[i] = std::round(120 * std::max(given[source % std::ssize(given)], 0.0) / largest);
  }
  return imageOf(info, values);
}

}  // namespace

std::vector<Value> choicesOf(const ParameterSpec& parameter) {
  std::vector<Value> values(parameter.choices.begin(), parameter.choices.end());
  if (const auto* flag = std::get_if<bool>(&parameter.defaultValue)) {
    values.emplace_back(!*flag);
  }
  return values;
}

void forEachVariant(const FilterSpec& filter, const std::function<void(const Case&)>& check) {
  for (const Vector3<Index>& size : {Vector3<Index>{12, 8, 4}, {14, 10, 1}, {13, 9, 1}}) {
    Case subject(filter, size);
    const Ports example = subject.inputs;
    const Parameters usual = subject.parameters;
    const auto checkIn = [&](PixelType type, int components) {
      SCOPED_TRACE(
          std::format("{} x {} x {} of {}, components {}", size[0], size[1], size[2], nameOf(type), components));
      bool differs = type == PixelType::Float32 && components == 0;
      for (const auto& [port, data] : example) {
        if (const auto* image = dataAs<Image>(data)) {
          subject.inputs[port] = share(retyped(*image, type, filter.input(port).isMask ? 0 : components));
          differs = true;
        }
      }
      if (differs) {
        check(subject);
      }
    };
    const auto checkEachType = [&](int components) {
      for (std::size_t type = 0; type < pixelTypeNames.size(); ++type) {
        checkIn(static_cast<PixelType>(type), components);
      }
    };
    std::ranges::for_each(std::array{0, 2, 3, 4, 5}, checkEachType);
    for (const ParameterSpec& parameter : filter.parameters) {
      for (const Value& value : choicesOf(parameter)) {
        SCOPED_TRACE(std::format("{} = {}", parameter.name, toText(value)));
        subject.parameters = usual;
        subject.parameters[parameter.name] = value;
        checkEachType(0);
      }
    }
  }
}

}  // namespace voxloom::test
