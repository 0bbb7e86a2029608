#pragma once

#include "framework/data/parts.h"

namespace voxloom {

/// ITK's reader drops tiles and odd samples, and neither it nor its writer knows ImageJ's, OME's or GeoTIFF's tags.
FileFormat tiffFormat();

void writeTiff(const Data& data, const std::filesystem::path& path, const Warn& warn);
PartWriter createTiffParts(const ImageInfo& whole, const std::filesystem::path& path, const Warn& warn);

}  // namespace voxloom
