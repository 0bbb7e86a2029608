#pragma once

#include <QImage>

#include "gui/render/plane.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// The image layers' pixels in a plane, at `ratio` device pixels to one of the view's. The work goes with the view's
/// size, not the images'.
QImage rasterise(const Plane& plane, std::span<const Shown> layers, Index frame, double ratio);

}  // namespace voxloom::gui
