#pragma once

// Stretching, and the two operators by which maps with few strong peaks come to count for more than those with many.

#include <limits>

#include "kernels/image/separable.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

using image::Planes;
using image::Workspace;

/// Each plane is ([value]+ - offset) * gain. Applying that is left to whatever reads it next.
struct Scaled {
  Planes planes;
  /// Two for each plane.
  float* offsetsAndGains;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const V value = lanes::max(lanes::load<V>(planes.row(plane, y) + x), 0.F);
    return (value - offsetsAndGains[2 * plane]) * offsetsAndGains[2 * plane + 1];
  }
};

namespace detail {

/// A plane's statistics are gathered down each column, then along the row of those. The order is the same on any
/// device, and so are the bits. The two results for a column lie in two rows.
struct ColumnRanges {
  Planes maps;
  Planes columns;

  template <class V>
  VOXLOOM_KERNEL void at(Index plane, Index x) const {
    V lowest(std::numeric_limits<float>::max());
    V highest(0);
    VOXLOOM_UNROLL_NINE
    for (int y = 0; y < maps.height; ++y) {
      const V value = lanes::load<V>(maps.row(plane, y) + x);
      lowest = lanes::min(lowest, value);
      highest = lanes::max(highest, value);
    }
    lanes::store<V>(columns.row(plane, 0) + x, lanes::max(lowest, 0.F));
    lanes::store<V>(columns.row(plane, 1) + x, highest);
  }
};

struct FoldRanges {
  Planes columns;
  float top;
  float* offsetsAndGains;
  float* maxima;

  VOXLOOM_KERNEL void operator()(Index plane) const {
    float lowest = columns.row(plane, 0)[0];
    float highest = 0;
    VOXLOOM_UNROLL_NINE
    for (int x = 0; x < columns.width; ++x) {
      lowest = lanes::min(lowest, columns.row(plane, 0)[x]);
      highest = lanes::max(highest, columns.row(plane, 1)[x]);
    }
    const float gain = top > 0 ? top / (highest - lowest) : 1;
    offsetsAndGains[2 * plane] = top > 0 ? lowest : 0;
    offsetsAndGains[2 * plane + 1] = highest - lowest > 1e-6F ? gain : 0;
    if (maxima != nullptr) {
      maxima[plane] = (highest - offsetsAndGains[2 * plane]) * offsetsAndGains[2 * plane + 1];
    }
  }
};

struct ColumnPeaks {
  Scaled maps;
  Planes columns;
  float top;

  /// For the column after `left`: the outer cells are never peaks.
  template <class V>
  VOXLOOM_KERNEL void at(Index plane, Index left) const {
    const int x = static_cast<int>(left) + 1;
    V count(0);
    V sum(0);
    V above = maps.at<V>(plane, 0, x);
    V here = maps.at<V>(plane, lanes::min(1, maps.planes.height - 1), x);
    VOXLOOM_UNROLL_NINE
    for (int y = 1; y + 1 < maps.planes.height; ++y) {
      const V below = maps.at<V>(plane, y + 1, x);
      const V beside = lanes::max(maps.at<V>(plane, y, x - 1), maps.at<V>(plane, y, x + 1));
      const auto isPeak = here >= lanes::max(lanes::max(above, below), lanes::max(beside, top / 10));
      count += lanes::select(isPeak, V(1), 0.F);
      sum += lanes::select(isPeak, here, 0.F);
      above = here;
      here = below;
    }
    lanes::store<V>(columns.row(plane, 0) + x, count);
    lanes::store<V>(columns.row(plane, 1) + x, sum);
  }
};

struct FoldPeaks {
  Planes columns;
  float top;
  float* offsetsAndGains;

  VOXLOOM_KERNEL void operator()(Index plane) const {
    float count = 0;
    float sum = 0;
    VOXLOOM_UNROLL_NINE
    for (int x = 1; x + 1 < columns.width; ++x) {
      count += columns.row(plane, 0)[x];
      sum += columns.row(plane, 1)[x];
    }
    const float lead = count > 1 ? top - sum / count : top;
    offsetsAndGains[2 * plane + 1] *= count > 0 ? lead * lead : 1;
  }
};

struct Compete {
  image::Stored maps;
  image::Across<image::SampledGaussian> excited;
  image::Across<image::SampledGaussian> inhibited;
  const float* maxima;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const V sum = maps.at<V>(plane, y, x) + excited.at<V>(plane, y, x) - inhibited.at<V>(plane, y, x);
    return lanes::max(sum - 0.02F * maxima[plane], 0.F);
  }
};

}  // namespace detail

/// From 0 to `top`; with a top of 0, only rectified. A plane without a range becomes 0.
inline Scaled stretched(Workspace& space, const Planes& maps, float top, float* maxima = nullptr) {
  const Planes columns = space.planes(maps.width, 2, maps.count);
  const Scaled result{maps, space.allocate<float>(2 * maps.count)};
  forEachInRows<float>(space.executor(), maps.count, maps.width, detail::ColumnRanges{maps, columns});
  forEach(space.executor(), maps.count, detail::FoldRanges{columns, top, result.offsetsAndGains, maxima}, 64);
  return result;
}

/// Weights each plane by the square of its maximum's lead over its mean peak.
inline Scaled maxnorm(Workspace& space, const Planes& maps, float top) {
  const Scaled result = stretched(space, maps, top);
  const Planes columns = space.planes(maps.width, 2, maps.count);
  forEachInRows<float>(space.executor(), maps.count, maps.width - 2, detail::ColumnPeaks{result, columns, top});
  forEach(space.executor(), maps.count, detail::FoldPeaks{columns, top, result.offsetsAndGains}, 64);
  return result;
}

/// Rounds of narrow excitation and broad inhibition.
inline Planes compete(Workspace& space, const Planes& maps, float top, int rounds) {
  const auto gaussian = [&](double share, double gain) {
    const double sigma = share * std::max(maps.width, maps.height);
    const auto radius = static_cast<int>(sigma * std::sqrt(2 * std::log(100.0)));
    const int limit = std::min(maps.width, maps.height) / 2 - 1;
    return image::SampledGaussian(space, sigma, limit > 0 ? std::min(radius, limit) : radius, gain);
  };
  const image::SampledGaussian excitation = gaussian(0.02, 0.5);
  const image::SampledGaussian inhibition = gaussian(0.25, 1.5);
  const auto fresh = [&] { return space.planes(maps.width, maps.height, maps.count); };
  auto* maxima = space.allocate<float>(maps.count);
  Planes current = fill(space, fresh(), stretched(space, maps, top, maxima));
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) {
      stretched(space, current, 0, maxima);
    }
    const image::Stored source{current};
    current = fill(space, fresh(),
                   detail::Compete{source, filtered(space, maps, source, excitation),
                                   filtered(space, maps, source, inhibition), maxima});
  }
  return current;
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
