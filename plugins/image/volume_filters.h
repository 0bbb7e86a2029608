#pragma once

#include "plugins/image/filters.h"

namespace voxloom::image {

FilterSpec declareGaussian();
FilterSpec declareGradientMagnitude();
FilterSpec declareMedian();
FilterSpec declareMorphology();

}  // namespace voxloom::image
