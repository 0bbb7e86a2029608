#pragma once

#include "framework/data/image.h"

namespace voxloom {

/// TIFF's and EXIF's orientations 1 to 4 start at the top left, top right, bottom right and bottom left; 5 to 8 store
/// columns as rows.
Image upright(const Image& image, int orientation);

/// 1 if the JPEG file states none.
int exifOrientationOf(const std::filesystem::path& path);

}  // namespace voxloom
