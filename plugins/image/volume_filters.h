#pragma once

#include "plugins/image/filters.h"

namespace voxloom::image {

FilterSpec declareComponents();
FilterSpec declareDistance();
FilterSpec declareExtract();
FilterSpec declareGaussian();
FilterSpec declareGradientMagnitude();
FilterSpec declareLee();
FilterSpec declareMedian();
FilterSpec declareMorphology();
FilterSpec declareOtsu();
FilterSpec declareProject();
FilterSpec declareResample();

std::vector<Benchmark> volumeBenchmarks();

}  // namespace voxloom::image
