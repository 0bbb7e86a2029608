#pragma once

#include "framework/data/image.h"

namespace voxloom {

/// What a format keeps of an image's geometry.
struct KeptGeometry {
  bool spacing = true;
  bool unit = true;
  bool origin = true;
  bool orientation = true;
};

inline constexpr KeptGeometry noGeometry{.spacing = false, .unit = false, .origin = false, .orientation = false};

/// Names what this image has and the format will lose. It keeps no coordinate system of the sky or of a map.
void warnOfLosses(const ImageInfo& info, std::string_view format, const KeptGeometry& kept, const Warn& warn);

}  // namespace voxloom
