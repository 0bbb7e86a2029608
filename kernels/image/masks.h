#pragma once

#include "kernels/core/pixel_kernels.h"

namespace voxloom::image {

/// 255 where lower <= value <= upper, else 0. Float pixels are compared with bounds rounded to their own type.
struct Threshold {
  AnyPixels input;
  std::uint8_t* output;
  Index count;
  double lower;
  double upper;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Keeps every component of every volume where the mask is set, and writes `outside` elsewhere.
struct ApplyMask {
  AnyPixels input;
  const std::uint8_t* mask;
  void* output;
  Index components;
  Index voxels;
  Index volumes;
  /// Must fit the pixel type.
  double outside;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Copies only the pixels whose components, along the block's first axis, sum to more than zero.
struct Overlay {
  CopyBlock block;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
