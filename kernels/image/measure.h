#pragma once

// Measures the labels 1 to `count` of an image, which need not be connected; other values are background. All sums are
// of whole numbers, so the results have the same bits on any device and with any threads.

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {

struct Labelled {
  const std::uint32_t* labels;
  Vector3<Index> size;
  Index count;
};

struct LabelShape {
  Index pixels;
  Vector3<Index> indexSum;
  /// The first and the last index that it has along each axis.
  Vector3<Index> lowest;
  Vector3<Index> highest;

  [[nodiscard]] double centroid(int axis) const {
    return static_cast<double>(indexSum[axis]) / static_cast<double>(pixels);
  }
};

/// Element 0 is label 1.
struct MeasureShapes : Labelled {
  std::vector<LabelShape> operator()(CpuExecutor& executor) const;
  std::vector<LabelShape> operator()(CudaExecutor& executor) const;
};

/// Of the finite values. With none, the sum is 0 and the rest are NaN.
struct LabelIntensity {
  double mean;
  /// The root of the mean squared distance from the mean.
  double deviation;
  double minimum;
  double maximum;
  double sum;
};

struct MeasureIntensities : Labelled {
  /// One for each label's pixel.
  AnyPixels values;

  std::vector<LabelIntensity> operator()(CpuExecutor& executor) const;
  std::vector<LabelIntensity> operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
