#include "framework/io/losses.h"

#include <format>

#include "framework/data/sky.h"
#include "framework/data/text.h"
#include "framework/io/tiff_map.h"

namespace voxloom {

void warnOfLosses(const ImageInfo& info, std::string_view format, const KeptGeometry& kept, const Warn& warn) {
  if (isCelestial(info)) {
    warn(std::format("{} keeps no coordinates on the sky; .fits does", format));
    return;
  }
  if (isOnMap(info)) {
    warn(std::format("{} keeps no map projection or control points; .tif does", format));
    return;
  }
  const Geometry plain;
  const Geometry& geometry = info.geometry;
  std::vector<std::string> lost;
  // A format that never has a place for them takes a crop of a picture in silence. A picture stays one in any format.
  const bool isPlaced = (geometry.located && info.axes > 2) ||
                        ((kept.spacing || geometry.located) && geometry.worldOf(info.start) != plain.origin);
  for (const auto& [name, isLost] :
       {std::pair{"spacing", !kept.spacing && (isPlaced || geometry.spacing != plain.spacing)},
        {"unit", !kept.unit && !geometry.unit.empty() && geometry.unit != "mm"},
        {"origin", !kept.origin && isPlaced},
        {"orientation", !kept.orientation && geometry.direction != plain.direction}}) {
    if (isLost) {
      lost.emplace_back(name);
    }
  }
  if (!lost.empty()) {
    warn(std::format("{} keeps no {}; .nrrd does", format, join(lost, " or ")));
  }
}

}  // namespace voxloom
