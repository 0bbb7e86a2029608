#include "gui/render/volume_renderer.h"

#include <vtkCamera.h>
#include <vtkLogger.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>

#include <QtMath>
#include <ranges>

#include "gui/render/solids.h"
#include "kernels/core/error.h"

namespace voxloom::gui {
namespace {

void aim(vtkRenderer& renderer, const ImageInfo& grid, const Navigation& navigation, QSize size) {
  const Eigen::Matrix3d axes = worldToCamera(navigation);
  const double diameter = (indexToWorld(grid).linear() * extentOf(grid)).norm();
  vtkCamera& camera = *renderer.GetActiveCamera();
  camera.ParallelProjectionOn();
  camera.SetFocalPoint(0, 0, 0);
  camera.SetPosition(Point(2 * diameter * axes.row(2)).data());
  camera.SetViewUp(Point(axes.row(1)).data());
  camera.SetParallelScale(0.42 * diameter / navigation.zoom3d * std::max(1.0, 1.0 * size.height() / size.width()));
  renderer.ResetCameraClippingRange();
}

}  // namespace

Eigen::Matrix3d worldToCamera(const Navigation& navigation) {
  Eigen::Matrix3d fromTheFront;
  fromTheFront << Point::UnitX(), Point::UnitZ(), -Point::UnitY();
  return (Eigen::AngleAxisd(qDegreesToRadians(navigation.orbit[0]), Point::UnitZ()) *
          Eigen::AngleAxisd(qDegreesToRadians(-navigation.orbit[1]), Point::UnitX()) * fromTheFront)
      .transpose();
}

struct VolumeRenderer::State {
  struct Prop {
    /// Without what restyle applies.
    Shown shown;
    Index frame = 0;
    vtkSmartPointer<vtkProp3D> prop;
  };

  State() {
    window->OffScreenRenderingOn();
    window->SetMultiSamples(0);
    window->AddRenderer(renderer);
    window->Initialize();  // SupportsOpenGL() says yes even with no context, and Render() would then crash
  }

  vtkNew<vtkRenderWindow> window;
  vtkNew<vtkRenderer> renderer;

  ImageInfo grid;
  std::vector<Prop> props;
};

VolumeRenderer::VolumeRenderer() = default;
VolumeRenderer::~VolumeRenderer() = default;

QImage VolumeRenderer::render(const Stack& stack, const Navigation& navigation, QSize size) {
  using Prop = State::Prop;
  if (state_ == nullptr) {
    vtkObject::GlobalWarningDisplayOff();  // it warns of each kind of OpenGL that it tries
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    state_ = std::make_unique<State>();
  }
  if (!state_->window->GetInitialized()) {
    throw Error("the 3-D view needs OpenGL 3.2, and none was found. Install Mesa or the graphics card's driver");
  }
  const std::vector<Prop> old = std::exchange(state_->props, {});
  const bool sameGrid = !gridMismatch(std::exchange(state_->grid, stack.grid), stack.grid);
  const bool hasSurface = std::ranges::count(stack.layers, Solid::Surface, &Shown::solid) > 0;
  bool hasVolume = false;
  for (const Shown& shown : stack.layers | std::views::reverse) {
    // Overlapping volumes are not drawn in depth order, so only the top one is.
    const Solid solid = shown.solid();
    if (solid == Solid::Hidden || (solid == Solid::Volume && std::exchange(hasVolume, true))) {
      continue;
    }
    Prop wanted{.shown = shown, .frame = std::min(navigation.frame, shown.frames() - 1)};
    wanted.shown.layer.opacity.reset();
    wanted.shown.layer.transfer.clear();
    const auto kept = std::ranges::find_if(
        old, [&](const Prop& each) { return sameGrid && each.shown == wanted.shown && each.frame == wanted.frame; });
    wanted.prop = kept == old.end() ? propOf(shown, stack.grid, navigation.frame) : kept->prop;
    Shown styled = shown;
    if (solid == Solid::Volume && hasSurface) {
      styled.layer.opacity = shown.layer.opacity.value_or(0.1);  // or it would hide what lies inside it
    }
    restyle(*wanted.prop, styled, stack.grid);
    state_->renderer->AddViewProp(wanted.prop);
    state_->props.push_back(wanted);
  }
  for (const Prop& each : old) {
    if (std::ranges::count(state_->props, each.prop, &Prop::prop) == 0) {
      state_->renderer->RemoveViewProp(each.prop);
    }
  }
  size = size.expandedTo({1, 1});
  aim(*state_->renderer, stack.grid, navigation, size);
  state_->window->SetSize(size.width(), size.height());
  state_->window->Render();
  const std::unique_ptr<unsigned char[]> pixels(  // NOLINT(modernize-avoid-c-arrays): VTK allocates it so
      state_->window->GetPixelData(0, 0, size.width() - 1, size.height() - 1, 1));
  return QImage(pixels.get(), size.width(), size.height(), qsizetype{3} * size.width(), QImage::Format_RGB888)
      .convertedTo(QImage::Format_RGB32)
      .flipped();
}

}  // namespace voxloom::gui
