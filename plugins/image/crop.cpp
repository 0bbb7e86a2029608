#include <format>

#include "framework/data/image_ops.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  std::optional<Region> box;
};

Region regionOf(const ImageInfo& input, const Params& params) {
  const Region region = params.box.value_or(input.region()).within(input.region());
  if (std::ranges::min(region.size) == 0) {
    throw UsageError(std::format("'box' lies outside the image, whose size is {}", input.sizeText()));
  }
  return region;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  const Region region = regionOf(input, params);
  ImageInfo output = input.withRegion({.size = region.size});
  output.geometry.origin = input.geometry.worldOf(region.start);
  return output;
}

}  // namespace

FilterSpec declareCrop() {
  return Filter<Params>("image.crop", "Crop")
      .help("Cuts out the part of the image that lies in a box. It keeps its place in the world.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "The part, whose pixels count from 0 again"}, shape)
      .box(&Params::box, "box", "What to keep; if not set, everything")
      .example([](const Vector3<Index>& /*size*/) {
        return Example{.parameters = {{"box", std::vector<double>{2, -1, 13, 8}}}};
      })
      .run([](Call& call, const Params& params) {
        const Image& input = call.inputs().image("input");
        const Image part = cropped(call.executor(), input, regionOf(input.info(), params));
        call.setOutput("output", share(part.describedAs(shape(call.inputs(), params))));
      });
}

}  // namespace voxloom::image
