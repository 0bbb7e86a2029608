#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {

/// The offsets from a point that count as near it, limits included. A sphere, a box and a cylinder are all cases.
struct Vicinity {
  Vector3<double> lowest;
  Vector3<double> highest;
  /// Of x, y and, for a sphere, z.
  double squaredRadius;
  bool isSphere;
};

/// The coordinates of `count` points.
struct Points {
  Vector3<const double*> axes;
  Index count;
};

/// Tests all pairs. The others are taken in slices, so that few points still fill the device.
struct CountNear {
  Points points;
  Points others;
  Vicinity vicinity;
  Index slices;
  /// [slice][point]. It is added to.
  double* counts;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
