#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "framework/data/text.h"
#include "tests/support/support.h"

namespace voxloom::test {

inline double diceOf(const Image& first, const Image& second) {
  const std::vector<double> a = valuesOf(first);
  const std::vector<double> b = valuesOf(second);
  double both = 0;
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    both += a[i] > 0 && b.at(i) > 0 ? 2 : 0;
    total += (a[i] > 0 ? 1 : 0) + (b.at(i) > 0 ? 1 : 0);
  }
  return both / total;
}

/// Each pixel's value from the place of its centre, in pixel corners.
inline Image drawn(const ImageInfo& info, const std::function<double(double x, double y, double z)>& valueAt) {
  std::vector<double> values;
  for (Index z = 0; z < info.size[2]; ++z) {
    for (Index y = 0; y < info.size[1]; ++y) {
      for (Index x = 0; x < info.size[0]; ++x) {
        values.push_back(
            valueAt(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5, static_cast<double>(z) + 0.5));
      }
    }
  }
  return imageOf(info, values);
}

class ContourTest : public DeviceTest {
 protected:
  Ports phantom(const Parameters& parameters, std::uint64_t seed = 1) {
    return run("contours.phantom", {}, parameters, {"image", "truth"}, seed);
  }

  /// Of each case in that group of the real data: its Dice, from its image and its box.
  static std::vector<double> scoresOn(const std::string& group,
                                      const std::function<Image(const DataPtr&, const std::string& box)>& segment) {
    const DataPtr data = load(dataFolder() / "contours/cases.csv");
    const Table& cases = *dataAs<Table>(data);
    std::vector<double> scores;
    for (std::size_t row = 0; row < cases.rows(); ++row) {
      const auto cell = [&](const char* name) { return cases.find(name)->text(row); };
      if (cell("group") == group) {
        const std::string box = join(std::array{"x0", "y0", "z0", "x1", "y1", "z1"}, ",", cell);
        scores.push_back(diceOf(segment(load(dataFolder() / "contours" / cell("image")), box),
                                loadImage(dataFolder() / "contours" / cell("mask"))));
      }
    }
    return scores;
  }
};

}  // namespace voxloom::test
