#pragma once

#include <QPainter>

#include "gui/render/plane.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// Light text on a dark halo, legible over any image.
void paintText(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text,
               const QColor& colour = QColor(235, 235, 235));

/// The slice's name, the letters on its edges and a scale bar.
void paintBearings(QPainter& painter, const Plane& plane);
void paintCrosshair(QPainter& painter, const Plane& plane, const Navigation& navigation);
/// The top layer's name, remarks on any, and the colour bar of the top one that has a colour map.
void paintLegend(QPainter& painter, QSizeF size, const Stack& stack, Index frame);
/// The three axes, as the 3-D camera sees them.
void paintCompass(QPainter& painter, QSizeF size, const ImageInfo& grid, const Eigen::Matrix3d& worldToCamera);

/// To a few digits, and never "-0".
QString shortNumber(double value, int digits = 4);
/// The index, the place in the world and each layer's values at a voxel of the stack's grid.
Summary describePlace(const Stack& stack, const Point& index, Index frame);

}  // namespace voxloom::gui
