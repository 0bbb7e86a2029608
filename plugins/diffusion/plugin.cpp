#include "plugins/diffusion/filters.h"

VOXLOOM_PLUGIN("diffusion", plugin) {
  using namespace voxloom::diffusion;
  plugin.add(declareTensor());
  plugin.add(declareSticks());
  plugin.add(declareSample());
  plugin.add(declarePhantom());
  plugin.add(declareConvert());
  plugin.add(declareCheck());
  plugin.add(declareTrack());
  plugin.add(declareProbtrack());
  plugin.commands = {declareBedpostx(), declareDtifit()};
  for (const auto& formats : {nrrdFormats(), gradientFormats(), lineFormats(), std::vector{bedpostxFormat()}}) {
    plugin.formats.insert(plugin.formats.end(), formats.begin(), formats.end());
  }
  plugin.benchmarks = benchmarks();
}
