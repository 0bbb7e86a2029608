#pragma once

// The kernels that the framework itself needs, at the edges of every filter.

#include <array>
#include <numeric>

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"

namespace voxloom {

/// Integers are rounded to nearest and saturate; NaN becomes 0 in them.
struct ConvertPixels {
  AnyPixels input;
  void* output;
  PixelType outputType;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// 255 where the input is above zero, else 0.
struct MarkPositive {
  AnyPixels input;
  std::uint8_t* output;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Copies a five-dimensional block between two layouts: crops, pastes and transposes. Strides count elements, and
/// the first axis is the innermost loop.
struct CopyBlock {
  using Axes = std::array<Index, 5>;

  /// For a block of that size without gaps.
  static Axes denseStrides(const Axes& size) {
    Axes strides{};
    std::exclusive_scan(size.begin(), size.end(), strides.begin(), Index{1}, std::multiplies());
    return strides;
  }

  const void* input;
  Axes inputStrides;
  void* output;
  Axes outputStrides;
  Axes size;
  PixelType type;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Uniform in (0, 1).
struct FillUniform {
  float* output;
  Index count;
  std::uint64_t seed;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// With no finite value, lowest > highest.
struct ValueRange {
  double lowest;
  double highest;
};

struct FindFiniteRange {
  AnyPixels input;
  Index count;

  ValueRange operator()(CpuExecutor& executor) const;
  ValueRange operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom
