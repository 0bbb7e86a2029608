#pragma once

// Kernels whose output has a grid of its own. They take a common type, and give its ExactReal.

#include <optional>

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

/// Linear along each axis.
struct Interpolate : Regridding {
  /// How far the content moves; what comes from beyond the outer pixels is 0. If not set, the output spans the input's
  /// field of view.
  std::optional<Vector3<double>> shift;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
