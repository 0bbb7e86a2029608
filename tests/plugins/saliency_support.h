#pragma once

#include <cmath>

#include "tests/support/support.h"

namespace voxloom::test {

using Rgb = std::array<double, 3>;

inline fs::path photographs() { return dataFolder() / "saliency"; }

inline Image painted(int width, int height, int frames, const std::function<Rgb(int, int, int)>& colourAt) {
  std::vector<double> values;
  for (int i = 0; i < width * height * frames; ++i) {
    std::ranges::copy(colourAt(i % width, i / width % height, i / width / height), std::back_inserter(values));
  }
  return imageOf(
      {.type = PixelType::UInt8, .components = 3, .axes = frames > 1 ? 4 : 2, .size = {width, height, 1, frames}},
      values);
}

inline DataPtr points(const Table::Numbers& x, const Table::Numbers& y) { return share(Table({{"x", x}, {"y", y}})); }

class SaliencyTest : public DeviceTest {
 protected:
  Image itti(const Image& image, const std::string& output, const Parameters& parameters = {}) {
    return run("saliency.itti", {{"image", share(image)}}, parameters, {output}).image(output);
  }

  Table score(const Ports& inputs, const Parameters& parameters = {}) {
    return run("saliency.score", inputs, parameters, {"scores"}).get<Table>("scores");
  }

  /// In pixels, within one frame.
  static std::array<Index, 2> peakOf(const Image& rawMap, Index frame = 0) {
    const std::vector<double> values = valuesOf(rawMap);
    const std::span map = std::span(values).subspan(frame * rawMap.info().voxels(), rawMap.info().voxels());
    const Index cell = std::ranges::max_element(map) - map.begin();
    return {cell % rawMap.info().size[0] * 16, cell / rawMap.info().size[0] * 16};
  }

  static double distance(const std::array<Index, 2>& a, const std::array<Index, 2>& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1]);
  }
};

}  // namespace voxloom::test
