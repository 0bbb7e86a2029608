#pragma once

#include <array>
#include <cmath>

#include "kernels/core/executor.h"

namespace voxloom::image {

/// Pixels on each side that a Gaussian of this width reaches: it is cut at four sigma.
inline Index gaussianRadius(double sigmaInPixels) { return std::llround(4 * sigmaInPixels); }

/// Convolves each component of each volume with a sampled Gaussian along x, y and z. The border repeats.
template <class T>
struct GaussianBlur {
  const T* input;
  T* output;
  Index components;
  std::array<Index, 4> size;
  std::array<double, 3> sigmaInPixels;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
