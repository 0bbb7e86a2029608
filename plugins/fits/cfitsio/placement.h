#pragma once

// Between a header's world coordinates and an image's geometry and chart.

#include "framework/data/data.h"
#include "framework/data/image_info.h"
#include "plugins/fits/cfitsio/cards.h"

namespace voxloom::fits {

/// Takes the cards that place the image out of the header, and sets its geometry and chart from them.
void readPlacement(Cards& header, ImageInfo& info, const Warn& warn);

/// For where the image lies now, after any crop or resampling.
Cards placementOf(const ImageInfo& info, const Warn& warn);

}  // namespace voxloom::fits
