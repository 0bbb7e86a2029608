#pragma once

#include "kernels/image/layout.h"

namespace voxloom::image {

/// The largest or smallest value around each pixel, in each component and volume. What lies beyond the edge is left
/// out, and so is NaN unless there is nothing else. It takes the types of visitCommon, and int16.
struct Extreme {
  AnyPixels input;
  void* output;
  Layout layout;
  Vector3<int> radius;
  bool largest;
  /// An ellipsoid, whose half axes are the radii plus a half, rather than a box.
  bool round;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
