#include "plugins/saliency/filters.h"

VOXLOOM_PLUGIN("saliency", plugin) {
  using namespace voxloom::saliency;
  plugin.add(declareItti());
  plugin.add(declareGaze());
  plugin.add(declareSpectral());
  plugin.add(declareOverlay());
  plugin.add(declareScore());
  plugin.add(declareDensity());
  plugin.benchmarks = benchmarks();
}
