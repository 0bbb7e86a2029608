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

/// `count` points, sorted by their band of y and then by x.
struct Points {
  Vector3<const double*> axes;
  /// Whole numbers.
  const double* bands;
  Index count;
};

/// Nothing is near a point unless it lies in that point's band or one beside it, and within `reach` along x.
struct CountNear {
  Points points;
  Points others;
  Vicinity vicinity;
  double reach;
  double* counts;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
