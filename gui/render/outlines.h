#pragma once

#include "framework/data/table.h"
#include "gui/render/space.h"

namespace voxloom::gui {

/// Neighbouring rows of a table that make one line or ring, or all its points.
struct Outline {
  /// As pixel indices, whatever the table's convention.
  std::vector<Point> points;
  /// The row of each. Rows without finite coordinates have no point.
  std::vector<std::size_t> rows;
};

/// What to add to an index to get a table's coordinates.
Point cornerShift(Table::Shape shape);
/// Without z, a table's shapes lie in every slice.
bool hasDepth(const Table& table);

/// Empty unless the table has a shape and the columns for it. Of lines with more points than a view can draw in time,
/// it gives an even share.
std::vector<Outline> outlinesOf(const Table& table);

/// For lines that belong to no image: a grid without pixels, whose indices are the world's coordinates.
std::optional<ImageInfo> worldGridOf(const Table& table);

bool hasSkyPlaces(const Table& table);
/// The same from the columns ra and dec, in the grid's pixels. Nothing unless table and grid are both on the sky.
std::optional<std::vector<Outline>> outlinesOnSky(const Table& table, const ImageInfo& grid);

}  // namespace voxloom::gui
