#pragma once

#include "kernels/diffusion/voxels.h"

namespace voxloom::diffusion {

inline constexpr int phantomFibres = 3;

enum class PhantomLayout : std::uint8_t {
  /// An ellipsoid with a ring, a diagonal band and a vertical sheet, which cross in pairs and all three together.
  Bundles,
  /// One to three fibres in random directions in every voxel.
  Random,
  /// The same in an ellipsoid that takes as much of the grid as a brain does of a scan.
  Brain,
};

/// Lays out the fibres, then simulates their signal with Rician noise. No output may be null.
struct MakePhantom {
  PhantomLayout layout;
  std::array<Index, 3> size;
  const Protocol* protocol;
  float s0;
  float diffusivity;
  float spread;
  /// The deviation of each of the two noise channels.
  float noise;
  std::uint64_t seed;
  std::uint8_t* mask;
  /// Largest first.
  Map<float> fractions;
  Map<float> directions;
  Map<float> signal;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
