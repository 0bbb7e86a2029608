#pragma once

// GeoTIFF. The world of such an image is the map's own, and its coordinate system travels as the file has it.

#include "framework/data/image_info.h"
#include "framework/io/tiff_file.h"

namespace voxloom {

/// Places the image on the map, if the page has an affine placement, and keeps any control points.
void readMap(const TiffFile& file, ImageInfo& info);

[[nodiscard]] bool isOnMap(const ImageInfo& info);

/// For the image's present grid, which may be a part of the file's or a resampling of it.
void writeMap(TiffFile& file, const ImageInfo& info);

}  // namespace voxloom
