#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::saliency {

FilterSpec declareItti();
FilterSpec declareScore();
FilterSpec declareDensity();

std::vector<Benchmark> benchmarks();

}  // namespace voxloom::saliency
