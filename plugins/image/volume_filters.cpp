#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

std::vector<Benchmark> benchmarks() {
  const auto gaussian = [](const std::string& which, const auto& inputs) {
    return Benchmark{.name = "image.gaussian sigma 2, " + which,
                     .filter = "image.gaussian",
                     .parameters = {{"sigma", 2.0}},
                     .outputs = {"output"},
                     .inputs = inputs};
  };
  const auto rank = [](const std::string& filter, const std::string& which, int radius, const auto& inputs,
                       Parameters parameters = {}) {
    parameters["radius"] = radius;
    return Benchmark{.name = filter + " " + which,
                     .filter = filter,
                     .parameters = parameters,
                     .outputs = {"output"},
                     .inputs = inputs};
  };
  return {rank("image.median", "3x3", 1, noiseOf(8192, 8192, 1)),
          rank("image.median", "5x5", 2, noiseOf(8192, 8192, 1)),
          rank("image.median", "3x3x3", 1, noiseOf(512, 512, 512)),
          rank("image.median", "odd 5x5x5", 2, noiseOf(151, 137, 93)),
          rank("image.morphology", "5x5x5 box", 2, noiseOf(512, 512, 512), {{"shape", "box"}}),
          rank("image.morphology", "odd ball of radius 3", 3, noiseOf(301, 277, 163)),
          gaussian("2-D", noiseOf(8192, 8192, 1)),
          gaussian("3-D", noiseOf(512, 512, 512)),
          gaussian("odd 3-D", noiseOf(301, 277, 163)),
          gaussian("small", noiseOf(256, 256, 1)),
          {.name = "image.gradient-magnitude",
           .filter = "image.gradient-magnitude",
           .outputs = {"output"},
           .inputs = noiseOf(512, 512, 512)}};
}

}  // namespace

void addVolumeFilters(Plugin& plugin) {
  plugin.add(declareGaussian());
  plugin.add(declareGradientMagnitude());
  plugin.add(declareMedian());
  plugin.add(declareMorphology());
  std::ranges::copy(benchmarks(), std::back_inserter(plugin.benchmarks));
}

}  // namespace voxloom::image
