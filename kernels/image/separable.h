#pragma once

// Gaussians of any width on small planes, with the "clean" border: taps outside are dropped, and the rest are scaled up
// to the whole sum.

#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/image/planes.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

/// Along one axis of a given length.
class SampledGaussian {
 public:
  /// Its area would be `area` if it were not cut.
  SampledGaussian(Workspace& space, int length, double sigma, int radius, double area = 1)
      : length_(length), radius_(radius) {
    // The weights have zeros around them, so that lanes may share a range of positions.
    std::vector<float> table(2 * (radius + padding) + 1);
    std::vector<double> before{0};
    for (int x = -radius; x <= radius; ++x) {
      const double weight = area * std::exp(-x * x / (2 * sigma * sigma)) / (sigma * std::sqrt(2 * std::numbers::pi));
      table[x + radius + padding] = static_cast<float>(weight);
      before.push_back(before.back() + weight);
    }
    for (int i = 0; i < length; ++i) {
      const double used = before[std::min(length - i, radius + 1) + radius] - before[std::max(radius - i, 0)];
      table.push_back(static_cast<float>(before.back() / used));
    }
    weights_ = space.upload(table) + radius + padding;
  }

  /// For the outputs from `first` on that `Weights` has lanes for. `valueAt(i)` is asked only for positions on the
  /// axis.
  template <class V, class Weights, class ValueAt>
  [[nodiscard]] VOXLOOM_KERNEL V weigh(int first, const ValueAt& valueAt) const {
    V sum(0);
    const int end = lanes::min(first + lanes::width<Weights> + radius_, length_);
    for (int i = lanes::max(first - radius_, 0); i < end; ++i) {
      sum = lanes::fma(valueAt(i), V(lanes::load<Weights>(weights_ + (first - i))), sum);
    }
    return sum * lanes::load<Weights>(weights_ + (radius_ + padding + 1 + first));
  }

 private:
  static constexpr int padding = 16;

  int length_;
  int radius_;
  /// At the middle one. The gains for the border follow them.
  const float* weights_;
};

struct Stored {
  Planes planes;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return lanes::load<V>(planes.row(plane, y) + x);
  }
};

struct Down {
  Planes input;
  SampledGaussian taps;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return taps.weigh<V, float>(y, [&](int row) { return lanes::load<V>(input.row(plane, row) + x); });
  }
};

struct Across {
  Planes input;
  SampledGaussian taps;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const float* row = input.row(plane, y);
    return taps.weigh<V, V>(x, [&](int column) { return V(row[column]); });
  }
};

class Blur {
 public:
  Blur(Workspace& space, const Planes& shape, double sigma, int radius, double area = 1)
      : alongX_(space, shape.width, sigma, radius, area),
        alongY_(space, shape.height, sigma, radius, area),
        between_(space.planes(shape.width, shape.height, shape.count)) {}

  /// Filters along y, and returns the cells of the pass along x, for `fill` or for a step that goes on from them.
  Across operator()(Workspace& space, const Planes& input) const {
    return {fill(space, between_, Down{input, alongY_}), alongX_};
  }

 private:
  SampledGaussian alongX_;
  SampledGaussian alongY_;
  Planes between_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
