#include "plugins/image/volume_filters.h"

namespace voxloom::image {

void addVolumeFilters(Plugin& plugin) {
  for (const auto declare :
       {declareComponents, declareDistance, declareExtract, declareGaussian, declareGradientMagnitude, declareLee,
        declareMedian, declareMorphology, declareOtsu, declareProject, declareResample}) {
    plugin.add(declare());
  }
  std::ranges::copy(volumeBenchmarks(), std::back_inserter(plugin.benchmarks));
}

}  // namespace voxloom::image
