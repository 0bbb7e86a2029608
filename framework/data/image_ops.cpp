#include "framework/data/image_ops.h"

#include <format>

#include "kernels/core/error.h"
#include "kernels/core/foreign.h"

namespace voxloom {
namespace {

/// Of values in a row, and of rows, slices and volumes.
CopyBlock::Axes stridesOf(const ImageInfo& info) {
  const Index row = info.components * info.size[0];
  return {1, row, row * info.size[1], row * info.size[1] * info.size[2], 0};
}

Index valuesBefore(const Vector3<Index>& pixel, const ImageInfo& info) {
  const CopyBlock::Axes strides = stridesOf(info);
  return (pixel[0] - info.start[0]) * info.components + (pixel[1] - info.start[1]) * strides[1] +
         (pixel[2] - info.start[2]) * strides[2];
}

}  // namespace

Image converted(Executor& executor, const Image& image, PixelType type) {
  if (image.info().type == type) {
    return image;
  }
  Image result(image.info().withType(type));
  executor.run(ConvertPixels{.input = image.read(executor),
                             .output = result.write(executor),
                             .outputType = type,
                             .count = image.info().values()});
  return result;
}

Image copied(Executor& executor, const Image& image) {
  Image copy(image.info());
  executor.copyBytes(copy.write(executor), image.read(executor).data, image.info().bytes());
  return copy;
}

Image aligned(Executor& gpu, const Image& image) {
  return isAlignedForGpu(image.read(gpu).data) ? image : copied(gpu, image);
}

Image asMask(Executor& executor, const Image& image) {
  if (image.info().type == PixelType::UInt8) {
    return image;
  }
  Image result(image.info().withType(PixelType::UInt8));
  executor.run(MarkPositive{
      .input = image.read(executor), .output = result.write<std::uint8_t>(executor), .count = image.info().values()});
  return result;
}

Image cropped(Executor& executor, const Image& image, const Region& region) {
  const ImageInfo& from = image.info();
  if (region == from.region()) {
    return image;
  }
  if (!from.region().covers(region)) {
    throw Error("a region reaches outside the image's pixels");
  }
  const CopyBlock::Axes strides = stridesOf(from);
  const Index offset = valuesBefore(region.start, from);
  Image result(from.withRegion(region));
  executor.run(
      CopyBlock{.input = image.read(executor).visit([&](const auto* values) -> const void* { return values + offset; }),
                .inputStrides = strides,
                .output = result.write(executor),
                .outputStrides = stridesOf(result.info()),
                .size = {region.size[0] * from.components, region.size[1], region.size[2], from.volumes(), 1},
                .type = from.type});
  return result;
}

void place(Executor& executor, const Image& part, Image& whole) {
  const ImageInfo& from = part.info();
  const ImageInfo& to = whole.info();
  if (!to.region().covers(from.region()) || from.type != to.type || from.components != to.components ||
      from.volumes() != to.volumes()) {
    throw Error("a part does not fit into its image");
  }
  executor.run(CopyBlock{
      .input = part.read(executor).data,
      .inputStrides = stridesOf(from),
      .output = static_cast<std::byte*>(whole.write(executor)) + valuesBefore(from.start, to) * sizeOf(to.type),
      .outputStrides = stridesOf(to),
      .size = {from.size[0] * from.components, from.size[1], from.size[2], from.volumes(), 1},
      .type = from.type});
}

Image reorderedLike(Executor& executor, const Image& image, const ImageInfo& reference) {
  const ImageInfo& from = image.info();
  const AxisOrder order = AxisOrder::between(from, reference);
  if (order == AxisOrder()) {
    return image;
  }
  const auto pixelStridesOf = [](const ImageInfo& info) {
    const CopyBlock::Axes strides = stridesOf(info);
    return CopyBlock::Axes{info.components, strides[1], strides[2], strides[3], 1};
  };
  Image result(order.appliedTo(from));
  const auto& [width, height, depth, volumes] = result.info().size;
  CopyBlock block{.inputStrides = pixelStridesOf(from),
                  .output = result.write(executor),
                  .outputStrides = pixelStridesOf(result.info()),
                  .size = {width, height, depth, volumes, from.components},
                  .type = from.type};
  Index corner = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Index stride = pixelStridesOf(from)[order.source[axis]];
    corner += order.isReversed[axis] ? stride * (block.size[axis] - 1) : 0;
    block.inputStrides[axis] = order.isReversed[axis] ? -stride : stride;
  }
  block.input = image.read(executor).visit([&](const auto* values) -> const void* { return values + corner; });
  executor.run(block);
  return result;
}

void requireSameVoxels(const ImageInfo& image, std::string_view name, const ImageInfo& reference,
                       std::string_view referenceName) {
  const ImageInfo reordered = AxisOrder::between(image, reference).appliedTo(image);
  if (const std::optional<std::string> mismatch = gridMismatch(reordered, reference)) {
    const bool isOfItsSize = image.region().size == reference.region().size;
    throw Error(std::format("'{}' is not on the grid of '{}': {}. Resample it onto that grid{}", name, referenceName,
                            *mismatch,
                            isOfItsSize ? " or, if only its header is wrong, give it that grid's geometry" : ""));
  }
}

Image volumesOf(const Image& image, Index first, Index count) {
  ImageInfo info = image.info();
  info.size[3] = count;
  info.axes = count > 1 ? 4 : std::min(info.axes, 3);
  const auto owner = std::make_shared<Image>(image.onHostOnly());
  auto* pixels = static_cast<std::byte*>(owner->writeOnHost());
  return {info, std::shared_ptr<void>(owner, pixels + first * info.voxels() * info.pixelBytes())};
}

Image volumesAsComponents(Executor& executor, const Image& image) {
  const ImageInfo& from = image.info();
  if (from.volumes() == 1) {
    return image;
  }
  ImageInfo to = from;
  to.components *= static_cast<int>(from.volumes());
  to.size[3] = 1;
  to.axes = 3;
  Image result(to);
  executor.run(CopyBlock{.input = image.read(executor).data,
                         .inputStrides = {from.voxels() * from.components, 1, from.components, 0, 0},
                         .output = result.write(executor),
                         .outputStrides = {from.components, 1, to.components, 0, 0},
                         .size = {from.volumes(), from.components, from.voxels(), 1, 1},
                         .type = from.type});
  return result;
}

Image componentsAsVolumes(Executor& executor, const Image& image) {
  const ImageInfo& from = image.info();
  if (from.components == 1) {
    return image;
  }
  ImageInfo to = from;
  to.size[3] *= from.components;
  to.components = 1;
  to.axes = 4;
  const Index pixels = from.voxels() * from.volumes();
  Image result(to);
  executor.run(CopyBlock{.input = image.read(executor).data,
                         .inputStrides = {from.components, 1, 0, 0, 0},
                         .output = result.write(executor),
                         .outputStrides = {1, pixels, 0, 0, 0},
                         .size = {pixels, from.components, 1, 1, 1},
                         .type = from.type});
  return result;
}

ValueRange finiteRange(Executor& executor, const Image& image) {
  return executor.run(FindFiniteRange{.input = image.read(executor), .count = image.info().values()});
}

Image noiseImage(Executor& executor, const ImageInfo& info, std::uint64_t seed) {
  Image image(info.withType(PixelType::Float32));
  executor.run(FillUniform{.output = image.write<float>(executor), .count = info.values(), .seed = seed});
  return image;
}

}  // namespace voxloom
