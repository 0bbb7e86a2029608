#include <format>

#include "kernels/image/masks.h"
#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  std::optional<Region> box;
  std::vector<double> value{0};
  std::vector<double> at{0, 0};
  bool overlay = false;
};

void fillBox(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Image& input = call.inputs().image("input");
  const ImageInfo& info = input.info();
  if (params.value.size() != 1 && std::ssize(params.value) != info.components) {
    throw UsageError(std::format("'value' has {} numbers, but must have one, or one for each of the {} components",
                                 params.value.size(), info.components));
  }
  Image pixel({.type = info.type, .components = static_cast<int>(params.value.size()), .size = {1, 1, 1, 1}});
  withPixelType(info.type, [&]<class T>(T) {
    std::ranges::transform(params.value, pixel.writeOnHost<T>().begin(), [&](double value) {
      requireHolds(info.type, "value", value);
      return static_cast<T>(value);
    });
  });
  Image output = params.box ? copied(executor, input) : Image(info);
  fill(executor, pixel, params.box.value_or(info.region()), output);
  call.setOutput("output", share(output));
}

ImageInfo pasted(const Ports& inputs, const Params& /*params*/) {
  requireRepeatsOver(inputs, "patch");
  const ImageInfo& input = inputs.info("input");
  const PixelType type = typeForBoth(input.type, inputs.info("patch").type);
  return type == input.type ? input : blendedFrom(input).withType(type);
}

void pastePatch(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo info = pasted(call.inputs(), params);
  Region place{.size = call.inputs().info("patch").region().size};
  std::ranges::copy(params.at, place.start.begin());
  Image output = copied(executor, inType(call, "input", info.type)).describedAs(info);
  const Image patch = inType(call, "patch", info.type);
  if (std::ranges::min(place.within(info.region()).size) == 0) {
    call.warn(std::format("the patch lies outside the image, whose size is {}", info.sizeText()));
  }
  (params.overlay ? overlay : paste)(executor, patch, place.start, output);
  call.setOutput("output", share(output));
}

}  // namespace

void addDrawing(Plugin& plugin) {
  plugin.add(Filter<Params>("image.fill", "Fill")
                 .help("Sets a box, or the whole image, to one value or colour.")
                 .input(anyImage())
                 .output({.name = "output", .help = "An image of the same type"}, like("input"))
                 .box(&Params::box, "box", "What to fill, as far as it lies in the image; if not set, everything")
                 .parameter(&Params::value, "value", "One for all components, or one for each")
                 .pointwise()
                 .example(exampleWith({{"box", "2,-1,13,8"}, {"value", 3}}))
                 .run(fillBox));
  plugin.add(
      Filter<Params>("image.paste", "Paste")
          .help("Puts a patch into the image, pixel for pixel. What falls outside is dropped.")
          .input(anyImage())
          .input({.name = "patch", .help = "Of any size; a single component or volume serves all of the input's"})
          .output({.name = "output", .help = "Of the same type, or of floats if the two types differ"}, pasted)
          .parameter(
              &Params::at, "at", "Where the patch's first pixel goes: x, y and perhaps z",
              {.minimum = -1e12, .maximum = 1e12, .unit = "pixels", .fewest = 2, .most = 3, .wholeNumbers = true})
          .parameter(&Params::overlay, "overlay", "Copy only the pixels whose components sum to more than 0")
          .example(exampleWith({{"at", "5,-3"}, {"overlay", true}}))
          .run(pastePatch));
}

}  // namespace voxloom::image
