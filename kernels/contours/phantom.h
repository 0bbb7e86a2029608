#pragma once

#include "kernels/contours/criterion.h"
#include "kernels/core/vector3.h"

namespace voxloom::contours {

/// A target with lobes, or ellipses on a jittered lattice, under each law's noise.
struct MakePhantom {
  Vector3<Index> size;
  Vector3<double> spacing;
  Law law;
  /// The distance between ellipses in pixels, or 0 for one target.
  int pitch;
  /// Scales how much the target differs.
  float contrast;
  std::uint64_t seed;
  std::uint16_t* image;
  std::uint8_t* truth;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
