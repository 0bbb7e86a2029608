#include "plugins/image/filters.h"

VOXLOOM_PLUGIN("image", plugin) {
  using namespace voxloom::image;
  plugin.add(declareCrop());
  plugin.add(declareGaussian());
  plugin.add(declareThreshold());
  plugin.add(declareMask());
  plugin.benchmarks = benchmarks();
}
