#pragma once

// Where images lie on the sky. The world of such an image is arcseconds west and north of a point of its own.

#include "framework/data/image_info.h"

namespace voxloom {

[[nodiscard]] inline bool isCelestial(const ImageInfo& info) { return info.chart != nullptr && info.chart->toSky; }
/// In the frame that tables and lens models use.
[[nodiscard]] inline bool isOnSky(const ImageInfo& info) { return isCelestial(info) && info.chart->otherFrame.empty(); }

/// Why two images of the sky, or two maps, cannot be laid over each other, as in "its frame is ...".
std::optional<std::string> frameMismatch(const ImageInfo& image, const ImageInfo& other);

/// Such as "RA 07:23:18.477, Dec -73:27:17.00".
std::string skyText(SkyPoint point);

/// Whether the worlds of two charts of the sky start at the same point, and so count as one.
bool shareWorld(const Chart& first, const Chart& second);

/// The image's geometry in the other's world and unit of length. Within one frame of the sky it is exact at the image's
/// centre.
Geometry geometryIn(const ImageInfo& image, const ImageInfo& other);

}  // namespace voxloom
