#include "framework/plugin/plugin.h"

#include "plugins/contours/filters.h"
#include "plugins/contours/mesh.h"

VOXLOOM_PLUGIN("contours", plugin) {
  using namespace voxloom::contours;
  for (const auto declare : {declareSnake, declareObjects, declarePartition, declareSurface, declarePropagate,
                             declareScore, declarePhantom}) {
    plugin.add(declare());
  }
  plugin.formats = meshFormats();
  plugin.formats.push_back(geoJsonFormat());
  plugin.benchmarks = benchmarks();
}
