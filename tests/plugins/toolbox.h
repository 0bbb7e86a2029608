#pragma once

#include <array>
#include <functional>

#include "tests/support/support.h"

namespace voxloom::test {

/// A component, x, y, z and a volume.
struct Place {
  Index c = 0;
  Index x = 0;
  Index y = 0;
  Index z = 0;
  Index t = 0;
};

/// An image's values, for plain references.
struct Grid {
  ImageInfo info;
  std::vector<double> values;

  explicit Grid(const Image& image) : info(image.info()), values(valuesOf(image)) {}

  [[nodiscard]] bool contains(const Place& p) const {
    return p.x >= 0 && p.y >= 0 && p.z >= 0 && p.x < info.size[0] && p.y < info.size[1] && p.z < info.size[2];
  }
  /// 0 outside.
  double operator()(const Place& p) const {
    return contains(p)
               ? values[(((p.t * info.size[2] + p.z) * info.size[1] + p.y) * info.size[0] + p.x) * info.components +
                        p.c]
               : 0;
  }
};

inline std::vector<double> tabulate(const ImageInfo& info, const std::function<double(const Place&)>& value) {
  std::vector<double> values;
  for (Index i = 0; i < info.values(); ++i) {
    const Index pixel = i / info.components;
    values.push_back(value({.c = i % info.components,
                            .x = pixel % info.size[0],
                            .y = pixel / info.size[0] % info.size[1],
                            .z = pixel / info.size[0] / info.size[1] % info.size[2],
                            .t = pixel / info.voxels()}));
  }
  return values;
}

/// The largest difference from `expected` over the image.
inline double errorOf(const Image& image, const std::function<double(const Place&)>& expected) {
  return largestDifference(valuesOf(image), tabulate(image.info(), expected));
}

inline Image rowOf(const std::vector<double>& values, PixelType type = PixelType::Float32, int components = 1) {
  return imageOf({.type = type, .components = components, .size = {std::ssize(values) / components, 1, 1, 1}}, values);
}

class ToolboxTest : public DeviceTest {
 protected:
  Image apply(const std::string& filter, const Image& input, const Parameters& parameters = {}, Ports others = {},
              const std::string& output = "output") {
    others["input"] = share(input);
    return run("image." + filter, others, parameters, {output}).image(output);
  }

  std::vector<double> valuesFrom(const std::string& filter, const Image& input, const Parameters& parameters = {},
                                 const Ports& others = {}, const std::string& output = "output") {
    return valuesOf(apply(filter, input, parameters, others, output));
  }
};

}  // namespace voxloom::test
