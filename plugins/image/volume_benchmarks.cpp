#include <format>

#include "framework/filter/execute.h"
#include "kernels/image/masks.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

using Inputs = std::function<Ports(Executor&)>;

Benchmark timed(const std::string& filter, const std::string& which, const Inputs& inputs,
                const Parameters& parameters = {}, const PortNames& outputs = {"output"}) {
  return {
      .name = filter + " " + which, .filter = filter, .parameters = parameters, .outputs = outputs, .inputs = inputs};
}

Inputs square() { return noiseOf(8192, 8192, 1); }
Inputs cube() { return noiseOf(512, 512, 512); }
Inputs odd() { return noiseOf(301, 277, 163); }

std::vector<Benchmark> neighbourhoodBenchmarks() {
  return {timed("image.median", "3x3", square(), {{"radius", 1}}),
          timed("image.median", "5x5", square(), {{"radius", 2}}),
          timed("image.median", "3x3x3", cube(), {{"radius", 1}}),
          timed("image.median", "odd 5x5x5", noiseOf(151, 137, 93), {{"radius", 2}}),
          timed("image.morphology", "5x5x5 box", cube(), {{"radius", 2}, {"shape", "box"}}),
          timed("image.morphology", "odd ball of radius 3", odd(), {{"radius", 3}}),
          timed("image.gaussian", "sigma 2, 2-D", square(), {{"sigma", 2.0}}),
          timed("image.gaussian", "sigma 2, 3-D", cube(), {{"sigma", 2.0}}),
          timed("image.gaussian", "sigma 2, odd 3-D", odd(), {{"sigma", 2.0}}),
          timed("image.gaussian", "sigma 2, small", noiseOf(256, 256, 1), {{"sigma", 2.0}}),
          timed("image.gaussian", "sigma 20, 2-D", square(), {{"sigma", 20.0}}),
          timed("image.gaussian", "sigma 20, 3-D", cube(), {{"sigma", 20.0}}),
          timed("image.gradient-magnitude", "sigma 1", cube()),
          timed("image.lee", "5x5", square()),
          timed("image.lee", "11x11", square(), {{"radius", 5}}),
          timed("image.lee", "odd 5x5x5", odd())};
}

/// Where the blurred noise lies above a value.
Inputs maskOf(const Inputs& noise, double sigma, double above) {
  return [=](Executor& executor) {
    Observer silent;
    const Image smooth =
        execute(declareGaussian(), noise(executor), {{"sigma", sigma}}, {"output"}, {executor, silent}).image("output");
    Image mask(smooth.info().withType(PixelType::UInt8));
    executor.run(Threshold{smooth.read(executor), mask.write<std::uint8_t>(executor), mask.info().values(), above, 1});
    return Ports{{"input", share(mask)}};
  };
}

std::vector<Benchmark> maskBenchmarks() {
  const Inputs blobs = maskOf(cube(), 2, 0.505);
  const Inputs withIntensity = [=](Executor& executor) {
    return Ports{{"input", blobs(executor).at("input")}, {"intensity", cube()(executor).at("input")}};
  };
  const std::vector<std::pair<std::string, Inputs>> masks{{"blobs", blobs},
                                                          {"odd blobs", maskOf(odd(), 2, 0.505)},
                                                          {"noise", maskOf(cube(), 0, 0.5)},
                                                          {"nearly empty", maskOf(cube(), 0, 1 - 1e-6)},
                                                          {"nearly full", maskOf(cube(), 0, 1e-6)},
                                                          {"2-D blobs", maskOf(square(), 2, 0.505)},
                                                          {"2-D noise", maskOf(square(), 0, 0.4)},
                                                          {"2-D nearly full", maskOf(square(), 0, 1e-6)}};
  std::vector<Benchmark> all;
  for (const auto& [which, mask] : masks) {
    all.push_back(timed("image.components", which, mask));
    all.push_back(timed("image.distance", which, mask));
  }
  all.push_back(
      timed("image.components", "blobs, full, from 50 pixels", blobs, {{"connectivity", "full"}, {"smallest", 50}}));
  all.push_back(timed("image.components", "blobs, measured", blobs, {}, {"measurements"}));
  all.push_back(timed("image.components", "blobs, with intensity", withIntensity, {}, {"measurements"}));
  all.push_back(timed("image.distance", "blobs, signed", blobs, {{"side", "signed"}}));
  return all;
}

std::vector<Benchmark> reductionBenchmarks() {
  std::vector<Benchmark> all{timed("image.otsu", "mask", cube()),
                             timed("image.otsu", "threshold alone", cube(), {}, {"threshold"}),
                             timed("image.extract", "x slice", cube(), {{"axis", "x"}, {"slice", 200}})};
  for (const char* axis : {"x", "y", "z"}) {
    for (const char* statistic : {"maximum", "mean"}) {
      all.push_back(timed("image.project", std::format("{} along {}", statistic, axis), cube(),
                          {{"axis", axis}, {"statistic", statistic}}));
    }
    all.push_back(timed("image.project", std::format("odd along {}", axis), noiseOf(601, 477, 463), {{"axis", axis}}));
  }
  all.push_back(timed("image.project", "2-D along x", square(), {{"axis", "x"}}));
  all.push_back(timed("image.project", "2-D along y", square(), {{"axis", "y"}}));
  return all;
}

std::vector<Benchmark> resamplingBenchmarks() {
  const Inputs oblique = [](Executor& executor) {
    const Image input = cube()(executor).image("input");
    ImageInfo grid = input.info();
    grid.geometry.direction = {{{0.96, -0.28, 0}, {0.2688, 0.9216, -0.28}, {0.0784, 0.2688, 0.96}}};
    grid.geometry.origin = {80, 20, -80};
    return Ports{{"input", share(input)}, {"reference", share(input.describedAs(grid))}};
  };
  return {timed("image.resample", "oblique, linear", oblique),
          timed("image.resample", "oblique, nearest", oblique, {{"interpolation", "nearest"}})};
}

}  // namespace

std::vector<Benchmark> volumeBenchmarks() {
  std::vector<Benchmark> all;
  for (const auto some : {neighbourhoodBenchmarks, maskBenchmarks, reductionBenchmarks, resamplingBenchmarks}) {
    std::ranges::copy(some(), std::back_inserter(all));
  }
  return all;
}

}  // namespace voxloom::image
