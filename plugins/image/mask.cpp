#include "kernels/image/masks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  std::optional<double> outside;
};

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  call.executor().run(ApplyMask{.input = call.read("input"),
                                .mask = call.read<std::uint8_t>("mask"),
                                .output = call.allocate("output").write(call.executor()),
                                .components = info.components,
                                .voxels = info.voxels(),
                                .volumes = info.volumes(),
                                .outside = outsideValue(info, params.outside)});
}

}  // namespace

FilterSpec declareMask() {
  return Filter<Params>("image.mask", "Apply a mask")
      .help("Keeps every component and volume of the voxels in which the mask is above zero, and replaces the rest.")
      .input(anyImage())
      .input({.name = "mask", .help = "An image on the same grid", .isMask = true})
      .output({.name = "output", .help = "The masked image, of the input's type"}, like("input"))
      .parameter(
          &Params::outside, "outside",
          "The value given to the voxels outside the mask; if not set 0, or no data if the image has a value for that")
      .pointwise()
      .run(run);
}

}  // namespace voxloom::image
