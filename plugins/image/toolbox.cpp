#include "plugins/image/toolbox.h"

#include "framework/filter/execute.h"

namespace voxloom::image {
namespace {

Ports noiseAndMask(Executor& executor) {
  Ports inputs = noiseOf(8192, 8192, 1)(executor);
  Observer silent;
  inputs["mask"] = execute(declareThreshold(), inputs, {{"lower", 0.5}}, {"output"}, {executor, silent}).at("output");
  return inputs;
}

std::vector<Benchmark> benchmarks() {
  return {{.name = "image.threshold",
           .filter = "image.threshold",
           .parameters = {{"lower", 0.5}},
           .outputs = {"output"},
           .inputs = noiseOf(8192, 8192, 1)},
          {.name = "image.mask", .filter = "image.mask", .outputs = {"output"}, .inputs = noiseAndMask}};
}

}  // namespace

void addToolbox(Plugin& plugin) {
  plugin.add(declareCrop());
  plugin.add(declareMask());
  plugin.add(declareThreshold());
  std::ranges::copy(benchmarks(), std::back_inserter(plugin.benchmarks));
}

}  // namespace voxloom::image
