#include "kernels/diffusion/phantom.h"

#include <cmath>
#include <numbers>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/gradients.h"

namespace voxloom::diffusion {
namespace {

constexpr float s0 = 1000;

struct Params {
  std::vector<double> size{48, 48, 6};
  PhantomLayout layout = PhantomLayout::Bundles;
  std::vector<double> shells{1000, 2000};
  std::vector<double> directions{30};
  int b0s = 4;
  double snr = 30;
  double diffusivity = 0.0012;
  double spread = 0.0004;
};

/// Each shell is a golden-angle spiral over a hemisphere, turned so that no two shells share a direction.
std::vector<Measurement> measurementsOf(const Params& params) {
  if (params.directions.size() != 1 && params.directions.size() != params.shells.size()) {
    throw UsageError(std::format("'directions' has {} counts for {} shells; give one, or one for each",
                                 params.directions.size(), params.shells.size()));
  }
  std::vector<Measurement> measurements(params.b0s);
  for (std::size_t shell = 0; shell < params.shells.size(); ++shell) {
    const int count = static_cast<int>(params.directions[shell % params.directions.size()]);
    for (int i = 0; i < count; ++i) {
      const double z = (i + 0.5) / count;
      const double azimuth = 2 * std::numbers::pi * i / std::numbers::phi + static_cast<double>(shell);
      const double radius = std::sqrt(1 - z * z);
      measurements.push_back(
          {.b = params.shells[shell], .direction = {radius * std::cos(azimuth), radius * std::sin(azimuth), z}});
    }
  }
  return measurements;
}

/// The grid is left-handed, so that the frame of the bvecs is that of the voxel axes.
ImageInfo gridOf(const Params& params) {
  const auto length = [&](std::size_t axis) { return static_cast<Index>(params.size[axis]); };
  return {.axes = 3,
          .size = {length(0), length(1), length(2), 1},
          .geometry = {
              .spacing = {2, 2, 2}, .direction = {{{1, 0, 0}, {0, -1, 0}, {0, 0, 1}}}, .unit = "mm", .located = true}};
}

auto mapOf(PixelType type, Index volumes, Display display, std::optional<std::array<double, 2>> range = {}) {
  return [=](const Ports&, const Params& params) { return gridOf(params).map(type, volumes).shownAs(display, range); };
}

void run(Call& call, const Params& params) {
  const std::vector<Measurement> measurements = measurementsOf(params);
  const Protocol protocol(call.executor(), measurements);
  const ImageInfo grid = gridOf(params);
  const auto map = [&](std::string_view port) {
    return Map<float>{.data = call.write<float>(port), .volumeStride = grid.voxels()};
  };
  call.executor().run(MakePhantom{.layout = params.layout,
                                  .size = grid.region().size,
                                  .protocol = &protocol,
                                  .s0 = s0,
                                  .diffusivity = static_cast<float>(params.diffusivity),
                                  .spread = static_cast<float>(params.spread),
                                  .noise = params.snr > 0 ? static_cast<float>(s0 / params.snr) : 0,
                                  .seed = call.context().seed,
                                  .mask = call.write<std::uint8_t>("mask"),
                                  .fractions = map("fractions"),
                                  .directions = map("dyads"),
                                  .signal = map("dwi")});
  BValues values({});
  BVectors vectors({});
  for (const Measurement& measurement : measurements) {
    values.values.push_back(measurement.b);
    vectors.vectors.push_back(measurement.direction);
  }
  call.setOutput("bvals", share(values));
  call.setOutput("bvecs", share(vectors));
}

}  // namespace

FilterSpec declarePhantom() {
  return Filter<Params>("diffusion.phantom", "Crossing-fibre phantom")
      .help(
          "Simulates a scan of known fibres: ball and sticks with an S0 of 1000 and Rician noise, in 2 mm voxels. One "
          "fibre has the fraction 0.6, two have 0.4 and 0.25, and three have 0.3, 0.22 and 0.15.")
      .output({.name = "dwi", .help = "The diffusion-weighted image", .agreement = Agreement::within(1e-3)},
              [](const Ports&, const Params& params) {
                return gridOf(params).map(PixelType::Float32, std::ssize(measurementsOf(params)));
              })
      .output({.name = "bvals", .help = "Its b-values", .type = std::string(BValues::typeName)})
      .output({.name = "bvecs", .help = "Its gradient directions", .type = std::string(BVectors::typeName)})
      .output({.name = "mask", .help = "The voxels that hold tissue"},
              mapOf(PixelType::UInt8, 1, Display::Mask, {{0, 255}}))
      .output({.name = "fractions", .help = "The true fractions of three fibres, largest first"},
              mapOf(PixelType::Float32, phantomFibres, Display::Intensity, {{0, 1}}))
      .output({.name = "dyads",
               .help = "Their true directions, in three volumes each",
               .agreement = Agreement::within(1e-6),
               .weights = "fractions"},
              mapOf(PixelType::Float32, Index{3} * phantomFibres, Display::FibreDirections))
      .parameter(&Params::size, "size", "Voxels along x, y and z",
                 {.minimum = 1, .maximum = 4096, .fewest = 3, .most = 3, .wholeNumbers = true})
      .choice(&Params::layout, "layout",
              "A ring, a band and a sheet that cross, one to three random fibres in every voxel, or those in an "
              "ellipsoid that takes 22% of the grid",
              {"bundles", "random", "brain"})
      .parameter(&Params::shells, "shells", "The b-value of each shell",
                 {.minimum = 0, .maximum = 1e5, .unit = "s/mm²", .most = 32})
      .parameter(&Params::directions, "directions", "Directions in every shell, or in each",
                 {.minimum = 1, .maximum = 4096, .most = 32, .wholeNumbers = true})
      .parameter(&Params::b0s, "b0s", "Unweighted volumes, which come first", {.minimum = 0, .maximum = 4096})
      .parameter(&Params::snr, "snr", "S0 over the noise's deviation; 0 for no noise", {.minimum = 0})
      .parameter(&Params::diffusivity, "diffusivity", "The mean diffusivity",
                 {.minimum = 1e-6, .maximum = 0.01, .unit = "mm²/s"})
      .parameter(&Params::spread, "spread", "The deviation of the diffusivity; 0 gives model 1",
                 {.minimum = 0, .maximum = 0.01, .unit = "mm²/s"})
      .cost([](const Ports&, const Params& params) {
        return 8e-9 * static_cast<double>(gridOf(params).voxels() * std::ssize(measurementsOf(params)));
      })
      .example([](const Vector3<Index>& size) {
        return Example{.parameters = {{"size", std::vector<double>(size.begin(), size.end())}}};
      })
      .run(run);
}

Ports phantomFibresFor(Executor& executor, std::string_view filter, const Vector3<Index>& size) {
  Observer silent;
  const Ports truth =
      execute(declarePhantom(), {},
              {{"size", std::vector<double>(size.begin(), size.end())}, {"directions", std::vector<double>{1}}},
              {"dyads", "fractions"}, {.executor = executor, .observer = silent});
  Ports inputs{{"seeds", share(volumesOf(truth.image("fractions"), 0, 1))}, {"mean-fractions", truth.at("fractions")}};
  if (filter == "diffusion.track") {
    inputs["dyads"] = truth.at("dyads");
    return inputs;
  }
  constexpr Index samples = 50;
  const ImageInfo shape = truth.info("dyads").map(PixelType::Float32, phantomFibres * samples);
  std::array images{noiseImage(executor, shape, 1), noiseImage(executor, shape, 2), Image(shape)};
  const std::array values{images[0].writeOnHost<float>(), images[1].writeOnHost<float>(),
                          images[2].writeOnHost<float>()};
  const std::span<const float> dyads = truth.image("dyads").readOnHost<float>();
  const std::span<const float> fractions = truth.image("fractions").readOnHost<float>();
  for (Index i = 0; i < shape.values(); ++i) {
    const Index fibre = i / shape.voxels() / samples;
    const auto along = [&](Index axis) { return dyads[(3 * fibre + axis) * shape.voxels() + i % shape.voxels()]; };
    values[0][i] = std::acos(along(2)) + (values[0][i] - 0.5F) / 3;
    values[1][i] = std::atan2(along(1), along(0)) + (values[1][i] - 0.5F) / 3;
    values[2][i] = fractions[fibre * shape.voxels() + i % shape.voxels()];
  }
  inputs.insert({{"theta", share(images[0])}, {"phi", share(images[1])}, {"fractions", share(images[2])}});
  return inputs;
}

Image randomDeviations(const ImageInfo& dwi) {
  CpuExecutor cpu;
  Image image = noiseImage(cpu, dwi.map(PixelType::Float32, 9), defaultSeed);
  std::ranges::for_each(image.writeOnHost<float>(), [](float& value) { value = (value - 0.5F) / 10; });
  return image;
}

Ports phantomInputs(Executor& executor, const Parameters& parameters, bool withMask) {
  Observer silent;
  PortNames wanted{"dwi", "bvals", "bvecs"};
  if (withMask) {
    wanted.insert("mask");
  }
  return execute(declarePhantom(), {}, parameters, wanted, {.executor = executor, .observer = silent});
}

}  // namespace voxloom::diffusion
