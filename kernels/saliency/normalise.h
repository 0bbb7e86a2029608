#pragma once

// Stretching, and the two operators by which maps with few strong peaks come to count for more than those with many.

#include "kernels/image/binomial.h"
#include "kernels/image/separable.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

using image::Plane;
using image::Planes;
using image::Workspace;

/// A crew takes a whole map.
inline constexpr int mapThreads = 1024;

/// A map with a smaller range counts as flat.
inline constexpr float leastSpan = 1e-6F;

/// From 0 to `top`; with a top of 0, unchanged. A map without a range becomes 0.
struct Stretch {
  float offset;
  float gain;

  VOXLOOM_KERNEL Stretch(Range range, float top) : offset(top > 0 ? range.lowest : 0) {
    const float span = range.highest - range.lowest;
    const float wanted = top > 0 ? top / span : 1;
    gain = span > leastSpan ? wanted : 0;
  }

  template <class V>
  VOXLOOM_KERNEL V operator()(V value) const {
    return (value - offset) * gain;
  }
};

struct StretchMaps {
  Planes input;
  Planes output;
  float top;
  /// May be null.
  float* maxima;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int plane) const {
    const Plane map(input, plane);

    const Range range = crew.range(input.height, input.width, map);
    const Stretch stretch(range, top);
    crew.each(input.height, input.width,
              [&](auto lanes, int y, int x) { Plane(output, plane).store(y, x, stretch(map(lanes, y, x))); });
    if (maxima != nullptr && crew.leads()) {
      maxima[plane] = stretch(range.highest);
    }
  }
};

/// The square of the maximum's lead over the mean peak. The outer cells are never peaks.
template <class Crew>
VOXLOOM_KERNEL float maxnormWeight(const Crew& crew, Plane map, int width, int height, Stretch stretch, float top) {
  // Peaks span one decade, so their sum is exact in double, and the same on any device.
  const auto [count, sum] = crew.template sums<2>(height - 2, width - 2, [&]<class V>(V lanes, int row, int column) {
    const auto at = [&](int y, int x) { return map(lanes, row + y, column + x); };
    const V here = stretch(at(1, 1));
    const V around = stretch(lanes::max(lanes::max(at(0, 1), at(2, 1)), lanes::max(at(1, 0), at(1, 2))));
    const auto isPeak = here >= lanes::max(around, top / 10);
    return std::array{lanes::select(isPeak, V(1), 0.F), lanes::select(isPeak, here, 0.F)};
  });
  const float lead = count > 1 ? top - static_cast<float>(sum / count) : top;
  return count > 0 ? lead * lead : 1;
}

/// Makes each stack of the output as a weighted sum of stacks of the input, and may go on to normalise it by maxnorm.
struct Sums {
  static constexpr int mostTerms = 6;

  struct Sum {
    int first;
    int terms;
    int stride = 1;
    /// What to normalise to; below 0 it stays as it is.
    float top = -1;
  };

  Planes input;
  Planes output;
  int planesPerStack;
  std::array<Sum, 12> sums;
  std::array<float, mostTerms> weights{1, 1, 1, 1, 1, 1};
  float highest = std::numeric_limits<float>::max();
  bool byMaxnorm = false;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int plane) const {
    const Sum sum = sums[plane / planesPerStack];
    const float* first = input.row(sum.first * planesPerStack + plane % planesPerStack, 0);
    const Index stride = input.cells() * sum.stride * planesPerStack;
    const Plane map(output, plane);
    const auto cells = static_cast<int>(output.cells());
    const Range range = crew.range(OneRow(), cells, [&]<class V>(V, int /*row*/, int cell) {
      V total(0);
      VOXLOOM_UNROLL_ALL
      for (int term = 0; term < mostTerms; ++term) {
        total =
            term < sum.terms ? lanes::fma(lanes::load<V>(first + term * stride + cell), weights[term], total) : total;
      }
      map.store(0, cell, lanes::min(total, highest));
      return total;
    });
    if (byMaxnorm && sum.top >= 0) {
      Stretch stretch(range, sum.top);
      stretch.gain *= maxnormWeight(crew, map, output.width, output.height, stretch, sum.top);
      crew.each(OneRow(), cells,
                [&](auto lanes, int y, int cell) { map.store(y, cell, stretch(map(lanes, y, cell))); });
    }
  }
};

struct Compete {
  image::Stored maps;
  image::Across excited;
  image::Across inhibited;
  const float* maxima;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const V sum = maps.at<V>(plane, y, x) + excited.at<V>(plane, y, x) - inhibited.at<V>(plane, y, x);
    return lanes::max(sum - 0.02F * maxima[plane], 0.F);
  }
};

/// Rounds of narrow excitation and broad inhibition, in place.
inline void compete(Backend& executor, const Planes& maps, float top, int rounds) {
  Workspace space(executor);
  const auto blur = [&](double share, double area) {
    const double sigma = share * std::max(maps.width, maps.height);
    const auto radius = static_cast<int>(sigma * std::sqrt(2 * std::log(100.0)));
    const int limit = std::min(maps.width, maps.height) / 2 - 1;
    return image::Blur(space, maps, sigma, limit > 0 ? std::min(radius, limit) : radius, area);
  };
  const image::Blur excite = blur(0.02, 0.5);
  const image::Blur inhibit = blur(0.25, 1.5);
  auto* maxima = space.allocate<float>(maps.count);
  for (int round = 0; round < rounds; ++round) {
    forEachCrew<mapThreads>(executor, maps.count, 0, StretchMaps{maps, maps, round == 0 ? top : 0, maxima});
    fill(space, maps, Compete{{maps}, excite(space, maps), inhibit(space, maps), maxima});
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
