#pragma once

// What the filters that look for images share.

#include "plugins/lensing/filters.h"

namespace voxloom::lensing {

struct Sources {
  Table::Column ids;
  std::vector<Place> places;
  Table::Numbers redshifts;
};

using UseLens = std::function<void(const Tracer&, const std::vector<std::size_t>& indices, const std::vector<Source>&)>;

/// For each set of sources that share their rays: all of them if the halos lie at one redshift, and else those at each
/// of theirs.
void forEachLens(const Call& call, const Sources& all, Planes planes, const UseLens& use);

/// By source.
std::vector<LensedImage> imagesOf(const Call& call, const Sources& all, const RayParams& params);

std::vector<Table::Column> columnsOf(const std::vector<LensedImage>& images, const Sources& sources, const Model& model,
                                     Planes planes);

}  // namespace voxloom::lensing
