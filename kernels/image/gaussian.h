#pragma once

#include <array>
#include <cmath>

#include "kernels/core/executor.h"

namespace voxloom::image {

/// A wide Gaussian is made in two halves, onto a coarse grid and back, which takes the same time at any sigma.
struct CoarseGrid {
  /// Cells on each side that either half reaches.
  static constexpr int radius = 6;
  /// Shorter axes gain nothing. It is less than any wide Gaussian's reach, so a tile decides as the whole image does.
  static constexpr Index shortestAxis = 32;

  /// In pixels, or 0 for a narrow Gaussian. Aliasing and the cut each cost about 1e-5 of the values' range.
  static int cellFor(double sigmaInPixels) {
    return sigmaInPixels < 5 ? 0 : static_cast<int>(std::lround(0.55 * sigmaInPixels));
  }
};

/// Pixels on each side that a Gaussian of this width may reach: four sigma, or about seven if it is wide.
inline Index gaussianRadius(double sigmaInPixels) {
  const Index cell = CoarseGrid::cellFor(sigmaInPixels);
  return cell > 0 ? (2 * CoarseGrid::radius + 1) * cell - 1 : std::llround(4 * sigmaInPixels);
}

/// Convolves each component of each volume with a sampled Gaussian along x, y and z. The border repeats.
template <class T>
struct GaussianBlur {
  const T* input;
  T* output;
  Index components;
  std::array<Index, 4> size;
  std::array<double, 3> sigmaInPixels;
  /// The first pixel's index in the whole image. The coarse grid is tied to that, so tiles equal the whole.
  std::array<Index, 3> start{};

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
