#include "kernels/image/distance.h"

#include <cmath>
#include <format>

#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

struct Params {
  Side side = Side::Inside;
};

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  if (std::ranges::max(input.size) > DistanceTransform::longest) {
    throw Error(std::format("'input' is {}, and the limit is {} pixels a side. Crop it", input.sizeText(),
                            DistanceTransform::longest));
  }
  return input.map(PixelType::Float32).shownAs(params.side == Side::Signed ? Display::Diverging : Display::Intensity);
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  auto* distances = call.write<float>("output");
  call.executor().run(DistanceTransform{.mask = call.read<std::uint8_t>("input"),
                                        .output = distances,
                                        .size = info.region().size,
                                        .spacing = info.geometry.spacing,
                                        .side = params.side});
  // If there is nothing to measure to, every distance is infinite.
  float first = 0;
  call.executor().downloadBytes(&first, distances, sizeof(first));
  if (std::isinf(first)) {
    throw Error(params.side == Side::Inside || first < 0
                    ? "'input' has no background to measure to: every pixel is above 0. Threshold it, or pad it with 0"
                    : "'input' has no mask to measure to: no pixel is above 0. Check the step that made it");
  }
}

}  // namespace

FilterSpec declareDistance() {
  return Filter<Params>("image.distance", "Distance transform")
      .help(
          "Gives the exact Euclidean distance from each pixel's centre to the nearest centre on the other side of a "
          "mask's outline, in the spacing's unit. The image's edge is no outline, so a mask with nothing to measure "
          "to is an error.")
      .input({.name = "input", .help = "A mask: what is above zero", .isMask = true})
      .output({.name = "output", .help = "The distances, as float32", .agreement = Agreement::within(1e-6)}, shape)
      .choice(&Params::side, "side",
              "Where to measure: in the mask, in the background, or in both, with the mask's distances negative",
              {"inside", "outside", "signed"})
      .cost([](const Ports& inputs, const Params& params) {
        return (params.side == Side::Signed ? 7e-9 : 4e-9) * static_cast<double>(inputs.info("input").voxels());
      })
      .example([](const Vector3<Index>& /*size*/) { return Example{.parameters = {{"side", "signed"}}}; })
      .run(run);
}

}  // namespace voxloom::image
