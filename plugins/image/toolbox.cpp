#include "plugins/image/toolbox.h"

namespace voxloom::image {

void addToolbox(Plugin& plugin) {
  for (const auto declare : {declareCrop, declareMask, declareStatistics, declareThreshold, declarePointsNear}) {
    plugin.add(declare());
  }
  for (const auto add : {addArithmetic, addValueChanges, addChannelFilters, addRegridding, addDrawing, addConvolutions,
                         addKernelMakers, addPyramidFilters}) {
    add(plugin);
  }
  std::ranges::copy(toolboxBenchmarks(), std::back_inserter(plugin.benchmarks));
}

}  // namespace voxloom::image
