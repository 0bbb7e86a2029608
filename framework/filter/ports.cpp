#include "framework/filter/ports.h"

#include <format>

namespace voxloom {

void Ports::requireSameGrid(std::string_view port, std::string_view model) const {
  if (const std::optional<std::string> mismatch = gridMismatch(info(port), info(model))) {
    throw Error(std::format("'{}' is not on the grid of '{}': {}. Resample it onto that grid", port, model, *mismatch));
  }
}

Ports Ports::onHostOnly() const {
  Ports ports = *this;
  for (auto& [name, data] : ports) {
    if (const auto* image = dataAs<Image>(data)) {
      data = share(image->onHostOnly());
    }
  }
  return ports;
}

}  // namespace voxloom
