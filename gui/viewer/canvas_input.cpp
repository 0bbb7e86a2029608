#include <QMouseEvent>
#include <ranges>

#include "framework/data/text.h"
#include "gui/render/annotations.h"
#include "gui/viewer/canvas.h"

namespace voxloom::gui {
namespace {

Vector3<double> worldWithin(const ImageInfo& grid, const Point& index) {
  const Eigen::AlignedBox3d bounds = boundsOf(grid);
  const Point inside = index.array().max(bounds.min().array() + 1e-3).min(bounds.max().array() - 1e-3);
  return arrayOf(indexToWorld(grid) * inside);
}

}  // namespace

const Pane* Canvas::current() const {
  return panes_.empty() ? nullptr : &panes_[current_ < std::ssize(panes_) ? current_ : 0];
}

void Canvas::pointAt(QPoint position) {
  const auto found = std::ranges::find_if(panes_, [&](const Pane& pane) { return pane.rect.contains(position); });
  current_ = found == panes_.end() ? current_ : static_cast<int>(found - panes_.begin());
}

void Canvas::moveCrosshair(const Pane& pane, const Point& index) {
  session_.navigate([&](Navigation& navigation) {
    navigation.crosshair =
        worldWithin(pane.stack.grid, rounded(index).cwiseMax(0).cwiseMin(Point(extentOf(pane.stack.grid).array() - 1)));
  });
}

void Canvas::stepSlice(int steps) {
  if (const Pane* pane = current(); pane != nullptr && pane->view != View::ThreeD) {
    const Navigation& navigation = session_.navigation();
    moveCrosshair(*pane,
                  crosshairIn(pane->stack.grid, navigation) + steps * Point::Unit(pane->plane(navigation).through()));
  }
}

void Canvas::zoomBy(double factor, std::optional<QPointF> about) {
  const Pane* pane = current();
  if (pane == nullptr) {
    return;
  }
  session_.navigate([&](Navigation& navigation) {
    if (pane->view == View::ThreeD) {
      navigation.zoom3d = std::clamp(navigation.zoom3d * factor, zoomLimits[0], zoomLimits[1]);
      return;
    }
    const ImageInfo& grid = pane->stack.grid;
    const QPointF pixel = about.value_or(QRectF(pane->rect).center()) - pane->rect.topLeft();
    const Point before = pane->plane(navigation).indexAt(pixel, grid);
    const double closest = std::max(1.0, extentOf(grid).maxCoeff() / 4);
    navigation.zoom = std::clamp(navigation.zoom * factor, zoomLimits[0], std::min(closest, zoomLimits[1]));
    navigation.centre =
        worldWithin(grid, centreIn(grid, navigation) + before - pane->plane(navigation).indexAt(pixel, grid));
  });
}

void Canvas::centreOnCrosshair() {
  session_.navigate([](Navigation& navigation) { navigation.centre = navigation.crosshair; });
}

void Canvas::resetView() {
  session_.navigate([](Navigation& navigation) {
    navigation.centre.reset();
    navigation.zoom = navigation.zoom3d = 1;
    navigation.orbit = Navigation().orbit;
  });
}

void Canvas::finishDrawing() {
  if (pen_ != nullptr) {
    pen_->finish();
  }
}

void Canvas::adjustContrast(QPointF shift) {
  const auto adjustable = [](const Shown& shown) { return shown.hasColourMap() || shown.display() == Display::Colour; };
  const std::vector<Shown>& layers = current()->stack.layers;
  const auto top = std::ranges::find_if(layers | std::views::reverse, adjustable);
  const Shown* shown = session_.activeShown();
  if (shown == nullptr || !shown->layer.visible || !adjustable(*shown)) {
    shown = top == layers.rend() ? nullptr : &*top;
  }
  if (shown != nullptr) {
    const auto [lowest, highest] = shown->window(session_.navigation().frame);
    const double level = (lowest + highest) / 2 + (highest - lowest) * shift.y() / 300;
    const double half = (highest - lowest) / 2 * std::exp(shift.x() / 200);
    session_.restyle(
        shown->layer.source,
        [&](Layer& layer) {
          layer.contrast = Contrast::Manual;
          layer.window = {level - half, level + half};
        },
        "window");
  }
}

Canvas::Gesture Canvas::gestureFor(const QMouseEvent& event, const Pane& pane) const {
  const bool draws = session_.tool() == Session::Tool::Draw && pen_ != nullptr && pane.view != View::ThreeD;
  if (event.button() == Qt::RightButton) {
    return draws ? Gesture::Draw : Gesture::Zoom;
  }
  if (pane.view == View::ThreeD) {
    return Gesture::Orbit;
  }
  if (event.button() == Qt::MiddleButton || event.modifiers() == Qt::ControlModifier) {
    return Gesture::Pan;
  }
  if (session_.tool() == Session::Tool::Contrast) {
    return Gesture::Contrast;
  }
  return draws ? Gesture::Draw : Gesture::Crosshair;
}

void Canvas::carryOn(Gesture gesture, const Pane& pane, QPointF position) {
  const QPointF shift = position - std::exchange(last_, position);
  const QPointF pixel = position - pane.rect.topLeft();
  const ImageInfo& grid = pane.stack.grid;
  if (gesture == Gesture::Orbit) {
    session_.navigate([&](Navigation& navigation) {
      navigation.orbit = {std::remainder(navigation.orbit[0] - shift.x() / 2, 360),
                          std::clamp(navigation.orbit[1] + shift.y() / 2, -90.0, 90.0)};
    });
  } else if (gesture == Gesture::Zoom) {
    zoomBy(std::exp(-shift.y() / 150), pressed_);
  } else if (gesture == Gesture::Contrast) {
    adjustContrast(shift);
  } else if (gesture == Gesture::None || pane.view == View::ThreeD) {
    return;
  } else if (const Plane plane = pane.plane(session_.navigation()); gesture == Gesture::Crosshair) {
    moveCrosshair(pane, plane.indexAt(pixel, grid));
  } else if (gesture == Gesture::Pan) {
    session_.navigate([&](Navigation& navigation) {
      navigation.centre =
          worldWithin(grid, centreIn(grid, navigation) + plane.indexAt({}, grid) - plane.indexAt(shift, grid));
    });
  } else if (pen_ != nullptr) {
    pen_->drag(plane, pixel);
  }
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  pointAt(event->pos());
  if (current() == nullptr) {
    return;
  }
  const Pane pane = *current();  // a copy: what follows may lay the panes out anew
  pressed_ = last_ = event->position();
  gesture_ = gestureFor(*event, pane);
  if (gesture_ == Gesture::Draw) {
    pen_->press(pane.plane(session_.navigation()), pressed_ - pane.rect.topLeft(), event->button());
  } else if (gesture_ == Gesture::Crosshair) {
    carryOn(gesture_, pane, pressed_);
  }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (gesture_ == Gesture::None) {
    pointAt(event->pos());
  }
  if (current() == nullptr) {
    return;
  }
  const Pane pane = *current();
  const bool follows = gesture_ == Gesture::None && event->modifiers() == Qt::ShiftModifier;
  carryOn(follows ? Gesture::Crosshair : gesture_, pane, event->position());
  pointer_ = event->position();
  describe();
}

void Canvas::describe() {
  QString text;
  if (pointer_ && current() != nullptr && current()->view != View::ThreeD) {
    const Pane& pane = *current();
    const Point index = pane.plane(session_.navigation()).indexAt(*pointer_ - pane.rect.topLeft(), pane.stack.grid);
    if (voxelAt(pane.stack.grid, index) >= 0) {
      text = qt(join(describePlace(pane.stack, index, session_.navigation().frame), "     ",
                     [](const auto& line) { return line.first + " " + line.second; }));
    }
  }
  const bool draws = session_.tool() == Session::Tool::Draw;
  const QString help = pen_ == nullptr ? tr("The selected node has nothing to draw.") : pen_->instructions();
  emit described(draws ? help + "     " + text : text);
}

void Canvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
  gesture_ = Gesture::None;
  session_.document().endGesture();
  update();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const Pane* pane = current();
  if (pane == nullptr || event->button() != Qt::LeftButton) {
    return;
  }
  if (gestureFor(*event, *pane) == Gesture::Draw) {
    pen_->finish();
  } else if (pane->stack.grid.size[2] > 1) {
    session_.navigate([&](Navigation& navigation) {
      const bool maximises = navigation.view > View::ThreeD;
      beforeMaximising_ = maximises ? navigation.view : beforeMaximising_;
      navigation.view = maximises ? pane->view : beforeMaximising_;
    });
  }
}

void Canvas::wheelEvent(QWheelEvent* event) {
  constexpr int notch = QWheelEvent::DefaultDeltasPerStep;
  pointAt(event->position().toPoint());
  const Pane* pane = current();
  if (pane == nullptr) {
    return;
  }
  if (event->modifiers() == Qt::ControlModifier || pane->view == View::ThreeD || pane->stack.grid.size[2] == 1) {
    zoomBy(std::pow(1.25, 1.0 * event->angleDelta().y() / notch), event->position());
  } else {
    wheelRest_ += event->angleDelta().y();
    stepSlice(wheelRest_ / notch);
    wheelRest_ %= notch;
    pointer_ = event->position();
    describe();
  }
}

}  // namespace voxloom::gui
