// Made-up inputs, for the contract test and for benchmarks.

#include <cmath>
#include <numbers>
#include <ranges>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/lensing/filters.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

/// Evenly spread from 0 to 1, and unrelated between primes.
double spread(int index, int prime) { return std::fmod((index + 0.5) * std::sqrt(prime), 1.0); }

Table generatedSources(int count) {
  const auto indices = std::views::iota(0, count);
  return Table({columnOf("x", indices, [](int index) { return 24 * spread(index, 2) - 16; }),
                columnOf("y", indices, [](int index) { return 24 * spread(index, 3) - 16; }),
                columnOf("z", indices, [](int index) { return 1 + 5 * spread(index, 5); })});
}

}  // namespace

Model generatedCluster(int halos) {
  Model model;
  model.reference = {150, -30};
  model.field = {-100, 100, -100, 100};
  model.halos = {{"main", Profile::Dpie, 0, 0, 0.6, 25, 12, 220, 850, 0, 0.3},
                 {"second", Profile::Dpie, -22, -17, 0.4, 70, 9, 200, 600, 0, 0.3}};
  for (int index = 2; index < halos; ++index) {
    const double radius = 110 * std::pow(spread(index, 2), 0.7);
    const double turn = 2 * std::numbers::pi * spread(index, 3);
    const double size = 0.12 * std::pow(0.004 + spread(index, 5), -0.5) * std::sqrt(std::min(258.0 / halos, 1.0));
    model.halos.push_back({std::to_string(index + 1), Profile::Dpie, radius * std::cos(turn), radius * std::sin(turn),
                           0.7 * spread(index, 7) * spread(index, 11), 180 * spread(index, 13), 0.04 * size, 6 * size,
                           170 * std::sqrt(size), 0, 0.3});
  }
  return model;
}

Example exampleOnSky(const Vector3<Index>& size, const std::string& port) {
  const Model model = generatedCluster(40);
  CpuExecutor cpu;
  const Geometry geometry{.spacing = {0.05, 0.04, 1}, .origin = {33, -2, 0}, .located = true};
  const ImageInfo info{.size = {size[0], size[1], 1, 1}, .geometry = geometry, .chart = chartOf(model)};
  return {{{"model", share(model)}, {port, share(noiseImage(cpu, info, 1))}}, {{"z-source", 2.0}}};
}

std::vector<Benchmark> benchmarks() {
  const auto cluster = [](int halos, double lastNearerBy = 0) {
    return [=](Executor&) {
      Model model = generatedCluster(halos);
      model.halos.back().redshift -= lastNearerBy;
      return Ports{{"model", share(model)}};
    };
  };
  const PortNames deflection{"deflection-x", "deflection-y"};
  const PortNames all{"deflection-x", "deflection-y", "convergence", "shear1", "shear2", "potential"};
  const auto maps = [&](const std::string& which, const PortNames& outputs, const std::string& size,
                        Parameters parameters = {}, const std::function<Ports(Executor&)>& inputs = {}) {
    parameters.insert({{"z-source", "normalised"}, {"field", "-100,100,-100,100"}, {"size", size}});
    return Benchmark{"lensing.maps " + which,        "lensing.maps",          parameters, outputs,
                     inputs ? inputs : cluster(258), which == "direct, small"};
  };
  const auto images = [&](int count) {
    return Benchmark{"lensing.images of " + std::to_string(count), "lensing.images", {}, {"images"}, [=](Executor&) {
                       return Ports{{"model", share(generatedCluster(258))},
                                    {"sources", share(generatedSources(count))}};
                     }};
  };
  return {maps("deflection", deflection, "4096"),
          maps("with Hessian and potential", all, "4096"),
          maps("double", deflection, "4096", {{"precision", "double"}}),
          maps("small", all, "500"),
          maps("odd", all, "1777,2903"),
          maps("5000 halos", deflection, "2048", {}, cluster(5000)),
          maps("two planes", deflection, "1000", {{"z-source", 2.0}}, cluster(258, 0.1)),
          maps("direct, small", deflection, "512", {{"tolerance", 0.0}}),
          maps("direct, float", deflection, "4096", {{"tolerance", 0.0}}),
          maps("direct, double", deflection, "4096", {{"tolerance", 0.0}, {"precision", "double"}}),
          images(1),
          images(40),
          images(1000),
          {"lensing.curves", "lensing.curves", {{"z-source", 2.0}}, {"critical"}, cluster(258)},
          {"lensing.trace",
           "lensing.trace",
           {{"z-source", 2.0}, {"size", "2048"}, {"seeing", 0.3}},
           {"image"},
           cluster(258)}};
}

}  // namespace voxloom::lensing
