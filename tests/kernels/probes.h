#pragma once

// Small kernels that bring the core's device-side tools within reach of a test.

#include <array>

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::test {

struct ProbePhilox {
  std::array<std::uint32_t, 4> counter;
  std::uint64_t key;
  std::array<std::uint32_t, 4>* result;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct ProbeFunction {
  enum class Which : std::uint8_t { Exp2, Log2, Normal };

  Which which;
  float* values;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct ProbeSums {
  const int* values;
  Index count;
  Index* prefixSums;

  Index operator()(CpuExecutor& executor) const;
  Index operator()(CudaExecutor& executor) const;
};

inline constexpr int probeRows = 32;

/// Each item has `probeRows` values of y at t = 0, 1/32, 2/32 and so on.
struct ProbeFit {
  /// x0 + x1 t + x2 t², by linear least squares; or x0 exp(-x1 t) + x2, by Levenberg's method from the x given.
  bool linear;
  Index count;
  const double* y;
  double* x;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Replaces each matrix by its eigenvectors.
struct ProbeEigen {
  Index count;
  Matrix3<double>* matrices;
  Vector3<double>* values;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::test
