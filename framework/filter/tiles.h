#pragma once

#include <set>

#include "framework/data/image_info.h"
#include "framework/data/observer.h"

namespace voxloom {

/// How to cut an image for work that reads a halo around each tile.
struct Cutting {
  Vector3<Index> image;
  Vector3<Index> halo{};
  /// 1 keeps rows whole.
  int firstAxis = 0;

  /// Those of a tile of this size and its halo.
  [[nodiscard]] Index voxelsNeeded(const Vector3<Index>& size) const;

  /// Tiles that cover the region, x first. They need at most so many voxels each, unless the halo is so wide that
  /// smaller ones would need hardly fewer.
  [[nodiscard]] std::vector<Region> tilesOf(const Region& region, Index mostVoxels) const;
};

/// Each tile may give the same warning, with its own figures.
class TileWarnings {
 public:
  /// What to tell the user, if it is the first of its kind.
  std::optional<std::string> firstOfKind(const std::string& message);

  void noteIdle(const std::string& why);
  /// Passes that on if so many tiles were all idle.
  void tellIfAllIdle(Index tiles, Observer& observer) const;

 private:
  std::set<std::string> kinds_;
  Index idle_ = 0;
  std::string whyIdle_;
};

}  // namespace voxloom
