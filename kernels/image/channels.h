#pragma once

// Kernels that mix or rearrange a pixel's components. They take a common type, and give its ExactReal.

#include "kernels/image/layout.h"

namespace voxloom::image {

struct Pixels {
  AnyPixels input;
  void* output;
  Index count;
};

enum class Weighting : std::uint8_t { Mean, Ntsc, NtscRounded };

/// Of red, green and blue.
struct Luminance : Pixels {
  Weighting weighting;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct VectorLength : Pixels {
  Index components;
  bool squared;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Between three planes and pixels of three components, in any type, which they keep.
struct MergeRgb {
  std::array<const void*, 3> planes;
  void* output;
  PixelType type;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct SplitRgb {
  AnyPixels input;
  std::array<void*, 3> planes;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Malvar, He and Cutler's interpolation of a Bayer mosaic, in each slice, which must be at least 2 x 2. Beyond the
/// edge the slice is mirrored about its outer pixels, which keeps the mosaic's pattern.
struct Debayer {
  AnyPixels input;
  void* output;
  Layout layout;
  /// The column and the row of a red pixel.
  std::array<Index, 2> red;
  /// Results are clamped to 0 and this.
  double white;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
