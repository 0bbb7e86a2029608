#include "plugins/image/filters.h"

VOXLOOM_PLUGIN("image", plugin) {
  using namespace voxloom::image;
  plugin.add(declareCrop());
  plugin.add(declareGaussian());
  plugin.add(declareThreshold());
  plugin.add(declareGradientMagnitude());
  plugin.add(declareMask());
  plugin.add(declareMedian());
  plugin.add(declareMorphology());
  plugin.benchmarks = benchmarks();
}
