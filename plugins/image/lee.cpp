#include "kernels/image/neighbourhoods.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/components.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

struct Params {
  std::vector<double> radius{2};
  double looks = 1;
};

Vector3<Index> halo(const Ports& inputs, const Params& params) {
  const auto [x, y, z] = radiusOf(inputs.info("input"), params.radius);
  return {x, y, z};
}

template <class T>
void despeckle(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  const Image input =
      converted(executor, componentsAsVolumes(executor, call.inputs().image("input")), pixelTypeOf<T>());
  Image output(input.info());
  executor.run(Despeckle<T>{
      {input.read<T>(executor), output.write<T>(executor), input.info().size, radiusOf(info, params.radius)},
      params.looks});
  call.setOutput("output", share(asComponentsOf(executor, output, smoothed(info))));
}

}  // namespace

FilterSpec declareLee() {
  return Filter<Params>("image.lee", "Lee despeckling")
      .help(
          "Denoises intensity images with speckle, such as radar's, and keeps strong edges. Each value moves towards "
          "the mean of a box around it, by the share of the box's variance that speckle explains. Components and "
          "volumes stay apart. Beyond the edge the nearest pixel repeats, and NaN spreads as far as the box reaches.")
      .input({.name = "input", .help = "Intensities: neither amplitudes nor decibels"})
      .output({.name = "output", .help = "The smoothed image: float32, or float64 for such an input"},
              [](const Ports& inputs, const Params&) { return smoothed(inputs.info("input")); })
      .parameter(&Params::radius, "radius", radiusHelp, radiusUpTo(15))
      .parameter(&Params::looks, "looks", "The squared mean over the variance, where the scene is even",
                 {.minimum = 0.01, .maximum = 10000, .usual = {{1, 20}}})
      .halo(halo)
      .cost([](const Ports& inputs, const Params& params) {
        const auto [x, y, z] = halo(inputs, params);
        return 2e-11 * static_cast<double>(inputs.info("input").values() * (2 * x + 1) * (y + 4) * (2 * z + 1));
      })
      .example([](const Vector3<Index>& /*size*/) { return Example{.parameters = {{"looks", 4.0}}}; })
      .run([](Call& call, const Params& params) {
        (call.inputs().info("input").type == PixelType::Float64 ? despeckle<double> : despeckle<float>)(call, params);
      });
}

}  // namespace voxloom::image
