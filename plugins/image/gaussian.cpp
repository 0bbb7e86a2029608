#include "kernels/image/gaussian.h"

#include <format>

#include "framework/data/image_ops.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

struct Params {
  double sigma = 1;
};

Vector3<double> sigmaInPixels(const ImageInfo& info, const Params& params) {
  constexpr double widest = 10000;
  Vector3<double> sigma{};
  for (int axis = 0; axis < 3; ++axis) {
    sigma[axis] = axis < info.axes && info.size[axis] > 1 ? params.sigma / info.geometry.spacing[axis] : 0;
    if (!(sigma[axis] <= widest)) {
      throw UsageError(std::format("'sigma' is {:g}, which at a spacing of {:g} is more than the limit of {} pixels",
                                   params.sigma, info.geometry.spacing[axis], widest));
    }
  }
  return sigma;
}

Vector3<Index> halo(const Ports& inputs, const Params& params) {
  const Vector3<double> sigma = sigmaInPixels(inputs.info("input"), params);
  return {gaussianRadius(sigma[0]), gaussianRadius(sigma[1]), gaussianRadius(sigma[2])};
}

double cost(const Ports& inputs, const Params& params) {
  const Vector3<Index> radius = halo(inputs, params);
  const Index reach = std::min<Index>(radius[0] + radius[1] + radius[2], 72);  // a wide Gaussian takes no longer
  return static_cast<double>(inputs.info("input").values()) * (1e-9 + 1e-10 * static_cast<double>(reach));
}

ImageInfo shape(const Ports& inputs, const Params& /*params*/) { return smoothed(inputs.info("input")); }

template <class T>
void blur(Call& call, const Params& params) {
  const Image input = converted(call.executor(), call.inputs().image("input"), pixelTypeOf<T>());
  call.executor().run(GaussianBlur<T>{.input = input.read<T>(call.executor()),
                                      .output = call.write<T>("output"),
                                      .components = input.info().components,
                                      .size = input.info().size,
                                      .sigmaInPixels = sigmaInPixels(input.info(), params),
                                      .start = input.info().start});
}

}  // namespace

FilterSpec declareGaussian() {
  return Filter<Params>("image.gaussian", "Gaussian blur")
      .help(
          "Smooths each component and each volume along x, y and z, with a sampled Gaussian cut at four sigma. Beyond "
          "the edge the nearest pixel repeats. From a sigma of 5 pixels it works on a coarser grid, to 1e-4 of the "
          "values' range, and reaches up to eight sigma. NaN spreads as far as the kernel reaches.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "The smoothed image: float32, or float64 for such an input"}, shape)
      .parameter(&Params::sigma, "sigma", "The Gaussian's standard deviation",
                 {.minimum = 0, .unit = spacingUnit, .usual = {{0, 10}}})
      .halo(halo)
      .cost(cost)
      .run([](Call& call, const Params& params) {
        if (params.sigma > 0 && call.inputs().info("input").voxels() > 1 &&
            halo(call.inputs(), params) == Vector3<Index>{}) {
          call.warn(std::format(
              "'sigma' is {:g} and the spacing {:g}, so nothing is blurred; it counts in the spacing's unit",
              params.sigma, call.inputs().info("input").geometry.spacing[0]));
        }
        (call.inputs().info("input").type == PixelType::Float64 ? blur<double> : blur<float>)(call, params);
      });
}

}  // namespace voxloom::image
