#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {

enum class Side : std::uint8_t {
  /// From the mask's pixels to the background, which gets 0.
  Inside,
  /// From the background to the mask, which gets 0.
  Outside,
  /// Outside minus inside.
  Signed,
};

/// The exact Euclidean distance from each pixel's centre to the nearest centre on the other side of the mask's outline,
/// or infinity if there is none.
struct DistanceTransform {
  /// Of each axis, so that floats hold all positions.
  static constexpr Index longest = 1 << 24;

  const std::uint8_t* mask;
  float* output;
  Vector3<Index> size;
  Vector3<double> spacing{1, 1, 1};
  Side side = Side::Inside;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
