#pragma once

// Filters know a pixel without data as NaN. Files often mark it with a number.

#include "framework/data/image.h"

namespace voxloom {

/// With NaN in place of that value. Integers then become floats that hold them exactly.
Image withNoDataAsNan(const Image& image, double marker);

/// An image that came from such a file gets its marker and type back, if they still hold its values. Else the marker of
/// a float image that descends from one is NaN.
std::pair<Image, std::optional<double>> withNoDataAsStored(const Image& image);

}  // namespace voxloom
