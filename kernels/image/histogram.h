#pragma once

#include <algorithm>
#include <cmath>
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

/// How many bins make the lower class, such that the variance between the classes is largest. The first of equals wins.
inline int bestSplit(const std::vector<Index>& counts) {
  double count = 0;
  double sum = 0;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    count += static_cast<double>(counts[bin]);
    sum += static_cast<double>(counts[bin]) * bin;
  }
  int best = 1;
  double largest = 0;
  double countBelow = 0;
  double sumBelow = 0;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    countBelow += static_cast<double>(counts[bin]);
    sumBelow += static_cast<double>(counts[bin]) * bin;
    const double countAbove = count - countBelow;
    if (countBelow > 0 && countAbove > 0) {
      const double between =
          countBelow * countAbove * std::pow(sumBelow / countBelow - (sum - sumBelow) / countAbove, 2);
      best = between > largest ? bin + 1 : best;
      largest = std::max(largest, between);
    }
  }
  return best;
}

}  // namespace voxloom::image
