#pragma once

// Filters know a pixel without data as NaN. Files often mark it with a number.

#include "framework/data/image.h"

namespace voxloom {

/// With NaN in place of that value. Integers become floats whether or not a pixel has it, so that all tiles of a map
/// are alike.
Image withNoDataAsNan(const Image& image, double marker);

/// With the type and the marker of its `noData`; nothing if they do not hold its values.
std::optional<Image> withNoDataAsStored(const Image& image);

}  // namespace voxloom
