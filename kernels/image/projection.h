#pragma once

#include "kernels/core/executor.h"
#include "kernels/image/exact_real.h"

namespace voxloom::image {

/// The deviation is the root of the mean squared distance from the mean.
enum class Projected : std::uint8_t { Maximum, Minimum, Mean, Sum, Deviation };

/// Folds [sheet][position][stride] into [sheet][stride]. NaN is left out; where there is nothing else, the sum is 0 and
/// the rest are NaN.
struct Project {
  AnyPixels input;
  /// Of `outputType`.
  void* output;
  Index sheets;
  Index length;
  Index stride;
  Projected statistic;

  static PixelType outputType(PixelType input, Projected statistic) {
    return statistic <= Projected::Minimum ? input : exactRealOf(input);
  }

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
