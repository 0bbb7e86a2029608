#pragma once

#include <QImage>
#include <memory>

#include "gui/render/shown.h"
#include "gui/render/space.h"

namespace voxloom::gui {

/// Its rows are the camera's right, up and backward directions.
Eigen::Matrix3d worldToCamera(const Navigation& navigation);

/// Draws volumes, surfaces, lines and points with VTK, off screen. Make, use and destroy it on one thread, which need
/// not be the GUI's: software OpenGL takes far too long for that one.
class VolumeRenderer {
 public:
  VolumeRenderer();
  VolumeRenderer(const VolumeRenderer&) = delete;
  VolumeRenderer& operator=(const VolumeRenderer&) = delete;
  ~VolumeRenderer();

  /// Throws if there is no usable OpenGL.
  QImage render(const Stack& stack, const Navigation& navigation, QSize size);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxloom::gui
