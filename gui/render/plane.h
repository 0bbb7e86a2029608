#pragma once

#include <QPointF>
#include <QSizeF>
#include <string>

#include "gui/render/scene.h"
#include "gui/render/space.h"

namespace voxloom::gui {

/// The voxel of the grid that the crosshair is on.
Point crosshairIn(const ImageInfo& grid, const Navigation& navigation);
/// The index at the middle of the views.
Point centreIn(const ImageInfo& grid, const Navigation& navigation);

/// One slice of a grid on the screen. It is cut along the voxel axes, so nothing is resampled, and turned so that
/// anatomy lies as in radiology: the patient's right on the screen's left.
class Plane {
 public:
  /// A flat image is seen face on whatever the view.
  Plane(const ImageInfo& grid, View view, const Navigation& navigation, QSizeF size);

  [[nodiscard]] const ImageInfo& grid() const { return grid_; }
  [[nodiscard]] QSizeF size() const { return size_; }
  [[nodiscard]] View view() const { return view_; }
  /// The voxel axis that points out of the screen.
  [[nodiscard]] int through() const { return through_; }
  [[nodiscard]] double pixelsPerUnit() const { return pixelsPerUnit_; }

  /// From a pixel of the view, and a number of slices in front of it, to an index of any image.
  [[nodiscard]] Affine screenTo(const ImageInfo& image) const { return between(grid_, image) * screenToGrid_; }
  [[nodiscard]] Point indexAt(QPointF pixel, const ImageInfo& image) const {
    return screenTo(image) * Point(pixel.x(), pixel.y(), 0);
  }
  [[nodiscard]] QPointF pixelOf(const Point& index) const;

  /// Such as "L", or "LA" in an oblique image, for a direction on the screen. Empty unless it is anatomy.
  [[nodiscard]] std::string letters(QPointF direction) const;
  /// Such as "Axial  z = 12"; empty for a flat picture.
  [[nodiscard]] std::string title() const;

  /// The pixels of an image that are in sight, or with `wholeSlice` all that the plane cuts.
  [[nodiscard]] Region regionOf(const ImageInfo& image, bool wholeSlice) const;

 private:
  ImageInfo grid_;
  View view_;
  QSizeF size_;
  int through_ = 2;
  double pixelsPerUnit_ = 1;
  Affine screenToGrid_ = Affine::Identity();
};

inline QPointF flat(const Point& screen) { return {screen.x(), screen.y()}; }

}  // namespace voxloom::gui
