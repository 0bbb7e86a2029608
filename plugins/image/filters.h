#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::image {

FilterSpec declareCrop();
FilterSpec declareGaussian();
FilterSpec declareThreshold();
FilterSpec declareMask();

std::vector<Benchmark> benchmarks();

}  // namespace voxloom::image
