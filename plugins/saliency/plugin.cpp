#include "plugins/saliency/filters.h"

VOXLOOM_PLUGIN("saliency", plugin) {
  using namespace voxloom::saliency;
  plugin.add(declareItti());

  plugin.add(declareScore());
  plugin.add(declareDensity());
  plugin.benchmarks = benchmarks();
}
