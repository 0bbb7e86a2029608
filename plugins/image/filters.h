#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::image {

FilterSpec declareCrop();
FilterSpec declareGaussian();
FilterSpec declareThreshold();
FilterSpec declareGradientMagnitude();
FilterSpec declareMask();
FilterSpec declareMedian();
FilterSpec declareMorphology();

std::vector<Benchmark> benchmarks();

}  // namespace voxloom::image
