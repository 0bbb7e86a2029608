#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gui/render/scene.h"

namespace voxloom::gui {

// Samples are finite and in rising order.

/// Leaves out this share at each end.
Pair percentiles(std::span<const double> sample, double clipped);
/// The astronomers' limits: the slope of the sorted values about their median, outliers rejected, times four.
Pair zscale(std::span<const double> sample);
/// A window that has a width, from one that may be empty or undefined.
Pair widened(Pair window);

/// From a value to its place on a colour map, 0 to 1, and back.
class Stretch {
 public:
  /// A symmetric one bends both halves about the window's middle.
  Stretch(Pair window, Scale scale, bool symmetric, std::span<const double> sample);

  [[nodiscard]] double shareOf(double value) const {
    const double linear = std::clamp((value - lowest_) * perValue_, 0.0, 1.0);
    return scale_ == Scale::Linear ? linear : bent(linear);
  }
  [[nodiscard]] double valueAt(double share) const;

 private:
  [[nodiscard]] double bent(double linear) const;
  [[nodiscard]] double curve(double linear) const;

  double lowest_;
  double perValue_;
  Scale scale_;
  bool symmetric_;
  double logStrength_;
  double logOfWhole_;
  std::vector<double> quantiles_;
};

}  // namespace voxloom::gui
