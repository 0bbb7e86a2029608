#pragma once

#include "framework/data/image.h"

namespace voxloom {

/// Stretches the declared range over 0 to 255, or else the image's own, which `warn` is told. Labels and masks are
/// only converted, and must fit.
Image asEightBit(const Image& image, const Warn& warn);

/// A small 2-D, 8-bit picture of any image: its middle slice, in colour where its display hint calls for it.
Image previewOf(const Image& image);

}  // namespace voxloom
