#pragma once

#include <QPainter>

#include "gui/render/plane.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// From a table's indices to the view's pixels; z is the distance from the plane in slices.
Affine tableToScreen(const Plane& plane, const Table& table, const std::optional<ImageInfo>& grid);
bool isInSlice(const Point& screen);

/// The layers that are strokes: points, lines, polygons and vector fields.
void paintOverlays(QPainter& painter, const Plane& plane, std::span<const Shown> layers, Index frame);

}  // namespace voxloom::gui
