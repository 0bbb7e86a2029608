#include <format>

#include "kernels/core/pixel_kernels.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

enum class Axis : std::uint8_t { X, Y, Z };

struct Params {
  std::optional<int> volume;
  std::optional<int> slice;
  Axis axis = Axis::Z;
};

void requireWithin(const ImageInfo& input, int axis, const char* name, std::optional<int> index) {
  const Index first = axis < 3 ? input.start.at(axis) : 0;
  const Index last = first + input.size.at(axis) - 1;
  if (index && (*index < first || *index > last)) {
    throw UsageError(std::format("'{}' is {}, but the image is {}: choose from {} to {}", name, *index,
                                 input.sizeText(), first, last));
  }
}

/// Where the slice lies among those that the input has.
std::optional<int> positionOfSlice(const ImageInfo& input, const Params& params) {
  const auto axis = static_cast<int>(params.axis);
  requireWithin(input, axis, "slice", params.slice);
  return params.slice ? std::optional(static_cast<int>(*params.slice - input.start.at(axis))) : std::nullopt;
}

Region partUsed(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  requireWithin(input, 3, "volume", params.volume);
  Region part = input.region();
  if (const std::optional<int> position = positionOfSlice(input, params)) {
    part.start.at(static_cast<int>(params.axis)) += *position;
    part.size.at(static_cast<int>(params.axis)) = 1;
  }
  return part;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  const auto axis = static_cast<int>(params.axis);
  requireWithin(input, 3, "volume", params.volume);
  const ImageInfo volumes = params.volume ? oneVolumeOf(input) : input;
  const std::optional<int> position = positionOfSlice(input, params);
  return position ? planeOf(volumes, axis, *position) : volumes;
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  const auto axis = static_cast<int>(params.axis);
  Image output = call.allocate("output");
  // Components, x, y, z and volumes.
  CopyBlock block{.output = output.write(call.executor()),
                  .size = {info.components, info.size[0], info.size[1], info.size[2], info.size[3]},
                  .type = info.type};
  block.inputStrides = CopyBlock::denseStrides(block.size);
  Index offset = 0;
  for (const auto& [which, index] : {std::pair{axis + 1, positionOfSlice(info, params)}, {4, params.volume}}) {
    if (index) {
      offset += *index * block.inputStrides.at(which);
      block.size.at(which) = 1;
    }
  }
  block.outputStrides = CopyBlock::denseStrides(block.size);
  block.input = call.read("input").visit([&](const auto* values) -> const void* { return values + offset; });
  call.executor().run(block);
}

}  // namespace

FilterSpec declareExtract() {
  return Filter<Params>("image.extract", "Extract a volume or slice")
      .help(
          "Takes one volume of a series, one slice of each volume, or both. A slice's other two axes become its x and "
          "y, in their order, and every pixel keeps its place in the world.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "The part, of the input's type"}, shape)
      .parameter(&Params::volume, "volume", "Counted from 0; if not set, all", {.minimum = 0})
      .parameter(&Params::slice, "slice", "Counted from 0; if not set, all", {.minimum = 0})
      .choice(&Params::axis, "axis", "Along which slices are counted", {"x", "y", "z"})
      .usesPart(partUsed)
      .cost([](const Ports& inputs, const Params& params) {
        return 2e-10 * static_cast<double>(shape(inputs, params).bytes());
      })
      .example(
          [](const Vector3<Index>& size) { return Example{.parameters = {{"axis", "y"}, {"slice", size[1] / 2}}}; })
      .run(run);
}

}  // namespace voxloom::image
