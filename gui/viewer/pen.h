#pragma once

#include <QPainter>
#include <memory>

#include "gui/model/session.h"
#include "gui/render/plane.h"

namespace voxloom::gui {

/// Draws and edits what the selected node lets a user draw. Each change is an edit of the node, so results follow.
class Pen {
 public:
  /// How near a handle the pointer must be, in pixels.
  static constexpr double reach = 7;

  Pen() = default;
  Pen(const Pen&) = delete;
  Pen& operator=(const Pen&) = delete;
  virtual ~Pen() = default;

  virtual void press(const Plane& plane, QPointF pixel, Qt::MouseButton button) = 0;
  virtual void drag(const Plane& plane, QPointF pixel) = 0;
  /// Ends the line or ring that is being drawn.
  virtual void finish() {}
  virtual void paint(QPainter& painter, const Plane& plane, bool inHand) const = 0;
  [[nodiscard]] virtual QString instructions() const = 0;
};

std::unique_ptr<Pen> boxPen(Session& session, const ParameterSpec& parameter);
std::unique_ptr<Pen> shapePen(Session& session, Table::Shape shape);

/// Null if the selected node has nothing to draw.
std::unique_ptr<Pen> penFor(Session& session);

void paintHandle(QPainter& painter, QPointF at);

}  // namespace voxloom::gui
