#pragma once

// Kernels whose output has a grid of its own. They take a common type, and give its ExactReal.

#include <vector>

#include "kernels/image/layout.h"

namespace voxloom::image {

struct Regridding {
  AnyPixels input;
  Layout from;
  void* output;
  Layout to;
};

/// Along one axis, window i starts at i * step. It ends after `length` pixels, or at the edge.
struct Windows {
  Index step;
  Index length;
  Index lengthOfLast;
};

enum class Pooling : std::uint8_t { Mean, Maximum, ScaledSum };

/// The maximum passes over NaN, unless there is nothing else.
struct Pool : Regridding {
  Vector3<Windows> windows;
  Pooling pooling;
  /// For ScaledSum.
  double divisor;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// A share, from 0 to below 1, of the way from a pixel to the next.
struct Position {
  Index pixel;
  double share;
};

/// Linear along each axis. A position before the first pixel or after the last gives 0.
struct Interpolate : Regridding {
  /// For each axis, where each of the output's indices lies in the input.
  Vector3<std::vector<Position>> positions;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
