#include "framework/filter/tiles.h"

#include <algorithm>
#include <utility>

#include "kernels/core/portable.h"

namespace voxloom {

Index Cutting::voxelsNeeded(const Vector3<Index>& size) const {
  Index voxels = 1;
  for (int axis = 0; axis < 3; ++axis) {
    voxels *= std::min(size[axis] + 2 * halo[axis], image[axis]);
  }
  return voxels;
}

std::vector<Region> Cutting::tilesOf(const Region& region, Index mostVoxels) const {
  Vector3<Index> size = region.size;
  while (voxelsNeeded(size) > mostVoxels) {
    // A halving must gain a fifth. A faster axis must do better still, since its tiles are slower to copy.
    Vector3<Index> best = size;
    double toBeat = 0.8 * static_cast<double>(voxelsNeeded(size));
    for (int axis = 2; axis >= firstAxis; --axis) {
      Vector3<Index> half = size;
      half[axis] = divideUp(size[axis], Index{2});
      if (const auto needed = static_cast<double>(voxelsNeeded(half)); needed < toBeat) {
        best = half;
        toBeat = 0.9 * needed;
      }
    }
    if (std::exchange(size, best) == best) {
      break;
    }
  }
  std::vector<Region> tiles;
  for (Index z = 0; z < region.size[2]; z += size[2]) {
    for (Index y = 0; y < region.size[1]; y += size[1]) {
      for (Index x = 0; x < region.size[0]; x += size[0]) {
        tiles.push_back(Region{.start = {x, y, z}, .size = size}.moved({}, region).within(region));
      }
    }
  }
  return tiles;
}

std::optional<std::string> TileWarnings::firstOfKind(const std::string& message) {
  constexpr std::string_view prefix = "in a part of the image, ";
  std::string kind = message;
  std::erase_if(kind, [](char letter) { return std::string_view("0123456789.e+-").find(letter) != std::string::npos; });
  if (!kinds_.insert(kind).second) {
    return std::nullopt;
  }
  return message.starts_with(prefix) ? message : std::string(prefix) + message;
}

void TileWarnings::noteIdle(const std::string& why) {
  ++idle_;
  whyIdle_ = why;
}

void TileWarnings::tellIfAllIdle(Index tiles, Observer& observer) const {
  if (idle_ >= tiles) {
    observer.onIdle(whyIdle_);
  }
}

}  // namespace voxloom
