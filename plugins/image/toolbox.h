#pragma once

#include "plugins/image/operands.h"

namespace voxloom::image {

FilterSpec declareCrop();
FilterSpec declareMask();
FilterSpec declareStatistics();
FilterSpec declareThreshold();
FilterSpec declarePointsNear();

// Each adds a family of filters.
void addArithmetic(Plugin& plugin);
void addValueChanges(Plugin& plugin);
void addChannelFilters(Plugin& plugin);
void addRegridding(Plugin& plugin);
void addDrawing(Plugin& plugin);
void addConvolutions(Plugin& plugin);
void addKernelMakers(Plugin& plugin);
void addPyramidFilters(Plugin& plugin);

std::vector<Benchmark> toolboxBenchmarks();

}  // namespace voxloom::image
