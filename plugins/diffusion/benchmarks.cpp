#include "plugins/diffusion/filters.h"

namespace voxloom::diffusion {
namespace {

struct Scan {
  std::vector<double> shells;
  std::vector<double> directions;
  int b0s;
};

/// 51,200 voxels on a GPU, and on the CPU `perCore` for each thread.
auto phantomOf(const Scan& scan, double perCore) {
  return [=](Executor& executor) {
    const std::vector size = executor.device().isCuda() ? std::vector<double>{80, 80, 8}
                                                        : std::vector{perCore / 20, 20.0, executor.coreEquivalents()};
    return phantomInputs(executor,
                         {{"size", size},
                          {"layout", "random"},
                          {"shells", scan.shells},
                          {"directions", scan.directions},
                          {"b0s", scan.b0s}},
                         false);
  };
}

Benchmark sampler(const std::string& name, const Scan& scan, Parameters parameters = {}) {
  const bool atDefaults = parameters.empty();
  return {.name = "diffusion.sample " + name,
          .filter = "diffusion.sample",
          .parameters = std::move(parameters),
          .outputs = {"theta", "phi", "fractions", "mean-fractions", "dyads", "dispersion"},
          .inputs = phantomOf(scan, 100),
          .againstOneLane = atDefaults};
}

Benchmark withDeviations(Benchmark benchmark) {
  benchmark.againstOneLane = false;
  benchmark.inputs = [make = benchmark.inputs](Executor& executor) {
    Ports inputs = make(executor);
    inputs["grad-dev"] = share(randomDeviations(inputs.info("dwi")));
    return inputs;
  };
  return benchmark;
}

/// From every voxel of the phantom's bundles.
Benchmark tracker(const std::string& filter, int linesPerSeed) {
  return {.name = filter,
          .filter = filter,
          .parameters = {{"lines-per-seed", linesPerSeed}},
          .outputs = {"visits"},
          .inputs = [filter](Executor& executor) {
            return phantomFibresFor(executor, filter, {96, 96, executor.device().isCuda() ? 40 : 3});
          }};
}

Benchmark sticks(const std::string& name, const Scan& scan, Parameters parameters) {
  parameters["fibres"] = 3;
  return {.name = "diffusion.sticks " + name,
          .filter = "diffusion.sticks",
          .parameters = parameters,
          .outputs = {"parameters", "rss"},
          .inputs = phantomOf(scan, 1000)};
}

}  // namespace

std::vector<Benchmark> benchmarks() {
  const Scan threeShells{.shells = {1000, 2000, 3000}, .directions = {90}, .b0s = 18};
  const Scan twoShells{.shells = {1000, 2000}, .directions = {50}, .b0s = 5};
  const Scan oneShell{.shells = {1000}, .directions = {60}, .b0s = 4};
  return {sampler("288 volumes", threeShells),
          sampler("105 volumes", twoShells),
          sampler("64 volumes", oneShell),
          sampler("33 volumes", {.shells = {1000}, .directions = {32}, .b0s = 1}),
          sampler("163 volumes", {.shells = {700, 2100}, .directions = {64, 90}, .b0s = 9}),
          sampler("500 volumes", {.shells = {1000, 3000, 5000}, .directions = {160}, .b0s = 20}),
          sampler("model 1", twoShells, {{"model", 1}}),
          sampler("option: model 3", threeShells, {{"model", 3}}),
          sampler("option: Rician", threeShells, {{"noise", "rician"}}),
          sampler("option: f0", threeShells, {{"f0", "ard"}}),
          sampler("option: no ARD", threeShells, {{"ard", "none"}}),
          sampler("option: all three", threeShells, {{"model", 3}, {"noise", "rician"}, {"f0", "ard"}}),
          sampler("option: Rician, 64 volumes", oneShell, {{"noise", "rician"}}),
          withDeviations(sampler("option: grad-dev", threeShells)),
          sampler("4 fibres", twoShells, {{"fibres", 4}}),
          sticks("single then multi", threeShells, {{"model", "multi"}, {"start", "single"}}),
          sticks("the same, one shell", oneShell, {{"model", "multi"}, {"start", "single"}}),
          sticks("constrained", threeShells, {}),
          sticks("constrained, double", threeShells, {{"precision", "double"}}),
          tracker("diffusion.track", 1),
          tracker("diffusion.probtrack", 10),
          {.name = "diffusion.tensor",
           .filter = "diffusion.tensor",
           .outputs = {"fa", "md", "v1", "tensor"},
           .inputs = phantomOf(threeShells, 25600)}};
}

}  // namespace voxloom::diffusion
