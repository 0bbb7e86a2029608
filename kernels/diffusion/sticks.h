#pragma once

#include "kernels/diffusion/tensor.h"

namespace voxloom::diffusion {

inline constexpr int mostFibres = 8;

enum class SticksModel : std::uint8_t {
  /// One diffusivity; the fractions may add up to anything.
  Single,
  /// One diffusivity; the fractions add up to at most one.
  Constrained,
  /// A gamma distribution of diffusivities. It starts from one of the others.
  Multi,
};

template <class T>
struct Stick {
  T fraction;
  T theta;
  T phi;
};

template <class T>
struct SticksFit {
  T s0;
  T diffusivity;
  T spread;
  T f0;
  /// For choosing between fits; the highest value if the fractions had to be repaired.
  T rss;
  bool includesF0;
  /// Largest fraction first.
  std::array<Stick<T>, mostFibres> sticks;
};

enum class NoiseFloor : std::uint8_t {
  Without,
  With,
  /// Fits again, without f0, only the voxels that DropImplausibleF0 marked.
  WhereDropped,
};

/// Single and Constrained start from `tensors`, and Multi from what `fits` holds.
template <class T>
struct FitSticks {
  const Protocol* protocol;
  VoxelBatch<T> batch;
  SticksModel model;
  int fibres;
  NoiseFloor f0;
  /// For Multi: the fixed R of model 3, or 0 for sticks.
  T radialRatio;
  const TensorFit* tensors;
  SticksFit<T>* fits;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Marks fits in which f0 has taken over: f1 < 0.05, d > 0.007 or f0 > 0.4.
template <class T>
struct DropImplausibleF0 {
  Index count;
  SticksFit<T>* fits;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Replaces each fit by its rival if that has the lower RSS.
template <class T>
struct KeepBetterFit {
  Index count;
  SticksFit<T>* fits;
  const SticksFit<T>* rivals;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Judges the final parameters in double precision and writes every map.
template <class T>
struct WriteSticksMaps {
  const Protocol* protocol;
  VoxelBatch<T> batch;
  const SticksFit<T>* fits;
  int fibres;
  bool hasSpread;
  bool hasF0;
  Map<T> parameters;
  Map<T> fractions;
  Map<T> dyads;
  Map<T> predicted;
  Map<T> residuals;
  Map<T> rss;
  Map<T> bic;
  Map<T> fanning;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
