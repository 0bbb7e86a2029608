#pragma once

#include "kernels/diffusion/voxels.h"

namespace voxloom::diffusion {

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
  /// For these measurements, which may be more than were fitted.
  Map<float> predicted;
  ProtocolView<double> measurements;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
