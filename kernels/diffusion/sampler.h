#pragma once

#include "kernels/diffusion/sticks.h"

namespace voxloom::diffusion {

/// Where each sampled parameter lies.
struct Sampled {
  static constexpr int diffusivity = 0;
  static constexpr int spread = 1;
  static constexpr int s0 = 2;
  VOXLOOM_ANYWHERE static constexpr int theta(int fibre) { return 3 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int phi(int fibre) { return 4 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int fraction(int fibre) { return 5 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int f0(int fibres) { return theta(fibres); }
  /// Tau, the inverse variance of Rician noise.
  VOXLOOM_ANYWHERE static constexpr int precision(int fibres) { return phi(fibres); }
  VOXLOOM_ANYWHERE static constexpr int radialRatio(int fibres) { return fraction(fibres); }
  VOXLOOM_ANYWHERE static constexpr int count(int fibres, bool extended) { return theta(fibres) + (extended ? 3 : 0); }
};

/// Which fractions have the prior that switches them off unless the data support them.
enum class Ard : std::uint8_t { Secondary, All, None };
enum class Floor : std::uint8_t { None, Flat, Ard };

/// The prior of model 3's R. In voxels like free water, a weight above 0 puts ARD in its place.
struct RadialPrior {
  float mean;
  float deviation;
  float ardWeight;
};

struct ChainSettings {
  int fibres;
  /// 1 to 3.
  int model;
  Ard ard;
  float ardWeight;
  Floor f0;
  bool isRician;
  RadialPrior radial;
  int burnIn;
  int jumps;
  int sampleEvery;
  int adaptEvery;

  [[nodiscard]] VOXLOOM_ANYWHERE int samples() const { return jumps / sampleEvery; }
  [[nodiscard]] VOXLOOM_ANYWHERE float largestSpread() const { return std::array{0.F, 0.01F, 0.004F}[model - 1]; }
  /// Whether the chain has f0, tau and R. It then has places for at least three fibres, so that one kernel serves all.
  [[nodiscard]] VOXLOOM_ANYWHERE bool isExtended() const { return model == 3 || f0 != Floor::None || isRician; }
  [[nodiscard]] VOXLOOM_ANYWHERE int places() const { return isExtended() && fibres < 3 ? 3 : fibres; }
  [[nodiscard]] VOXLOOM_ANYWHERE int parameters() const { return Sampled::count(places(), isExtended()); }
};

/// Where a tile lies in the whole image, so that a voxel draws the same numbers however the image is cut.
struct TilePlace {
  std::array<Index, 3> start;
  Index width;
  Index height;
  /// For a packed image, each voxel's offset in the whole one; else null.
  const Index* unpacked;
};

/// One Metropolis-within-Gibbs chain for each voxel.
struct SampleChains {
  const Protocol* protocol;
  VoxelBatch<float> batch;
  const SticksFit<float>* starts;
  ChainSettings settings;
  std::uint64_t seed;
  TilePlace place;
  /// [voxel][sample][settings.parameters()]
  float* samples;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// SampleChains for one fast fibre count, or with 0 for any. Each compiles in a file of its own.
template <int Fibres, bool Extended = false>
struct SampleChainsOf {
  SampleChains job;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// A Rician signal is above 0, so each value that is not becomes the least of its voxel that is.
struct RaiseToPositive {
  const Protocol* protocol;
  VoxelBatch<float> batch;
  float* raised;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// For CpuExecutor::Lanes::One.
void sampleWithOneLane(CpuExecutor& executor, const SampleChains& job);

/// Sorts each voxel's fibres by mean fraction, and writes samples and summaries.
struct WriteSampleMaps {
  const Protocol* protocol;
  VoxelBatch<float> batch;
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
  Map<float> meanF0;
  Map<float> meanPrecision;
  Map<float> meanRadialRatio;
  /// The mean of the samples' signals.
  Map<float> predicted;
  Map<float> residuals;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
