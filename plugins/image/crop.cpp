#include <format>

#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  std::optional<Region> box;
  bool pad = false;
};

Region regionOf(const ImageInfo& input, const Params& params) {
  Region region = params.box.value_or(input.region());
  const Region inside = region.within(input.region());
  if (std::ranges::min(inside.size) == 0) {
    throw UsageError(std::format("'box' lies outside the image, whose size is {}", input.sizeText()));
  }
  if (region.size[2] == Region::ofBox({0, 0, 1, 1}).size[2]) {  // a box without z
    region.start[2] = inside.start[2];
    region.size[2] = inside.size[2];
  }
  return params.pad ? region : inside;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  const Region region = regionOf(input, params);
  Vector3<double> first{};
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = static_cast<double>(region.start[axis] - input.start[axis]);
  }
  return regridded(input, region.size, first, {1, 1, 1});
}

}  // namespace

FilterSpec declareCrop() {
  return Filter<Params>("image.crop", "Crop")
      .help("Cuts out the part of the image that lies in a box. It keeps its place in the world.")
      .input(anyImage())
      .output({.name = "output", .help = "The part, whose pixels count from 0 again"}, shape)
      .box(&Params::box, "box", "What to keep; if not set, everything")
      .parameter(&Params::pad, "pad", "Keep the whole box, with 0 or no data where it leaves the image")
      .usesPart([](const Ports& inputs, const Params& params) {
        const ImageInfo& input = inputs.info("input");
        return regionOf(input, params).within(input.region());
      })
      .example(exampleWith({{"box", std::vector<double>{2, -1, 13, 8}}}))
      .run([](Call& call, const Params& params) {
        const Image& input = call.inputs().image("input");
        const ImageInfo output = shape(call.inputs(), params);
        call.setOutput("output",
                       share(padded(call.executor(), input, regionOf(input.info(), params)).describedAs(output)));
      });
}

}  // namespace voxloom::image
