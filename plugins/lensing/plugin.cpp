#include "framework/plugin/plugin.h"

#include "plugins/lensing/catalogue.h"
#include "plugins/lensing/filters.h"
#include "plugins/lensing/par.h"

VOXLOOM_PLUGIN("lensing", plugin) {
  using namespace voxloom::lensing;
  addModelFilters(plugin);
  for (const auto declare :
       {declareMaps, declareEvaluate, declareImages, declarePredict, declareCurves, declareTrace, declareDelens}) {
    plugin.add(declare());
  }
  plugin.formats = parFormats();
  plugin.formats.push_back(catalogueFormat());
  plugin.benchmarks = benchmarks();
}
