// Made-up images, for users, the contract test and the benchmarks.

#include "kernels/contours/phantom.h"

#include <format>

#include "kernels/core/cpu_executor.h"
#include "plugins/contours/filters.h"

namespace voxloom::contours {
namespace {

struct Params {
  std::vector<double> size{1024};
  std::optional<std::vector<double>> spacing;
  Law law = Law::Gaussian;
  double contrast = 1;
  int pitch = 0;
};

ImageInfo imageInfoOf(const Params& params) {
  const bool isVolume = params.size.size() > 2;
  const auto side = [&](std::size_t axis) {
    return static_cast<Index>(params.size[std::min(axis, params.size.size() - 1)]);
  };
  ImageInfo info{
      .type = PixelType::UInt16, .axes = isVolume ? 3 : 2, .size = {side(0), side(1), isVolume ? side(2) : 1, 1}};
  if (params.spacing) {
    std::ranges::copy(*params.spacing, info.geometry.spacing.begin());
    info.geometry.located = true;
  }
  if (info.voxels() > Index{1} << 32) {
    throw UsageError(std::format("a size of {} is over the limit of 2^32 voxels", info.sizeText()));
  }
  return info;
}

ImageInfo truthInfoOf(const Params& params) {
  return imageInfoOf(params).withType(PixelType::UInt8).shownAs(Display::Mask, {{0, 255}});
}

Ports phantomOf(Executor& executor, const Params& params, std::uint64_t seed) {
  Image image(imageInfoOf(params));
  Image truth(truthInfoOf(params));
  executor.run(MakePhantom{image.info().region().size, image.info().geometry.spacing, params.law, params.pitch,
                           static_cast<float>(params.contrast), seed, image.write<std::uint16_t>(executor),
                           truth.write<std::uint8_t>(executor)});
  return {{"image", share(image)}, {"truth", share(truth)}};
}

Benchmark timed(const std::string& filter, const std::string& which, const Params& phantom, const PortNames& outputs,
                Parameters parameters = {}) {
  parameters.emplace("noise", lawNames().at(static_cast<std::size_t>(phantom.law)));
  return {.name = filter + " " + which,
          .filter = filter,
          .parameters = parameters,
          .outputs = outputs,
          .inputs = [phantom](Executor& executor) {
            return Ports{{"image", phantomOf(executor, phantom, 1).at("image")}};
          }};
}

}  // namespace

Example exampleOf(const Vector3<Index>& size, Law law, const std::string& truthPort, int pitch) {
  CpuExecutor cpu;
  const Params params{
      .size = {size.begin(), size.begin() + (size[2] > 1 ? 3 : 2)}, .law = law, .contrast = 12, .pitch = pitch};
  Ports made = phantomOf(cpu, params, 1);
  const DataPtr truth = made.extract("truth").mapped();
  if (!truthPort.empty()) {
    made[truthPort] = truth;
  }
  return {made};
}

std::vector<Benchmark> benchmarks() {
  return {timed("contours.snake", "speckle, 10000²", {.size = {10000}, .law = Law::Gamma}, {"mask"}),
          timed("contours.snake", "speckle, 1024²", {.law = Law::Gamma}, {"mask"}),
          timed("contours.snake", "odd, from a box", {.size = {3001, 1777}}, {"mask"}, {{"box", "900,200,2400,1500"}}),
          timed("contours.objects", "10,000", {.size = {4000}, .contrast = 8, .pitch = 40}, {"labels", "measurements"}),
          timed("contours.objects", "odd, few", {.size = {701, 523}, .contrast = 8, .pitch = 90},
                {"labels", "measurements"}),
          timed("contours.partition", "2048²", {.size = {2048}, .law = Law::Gamma, .contrast = 2, .pitch = 128},
                {"labels"}),
          timed("contours.surface", "512³", {.size = {512, 512, 512}}, {"mask", "mesh"}),
          timed("contours.propagate", "256 x 256 x 64", {.size = {256, 256, 64}, .spacing = {{1, 1, 4}}, .contrast = 3},
                {"mask"})};
}

FilterSpec declarePhantom() {
  return Filter<Params>("contours.phantom", "Noisy phantom")
      .help("Makes a target with lobes, or a lattice of ellipses, under a law of noise.")
      .output({.name = "image", .help = "As uint16", .agreement = Agreement::statistical(1e-3)},
              [](const Ports&, const Params& params) { return imageInfoOf(params); })
      .output({.name = "truth", .help = "255 in the target"},
              [](const Ports&, const Params& params) { return truthInfoOf(params); })
      .parameter(&Params::size, "size", "One side of a square, or x,y or x,y,z",
                 {.minimum = 1, .maximum = 1 << 20, .unit = "pixels", .most = 3, .wholeNumbers = true})
      .parameter(&Params::spacing, "spacing", "Along x, y and perhaps z",
                 {.minimum = 1e-6, .maximum = 1e6, .fewest = 2, .most = 3})
      .choice(&Params::law, "noise", "As the other contour filters name it", lawNames())
      .parameter(&Params::contrast, "contrast", "Scales how much the target differs", {.minimum = -1, .maximum = 30})
      .parameter(&Params::pitch, "pitch", "Between ellipses, or 0 for one target",
                 {.minimum = 0, .unit = "pixels", .usual = {{0, 200}}})
      .cost([](const Ports&, const Params& params) { return 5e-8 * static_cast<double>(imageInfoOf(params).voxels()); })
      .example([](const Vector3<Index>& size) {
        return Example{{}, {{"size", std::vector<double>(size.begin(), size.end())}}};
      })
      .run([](Call& call, const Params& params) {
        for (const auto& [port, data] : phantomOf(call.executor(), params, call.context().seed)) {
          call.setOutput(port, data);
        }
      });
}

}  // namespace voxloom::contours
