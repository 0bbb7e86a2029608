#pragma once

// Separable filters with the "clean" border: taps outside are dropped, and the rest are scaled up to the whole sum.

#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/image/planes.h"

// The longest fixed filter has nine taps. Unrolled, over those or over a run of rows, their weights are constants.
#ifdef __CUDACC__
#define VOXLOOM_UNROLL_NINE _Pragma("unroll 9")
#else
#define VOXLOOM_UNROLL_NINE _Pragma("GCC unroll 9")
#endif

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

/// A row of Pascal's triangle, scaled to sum to 1.
template <int Taps>
struct Binomial {
  static constexpr int radius = Taps / 2;
  static constexpr float total = 1;

  [[nodiscard]] VOXLOOM_KERNEL float operator[](int tap) const {
    int ways = 1;
    VOXLOOM_UNROLL_NINE
    for (int i = 0; i < Taps; ++i) {
      ways = i < tap ? ways * (Taps - 1 - i) / (i + 1) : ways;
    }
    return static_cast<float>(ways) / (1 << (Taps - 1));
  }
};

struct SampledGaussian {
  const float* weights;
  int radius;
  float total;

  /// Its area would be `gain` if it were not cut.
  SampledGaussian(Workspace& space, double sigma, int halfWidth, double gain = 1) : radius(halfWidth) {
    std::vector<float> taps;
    for (int x = -radius; x <= radius; ++x) {
      taps.push_back(static_cast<float>(gain * std::exp(-x * x / (2 * sigma * sigma)) /
                                        (sigma * std::sqrt(2 * std::numbers::pi))));
    }
    weights = space.upload(taps);
    total = std::accumulate(taps.begin(), taps.end(), 0.F);
  }

  [[nodiscard]] VOXLOOM_KERNEL float operator[](int tap) const { return weights[tap]; }
};

/// What makes up for the taps that fall outside.
template <class Taps>
VOXLOOM_KERNEL float borderGain(const Taps& taps, int centre, int length) {
  if (centre >= taps.radius && centre + taps.radius < length) {
    return 1;
  }
  float used = 0;
  VOXLOOM_UNROLL_NINE
  for (int offset = -taps.radius; offset <= taps.radius; ++offset) {
    used += centre + offset >= 0 && centre + offset < length ? taps[offset + taps.radius] : 0;
  }
  return taps.total / used;
}

/// A run of outputs down a column, into which each row is added once. That suits rows that cost something to make.
template <class V, int Taps, int Step>
class ColumnRun {
 public:
  static constexpr int length = 8;
  static constexpr int radius = Taps / 2;
  /// The rows that it needs, counted from that of its first output.
  static constexpr int firstRow = -radius;
  static constexpr int lastRow = Step * (length - 1) + radius;

  VOXLOOM_KERNEL ColumnRun() {
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < length; ++i) {
      sums_[i] = V(0);
    }
  }

  VOXLOOM_KERNEL void add(int row, V value) {
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < length; ++i) {
      if (const int tap = row - Step * i + radius; tap >= 0 && tap < Taps) {
        sums_[i] = lanes::fma(value, V(Binomial<Taps>{}[tap]), sums_[i]);
      }
    }
  }

  VOXLOOM_KERNEL void store(const Planes& output, Run run, Index x, int inputHeight) const {
    float* to = output.row(run.plane, run.firstRow) + x;
    const bool inside = Step * run.firstRow + firstRow >= 0 && Step * run.firstRow + lastRow < inputHeight;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < length; ++i, to += output.width) {
      if (inside) {
        lanes::store<V>(to, sums_[i]);
      } else if (run.firstRow + i < output.height) {
        lanes::store<V>(to, sums_[i] * borderGain(Binomial<Taps>{}, Step * (run.firstRow + i), inputHeight));
      }
    }
  }

 private:
  std::array<V, length> sums_;
};

namespace detail {

template <int Taps, int Step, class Source>
struct DownInRuns {
  Source source;
  int height;
  Planes output;

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index x) const {
    using Column = ColumnRun<V, Taps, Step>;
    const Run run = Run::of(task, output.height, Column::length);
    Column column;
    VOXLOOM_UNROLL_ALL
    for (int row = Column::firstRow; row <= Column::lastRow; ++row) {
      // Without a branch, so that all loads start together.
      const int y = Step * run.firstRow + row;
      const int nearest = lanes::min(lanes::max(y, 0), height - 1);
      column.add(row, source.template at<V>(run.plane, nearest, static_cast<int>(x)) * (y == nearest ? 1.F : 0.F));
    }
    column.store(output, run, x, height);
  }
};

/// `valueAt(i)` is asked only for positions on the axis.
template <class V, bool Inside, class Taps, class ValueAt>
VOXLOOM_KERNEL V weigh(const Taps& taps, int centre, int length, const ValueAt& valueAt) {
  V sum(0);
  const int count = 2 * taps.radius + 1;
  VOXLOOM_UNROLL_NINE
  for (int tap = 0; tap < count; ++tap) {
    if (const int position = centre + tap - taps.radius; Inside || (position >= 0 && position < length)) {
      sum = lanes::fma(valueAt(position), V(taps[tap]), sum);
    }
  }
  return Inside ? sum : sum * borderGain(taps, centre, length);
}

template <class Source>
struct Down {
  Source source;
  int height;
  SampledGaussian taps;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return weigh<V, false>(taps, y, height, [&](int row) { return source.template at<V>(plane, row, x); });
  }
};

}  // namespace detail

struct Stored {
  Planes planes;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return lanes::load<V>(planes.row(plane, y) + x);
  }
};

/// Along x, at every Step-th cell.
template <class Taps, int Step = 1>
struct Across {
  Planes input;
  Taps taps;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const float* row = input.row(plane, y);
    if (Step * x >= taps.radius && Step * (x + lanes::width<V>)+taps.radius <= input.width) {
      return detail::weigh<V, true>(taps, Step * x, input.width,
                                    [&](int column) { return loadEvery<V, Step>(row + column); });
    }
    return laneByLane<V>(x, [&](int lane) {
      return detail::weigh<float, false>(taps, Step * lane, input.width, [&](int column) { return row[column]; });
    });
  }
};

/// Filters along y the cells that `source` gives on the grid of `shape`, and returns the cells of the pass along x, for
/// `fill` or for a step that goes on from them.
template <class Source>
Across<SampledGaussian> filtered(Workspace& space, const Planes& shape, const Source& source,
                                 const SampledGaussian& taps) {
  return {fill(space, space.planes(shape.width, shape.height, shape.count),
               detail::Down<Source>{source, shape.height, taps}),
          taps};
}

template <int Step = 1, int Taps, class Source>
Across<Binomial<Taps>, Step> filtered(Workspace& space, const Planes& shape, const Source& source,
                                      const Binomial<Taps>& taps) {
  const Planes half = space.planes(shape.width, std::max(shape.height / Step, 1), shape.count);
  forEachInRows<float>(space.executor(), half.count * divideUp(half.height, ColumnRun<float, Taps, Step>::length),
                       half.width, detail::DownInRuns<Taps, Step, Source>{source, shape.height, half});
  return {half, taps};
}

/// Low-passes and keeps the even cells, so that n becomes n / 2, and at least 1.
template <int Taps, class Source>
Planes halve(Backend& executor, const Planes& shape, const Source& source, const Planes& output) {
  Workspace scratch(executor);
  return fill(scratch, output, filtered<2>(scratch, shape, source, Binomial<Taps>{}));
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
