#include "plugins/common/blocks.h"

#include <cmath>

#include "framework/data/image_ops.h"
#include "kernels/image/masks.h"

namespace voxloom::image {
namespace {

/// Along the components, x, y, z and the volumes. An axis of length one has none, and so repeats.
CopyBlock::Axes stridesOf(const ImageInfo& info) {
  CopyBlock::Axes strides{};
  Index stride = 1;
  for (int axis = 0; axis < 5; ++axis) {
    const Index length = axis == 0 ? info.components : info.size[axis - 1];
    strides[axis] = length > 1 ? stride : 0;
    stride *= length;
  }
  return strides;
}

Index bytesTo(const Vector3<Index>& pixel, const Vector3<Index>& corner, const ImageInfo& info) {
  const CopyBlock::Axes strides = stridesOf(info);
  Index values = 0;
  for (int axis = 0; axis < 3; ++axis) {
    values += (pixel[axis] - corner[axis]) * strides[axis + 1];
  }
  return values * static_cast<Index>(sizeOf(info.type));
}

/// The source's first pixel goes to the start of `place`.
template <class Kernel = CopyBlock>
void copyInto(Executor& executor, const Image& source, const CopyBlock::Axes& strides, const Region& place,
              Image& target) {
  const ImageInfo& to = target.info();
  const Region part = place.within(to.region());
  if (std::ranges::min(part.size) > 0) {
    executor.run(Kernel{CopyBlock{
        .input = static_cast<const char*>(source.read(executor).data) + bytesTo(part.start, place.start, source.info()),
        .inputStrides = strides,
        .output = static_cast<char*>(target.write(executor)) + bytesTo(part.start, to.start, to),
        .outputStrides = stridesOf(to),
        .size = {to.components, part.size[0], part.size[1], part.size[2], to.volumes()},
        .type = to.type}});
  }
}

}  // namespace

Image zeros(Executor& executor, const ImageInfo& info) {
  Image image(info);
  executor.zeroBytes(image.write(executor), info.bytes());
  return image;
}

void paste(Executor& executor, const Image& patch, const Vector3<Index>& corner, Image& target) {
  copyInto(executor, patch, stridesOf(patch.info()), {.start = corner, .size = patch.info().region().size}, target);
}

void overlay(Executor& executor, const Image& patch, const Vector3<Index>& corner, Image& target) {
  copyInto<Overlay>(executor, patch, stridesOf(patch.info()), {.start = corner, .size = patch.info().region().size},
                    target);
}

void fill(Executor& executor, const Image& pixel, const Region& region, Image& target) {
  copyInto(executor, pixel, stridesOf(pixel.info()), region, target);
}

Image padded(Executor& executor, const Image& image, const Region& region) {
  if (image.info().region().covers(region)) {
    return cropped(executor, image, region);
  }
  Image result = zeros(executor, image.info().withRegion(region));
  if (image.info().noData) {
    Image gap(ImageInfo{.size = {1, 1, 1, 1}});
    gap.writeOnHost<float>().front() = NAN;
    fill(executor, converted(executor, gap, image.info().type), region, result);
  }
  paste(executor, image, image.info().start, result);
  return result;
}

void sample(Executor& executor, const Image& image, const Vector3<Index>& step, Image& target) {
  CopyBlock::Axes strides = stridesOf(image.info());
  for (int axis = 0; axis < 3; ++axis) {
    strides[axis + 1] *= step[axis];
  }
  copyInto(executor, image, strides, target.info().region(), target);
}

}  // namespace voxloom::image
