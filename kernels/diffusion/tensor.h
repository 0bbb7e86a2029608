#pragma once

#include "kernels/diffusion/voxels.h"

namespace voxloom::diffusion {

/// Unknowns beyond the tensor and S0: the kurtosis term, then the confounds' effects.
inline constexpr int mostExtras = 12;

struct TensorFit {
  double s0;
  /// xx, xy, xz, yy, yz, zz, in mm²/s.
  std::array<double, 6> tensor;
  /// Largest first, and not clamped at zero.
  Vector3<double> eigenvalues;
  Matrix3<double> eigenvectors;
  double meanDiffusivity;
  double anisotropy;
  double mode;
  /// The sum of the squared residuals of the logarithms.
  float sse;
  /// ln S gains b²/6 times this.
  float kurtosisTerm;
  /// ln S loses each confound times its effect.
  std::array<float, mostExtras> effects;
};

/// Log-linear least squares in double precision. Samples under 1% of S0 are raised to it for a second pass.
template <class T>
struct FitTensors {
  const Protocol* protocol;
  VoxelBatch<T> batch;
  /// Weights each sample by its square.
  bool weighted;
  /// Without it, eigenvalues and eigenvectors are left 0.
  bool withEigensystem;
  bool withKurtosis;
  bool withSse;
  TensorFit* fits;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct WriteTensorMaps {
  Index count;
  const Index* voxels;
  const TensorFit* fits;
  Matrix3<double> bvecToWorld;
  Map<float> anisotropy;
  Map<float> meanDiffusivity;
  Map<float> mode;
  Map<float> s0;
  Map<float> tensor;
  Map<float> eigenvalues;
  std::array<Map<float>, 3> eigenvectors;
  Map<float> colour;
  Map<float> sse;
  Map<float> kurtosis;
  Map<float> effects;
  int confounds;
  /// These three are for `measurements`, which may be more than were fitted.
  Map<float> predicted;
  Map<float> residuals;
  Map<float> bValues;
  ProtocolView<double> measurements;
  /// Needed for the residuals.
  const float* signals;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
