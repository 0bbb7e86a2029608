#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"

namespace voxloom {

/// Of the finite values. With none, all but the count and the sum are NaN.
struct Statistics {
  double count;
  double minimum;
  double maximum;
  double sum;
  double mean;
  /// The root of the mean squared distance from the mean.
  double deviation;
  /// The lowest index of each, exact up to 2^53. NaN unless they were asked for.
  double minimumAt;
  double maximumAt;
};

/// One trip through memory, in double precision. The result stays on the device.
struct FindStatistics {
  AnyPixels input;
  Index count;
  bool withPositions = false;

  Buffer<Statistics> operator()(CpuExecutor& executor) const;
  Buffer<Statistics> operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom
