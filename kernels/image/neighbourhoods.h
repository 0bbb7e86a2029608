#pragma once

// Filters of a small neighbourhood, in each of the volumes [volume][z][y][x]. Beyond the edge the
// nearest pixel repeats.

#include <array>

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {

template <class T>
struct Neighbourhoods {
  const T* input;
  T* output;
  std::array<Index, 4> size;
  Vector3<int> radius;
};

/// Of a box. NaN counts as infinity.
template <class T>
struct Median : Neighbourhoods<T> {
  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// By central differences, whatever the radii.
template <class T>
struct GradientMagnitude : Neighbourhoods<T> {
  Vector3<double> spacing;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Lee's filter: draws each value towards its box's mean, by the share of the box's variance that speckle explains.
template <class T>
struct Despeckle : Neighbourhoods<T> {
  /// The speckle's variance is the squared mean over this.
  double looks;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
