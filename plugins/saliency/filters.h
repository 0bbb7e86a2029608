#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::saliency {

FilterSpec declareItti();
FilterSpec declareGaze();
FilterSpec declareSpectral();
FilterSpec declareOverlay();
FilterSpec declareScore();
FilterSpec declareDensity();

std::vector<Benchmark> benchmarks();

}  // namespace voxloom::saliency
