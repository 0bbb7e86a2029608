#pragma once

// Between rings of pixel corners and the tables that users see.

#include "framework/data/image_info.h"
#include "framework/data/table.h"
#include "kernels/contours/geometry.h"

namespace voxloom::contours {

using Rings = std::vector<Ring>;

std::vector<Edge> edgesOf(const Rings& rings);
Rings shifted(Rings rings, Point by);
Region boundsOf(const Rings& rings);
Ring ovalIn(Edge box);
/// Positive for a ring that encloses, and negative for a hole.
Index twiceAreaOf(const Ring& ring);
bool encloses(const Ring& ring, Point point);

/// The polygons of a table, on the image's corners. Their direction, their first points and repeated points make no
/// difference. Throws if one crosses itself or another.
Rings ringsIn(const Table& table, const ImageInfo& image);

struct Outline {
  Rings rings;
  Index object = 1;
  Index slice = 0;
};

/// With the columns object, ring, x and y, in a volume z, and the same in the world.
Table tableOf(const std::vector<Outline>& outlines, const ImageInfo& image);

}  // namespace voxloom::contours
