#pragma once

#include <map>
#include <string>

#include "framework/data/image.h"
#include "kernels/core/error.h"

namespace voxloom {

/// Data by the name of its port.
class Ports : public std::map<std::string, DataPtr, std::less<>> {
 public:
  using map::map;

  template <class T>
  [[nodiscard]] const T& get(std::string_view port) const {
    const auto found = find(port);
    const T* data = found == end() ? nullptr : dataAs<T>(found->second);
    if (data == nullptr) {
      throw Error("there is no " + std::string(T::typeName) + " at '" + std::string(port) + "'");
    }
    return *data;
  }

  [[nodiscard]] const Image& image(std::string_view port) const { return get<Image>(port); }
  [[nodiscard]] const ImageInfo& info(std::string_view port) const { return image(port).info(); }

  /// Throws, naming both ports, unless their images share a grid.
  void requireSameGrid(std::string_view port, std::string_view model) const;

  /// With handles to the images' host copies alone.
  [[nodiscard]] Ports onHostOnly() const;
};

}  // namespace voxloom
