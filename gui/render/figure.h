#pragma once

// From layers to a finished picture. The viewer, exported figures and `voxloom render` all draw through here.

#include <QPainter>

#include "gui/render/plane.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// One view among those that share the viewer.
struct Pane {
  QRect rect;
  /// A slice, or ThreeD.
  View view = View::Axial;
  Stack stack;
  bool hasLegend = false;

  [[nodiscard]] Plane plane(const Navigation& navigation) const { return {stack.grid, view, navigation, rect.size()}; }
};

/// The visible layers without the top one, and with it. Lines hide nothing, so the second lacks others of their kind.
std::array<std::vector<Shown>, 2> comparedLayers(std::vector<Shown> layers);

/// To blink, give it each of the compared layers in turn.
std::vector<Pane> panesOf(const std::vector<Shown>& layers, const Navigation& navigation, QSize size);

/// The images and overlays of a slice.
QImage drawSlice(const Pane& pane, const Navigation& navigation, double ratio);
/// What is written over a pane's contents, in the pane's own coordinates.
void annotate(QPainter& painter, const Pane& pane, const Navigation& navigation);

/// Throws if there is nothing to draw, or a 3-D view and no OpenGL. Text and lines grow with the ratio.
QImage drawFigure(const std::vector<Shown>& layers, const Navigation& navigation, QSize size, double ratio = 1);
void savePng(const QImage& figure, const std::filesystem::path& file, bool overwrite);

/// The middle slice. Null for data that cannot be drawn.
QImage thumbnailOf(const DataPtr& data, int side);

}  // namespace voxloom::gui
