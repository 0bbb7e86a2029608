#include "plugins/diffusion/filters.h"

VOXLOOM_PLUGIN("diffusion", plugin) {
  using namespace voxloom::diffusion;
  plugin.add(declareTensor());
  plugin.add(declareSticks());
  plugin.add(declareSample());
  plugin.add(declarePhantom());
  plugin.formats = gradientFormats();
  plugin.benchmarks = benchmarks();
}
