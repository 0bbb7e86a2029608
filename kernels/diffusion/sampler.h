#pragma once

#include "kernels/diffusion/sticks.h"

namespace voxloom::diffusion {

struct ChainSettings {
  int fibres;
  /// Model 2, rather than model 1.
  bool hasSpread;
  /// The weight of the prior that switches off every fibre but the first unless the data support it.
  float ardWeight;
  int burnIn;
  int jumps;
  int sampleEvery;
  int adaptEvery;

  [[nodiscard]] VOXLOOM_ANYWHERE int samples() const { return jumps / sampleEvery; }
};

/// Where each sampled parameter lies, which is also the order of the updates in a jump.
struct Sampled {
  static constexpr int diffusivity = 0;
  static constexpr int spread = 1;
  static constexpr int s0 = 2;
  VOXLOOM_ANYWHERE static constexpr int theta(int fibre) { return 3 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int phi(int fibre) { return 4 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int fraction(int fibre) { return 5 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int count(int fibres) { return theta(fibres); }
};

/// Where a tile lies in the whole image, so that a voxel draws the same numbers however the image is cut.
struct TilePlace {
  std::array<Index, 3> start;
  Index width;
  Index height;
};

/// One Metropolis-within-Gibbs chain for each voxel, with Gaussian noise of unknown level.
struct SampleChains {
  const Protocol* protocol;
  VoxelBatch<float> batch;
  const SticksFit<float>* starts;
  ChainSettings settings;
  std::uint64_t seed;
  TilePlace place;
  /// [voxel][sample][Sampled::count(fibres)]
  float* samples;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// SampleChains for one fast fibre count, or with 0 for any. Each compiles in a file of its own.
template <int Fibres>
struct SampleChainsOf {
  SampleChains job;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// For CpuExecutor::Lanes::One.
void sampleWithOneLane(CpuExecutor& executor, const SampleChains& job);

/// Sorts each voxel's fibres by mean fraction, and writes samples and summaries.
struct WriteSampleMaps {
  Index count;
  const Index* voxels;
  const float* samples;
  ChainSettings settings;
  Map<float> theta;
  Map<float> phi;
  Map<float> fractions;
  Map<float> meanFractions;
  Map<float> dyads;
  Map<float> dispersion;
  Map<float> meanS0;
  Map<float> meanDiffusivity;
  Map<float> meanSpread;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
