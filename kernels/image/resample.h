#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"
#include "kernels/image/exact_real.h"

namespace voxloom::image {

/// Output pixel i takes the input at `matrix * i + shift`, in each of the volumes [volume][z][y][x]. The input reaches
/// half a pixel beyond its outer centres.
struct Resample {
  AnyPixels input;
  std::array<Index, 4> inputSize;
  /// Of the input's type for the nearest pixel, and of its ExactReal if `linear`.
  void* output;
  Vector3<Index> outputSize;
  Matrix3<double> matrix;
  Vector3<double> shift;
  bool linear;
  /// Must fit the output's type.
  double outside;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
