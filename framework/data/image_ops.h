#pragma once

// Changes of type and layout, for the edges of filters. Each returns its input, not a copy, if nothing changes.

#include "framework/data/image.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {

/// Integers are rounded and saturate.
Image converted(Executor& executor, const Image& image, PixelType type);

/// Always in new memory.
Image copied(Executor& executor, const Image& image);

/// For pixels that others have put on a GPU, perhaps at any address.
Image aligned(Executor& gpu, const Image& image);

/// uint8, and not zero where the image is above zero.
Image asMask(Executor& executor, const Image& image);

/// The region must lie inside the image.
Image cropped(Executor& executor, const Image& image, const Region& region);

/// Copies a part into its place in the whole, which has the same type, components and volumes.
void place(Executor& executor, const Image& part, Image& whole);

/// With its axes in the order and direction of the reference's, if they are parallel to those.
Image reorderedLike(Executor& executor, const Image& image, const ImageInfo& reference);

/// Throws, naming the two, unless they share a grid after that. It reads no pixels.
void requireSameVoxels(const ImageInfo& image, std::string_view name, const ImageInfo& reference,
                       std::string_view referenceName);

/// Some of an image's volumes, which share its pixels on the host.
Image volumesOf(const Image& image, Index first, Index count);

/// Moves the fourth axis into the components; what were components vary fastest among them.
Image volumesAsComponents(Executor& executor, const Image& image);

/// Moves the components to the fourth axis, where they vary slowest.
Image componentsAsVolumes(Executor& executor, const Image& image);

ValueRange finiteRange(Executor& executor, const Image& image);

/// Float values, uniform in (0, 1).
Image noiseImage(Executor& executor, const ImageInfo& info, std::uint64_t seed);

}  // namespace voxloom
