#include "plugins/saliency/pictures.h"

#include <algorithm>
#include <format>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::saliency {
namespace {

/// What black and white are, where the type does not tell.
std::array<double, 2> rangeOf(Executor& executor, const Image& image) {
  if (const auto& declared = image.info().range) {
    return *declared;
  }
  const ValueRange found = finiteRange(executor, image);
  if (found.lowest < 0) {
    return {found.lowest, std::max(found.highest, found.lowest + 1e-30)};
  }
  // Sharpening or resizing overshoots 1 a little, and no picture of 8 bits is as dark as this.
  constexpr double darkest = 16;
  return {0, std::max(found.highest, found.highest <= darkest ? 1.0 : 255.0)};
}

}  // namespace

Pictures::Pictures(Call& call, Index shortestSide) : pixels_(call.inputs().image("image")) {
  Executor& executor = call.executor();
  if (pixels_.info().hasColoursAsVolumes()) {
    pixels_ = volumesAsComponents(executor, pixels_);
  }
  const ImageInfo info = pixels_.info();
  if (std::min(info.size[0], info.size[1]) < shortestSide || std::max(info.size[0], info.size[1]) > longestSide) {
    throw Error(std::format("'image' is {} x {} pixels, but each side must be from {} to {}", info.size[0],
                            info.size[1], shortestSide, longestSide));
  }
  if (info.components > 4) {
    throw Error(
        std::format("'image' has {} components, but must be grey or RGB, with or without alpha", info.components));
  }
  const auto [black, white] = info.type == PixelType::UInt8 ? std::array{0.0, 255.0} : rangeOf(executor, pixels_);
  pixels_ = converted(executor, pixels_, info.type == PixelType::UInt8 ? info.type : PixelType::Float32);
  frames_ = {.pixels = pixels_.read(executor),
             .width = static_cast<int>(info.size[0]),
             .height = static_cast<int>(info.size[1]),
             .components = info.components,
             .count = info.size[2] * info.size[3],
             .gain = static_cast<float>(255 / (white - black)),
             .offset = static_cast<float>(black)};
}

bool Pictures::isLike(const Pictures& other) const {
  const auto layoutOf = [](const Frames& frames) {
    return std::tuple(frames.pixels.type, frames.width, frames.height, frames.components);
  };
  return layoutOf(frames_) == layoutOf(other.frames_);
}

Frames Pictures::part(Index first, Index many) const {
  Frames frames = frames_;
  frames.count = many;
  frames.pixels.data = frames_.pixels.visit([&](const auto* values) -> const void* {
    return values + first * frames.width * frames.height * frames.components;
  });
  return frames;
}

Image greyMap(const Call& call) {
  const Image& map = call.inputs().image("map");
  const auto components = static_cast<std::size_t>(map.info().components);
  if (components == 1) {
    return map;
  }
  // Videos and many pictures hold grey as three equal colours.
  const std::span<const float> values = map.readOnHost<float>();
  const auto slack = static_cast<float>(finiteRange(call.executor(), map).highest / 100);
  Image grey(map.info().map(PixelType::Float32, map.info().volumes()));
  for (std::size_t first = 0; float& level : grey.writeOnHost<float>()) {
    const auto [least, most] = std::ranges::minmax(values.subspan(first, components < 3 ? 1 : 3));
    if (most - least > std::abs(slack)) {
      throw Error("'map' is in colour, but must be grey; give the map itself, not a picture of it");
    }
    level = values[std::exchange(first, first + components)];
  }
  return grey;
}

ImageInfo mapOf(const ImageInfo& pictures) {
  return pictures.map(PixelType::Float32, pictures.hasColoursAsVolumes() ? 1 : pictures.volumes())
      .shownAs(Display::Heat, {{0, 1}});
}

Example examplePictures(const Vector3<Index>& size) {
  CpuExecutor cpu;
  return {.inputs = {
              {"image", share(noiseImage(
                            cpu, {.components = 3, .axes = 3, .size = {7 * size[0], 9 * size[1], size[2], 1}}, 1))}}};
}

}  // namespace voxloom::saliency
