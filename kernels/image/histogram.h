#pragma once

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"

namespace voxloom::image {

/// Counts the finite values in bins of equal width. Each bin takes in its lower edge, and the outer bins also take what
/// lies beyond them.
struct CountInBins {
  /// So that they fit in a GPU's shared memory.
  static constexpr int mostBins = 8192;

  AnyPixels input;
  Index count;
  double lowest;
  double binWidth;
  int bins;

  std::vector<Index> operator()(CpuExecutor& executor) const;
  std::vector<Index> operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
