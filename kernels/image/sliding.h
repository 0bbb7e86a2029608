#pragma once

// A 1-D filter that makes a run of outputs from a window sliding through registers, so that each value is loaded once
// for the whole run. Include this in a kernel's source.

#include <vector>

#include "kernels/core/launch.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

template <class T>
struct AnyTaps {
  const T* weights;
  int radius;

  [[nodiscard]] VOXLOOM_KERNEL T operator[](int tap) const { return weights[tap]; }
};

/// With the radius known, a GPU starts all of a run's loads at once, and takes the weights as constants.
template <int Radius>
struct FixedTaps {
  static constexpr int radius = Radius;
  std::array<float, 2 * Radius + 1> weights;

  [[nodiscard]] VOXLOOM_KERNEL float operator[](int tap) const { return weights[tap]; }
};

inline constexpr int largestFixedRadius = 20;

/// Calls `use(FixedTaps)`, and returns whether it could.
template <int Radius = 1, class T, class Use>
bool withFixedTaps(const std::vector<T>& weights, const Use& use) {
  if constexpr (Radius > largestFixedRadius || !std::is_same_v<T, float>) {
    return false;
  } else if (weights.size() / 2 != Radius) {
    return withFixedTaps<Radius + 1>(weights, use);
  } else {
    FixedTaps<Radius> taps{};
    std::ranges::copy(weights, taps.weights.begin());
    use(taps);
    return true;
  }
}

/// Output i is the sum of taps[t] * valueAt(i + t).
template <class V, int Run, class Taps, class ValueAt>
VOXLOOM_KERNEL std::array<V, Run> slide(const Taps& taps, const ValueAt& valueAt) {
  std::array<V, Run> window;
  std::array<V, Run> sums;
  VOXLOOM_UNROLL
  for (int i = 0; i < Run; ++i) {
    window[i] = valueAt(i);
    sums[i] = V(0);
  }
  const int count = 2 * taps.radius + 1;
  VOXLOOM_UNROLL
  for (int base = 0; base < count; base += Run) {
    VOXLOOM_UNROLL
    for (int step = 0; step < Run; ++step) {
      if (base + step < count) {
        const V weight(taps[base + step]);
        VOXLOOM_UNROLL
        for (int i = 0; i < Run; ++i) {
          sums[i] = lanes::fma(window[(step + i) % Run], weight, sums[i]);
        }
        window[step] = base + step + 1 < count ? valueAt(base + step + Run) : V(0);
      }
    }
  }
  return sums;
}

/// Gives the values at `start` and up to `farthest` after it, along a line beyond whose ends the nearest value repeats.
/// Some of them must lie at or after its first position.
template <class V, class T>
VOXLOOM_KERNEL auto clampedFrom(const T* line, Index start, Index farthest, Index length, Index stride) {
  // Relative to the start, positions fit in 32 bits.
  start = lanes::min(start, length - 1);
  const auto lowest = static_cast<int>(lanes::max(-start, 0));
  const auto highest = static_cast<int>(lanes::min(length - 1 - start, farthest));
  return [=, origin = line + (start + lowest) * stride](int offset) {
    return lanes::load<V>(origin +
                          static_cast<unsigned>(lanes::min(lanes::max(offset, lowest), highest) - lowest) * stride);
  };
}

/// The outputs from position `first` on, along such a line.
template <class V, int Run, class Taps, class T>
VOXLOOM_KERNEL std::array<V, Run> slideClamped(const Taps& taps, const T* line, Index first, Index length,
                                               Index stride) {
  return slide<V, Run>(taps, clampedFrom<V>(line, first - taps.radius, Run + Index{2} * taps.radius, length, stride));
}

#ifdef __CUDACC__

namespace tiles {

inline constexpr int run = 16;
inline constexpr int rows = warpWidth;
inline constexpr int threads = 256;
inline constexpr int columnsRead = threads / (rows / run);
/// Whole sectors of memory, so that rows of neighbouring tiles are written apart.
template <int Radius>
inline constexpr int columnsWritten = (columnsRead - 2 * Radius) / 8 * 8;

/// Along y from memory into a shared tile, then along x with one row of the tile to each lane.
template <int Radius>
__global__ void __launch_bounds__(threads) slideBoth(FixedTaps<Radius> taps, const float* input, float* output,
                                                     Index width, Index height, unsigned across, unsigned down) {
  constexpr int written = columnsWritten<Radius>;
  constexpr int pitch = columnsRead + run + 1;  // odd, for the banks, and with room for the last run to overshoot
  __shared__ std::array<std::array<float, pitch>, rows> tile;  // NOLINT(bugprone-dynamic-static-initializers)
  const Index left = Index{blockIdx.x % across} * written;
  const Index top = Index{blockIdx.x / across % down} * rows;
  const Index plane = blockIdx.x / across / down * width * height;
  const auto column = static_cast<int>(threadIdx.x % columnsRead);
  const int firstRow = static_cast<int>(threadIdx.x / columnsRead) * run;

  const float* line = input + plane + lanes::min(lanes::max(left + column - Radius, 0), width - 1);
  std::array<float, run> sums =
      slideClamped<float, run>(taps, line, lanes::min(top + firstRow, height - 1), height, width);
  VOXLOOM_UNROLL
  for (int i = 0; i < run; ++i) {
    tile[firstRow + i][column] = sums[i];
  }
  __syncthreads();
  const int firstColumn = static_cast<int>(threadIdx.x / rows) * run;
  float* own = &tile[threadIdx.x % rows][firstColumn];
  if (firstColumn < written) {
    sums = slide<float, run>(taps, [&](int offset) { return own[offset]; });
  }
  __syncthreads();
  VOXLOOM_UNROLL
  for (int i = 0; i < run; ++i) {
    own[i] = sums[i];
  }
  __syncthreads();
  float* to = output + plane + (top + firstRow) * width + left + column;
  const auto rowsLeft = static_cast<int>(lanes::min(height - top - firstRow, run));
  VOXLOOM_UNROLL
  for (int i = 0; i < run; ++i, to += width) {
    if (column < written && left + column < width && i < rowsLeft) {
      *to = tile[firstRow + i][column];
    }
  }
}

}  // namespace tiles

/// Filters each plane along y and then x.
template <int Radius>
void slideOverTiles(CudaExecutor& executor, const FixedTaps<Radius>& taps, const float* input, float* output,
                    Index width, Index height, Index planes) {
  const auto across = static_cast<unsigned>(divideUp<Index>(width, tiles::columnsWritten<Radius>));
  const auto down = static_cast<unsigned>(divideUp<Index>(height, tiles::rows));
  tiles::slideBoth<<<static_cast<unsigned>(planes * across * down), tiles::threads, 0, executor.stream()>>>(
      taps, input, output, width, height, across, down);
  checkLaunch();
}

#endif

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
