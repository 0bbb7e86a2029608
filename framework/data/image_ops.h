#pragma once

// Changes of type and layout, for the edges of filters. Each returns its input, not a copy, if nothing changes.

#include "framework/data/image.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {

/// Integers are rounded and saturate.
Image converted(Executor& executor, const Image& image, PixelType type);

/// uint8, and not zero where the image is above zero.
Image asMask(Executor& executor, const Image& image);

/// The region must lie inside the image.
Image cropped(Executor& executor, const Image& image, const Region& region);

/// Moves the fourth axis into the components; what were components vary fastest among them.
Image volumesAsComponents(Executor& executor, const Image& image);

/// Moves the components to the fourth axis, where they vary slowest.
Image componentsAsVolumes(Executor& executor, const Image& image);

ValueRange finiteRange(Executor& executor, const Image& image);

/// Float values, uniform in (0, 1).
Image noiseImage(Executor& executor, const ImageInfo& info, std::uint64_t seed);

}  // namespace voxloom
