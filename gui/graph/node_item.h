#pragma once

#include <QGraphicsItem>
#include <QPainterPath>

#include "gui/model/layout.h"
#include "gui/model/session.h"

namespace voxloom::gui {

struct Port {
  Address address;
  bool isOutput = false;
};

/// Draws one node as the session has it. It keeps nothing that an edit could outdate but its shape.
class NodeItem : public QGraphicsItem {
 public:
  NodeItem(Session& session, const Node& node);

  [[nodiscard]] const std::string& name() const { return name_; }
  void refresh(const Node& node);

  /// In the scene.
  [[nodiscard]] QPointF placeOf(const Port& port) const;
  /// The port whose socket is near a point of the scene, or with `byLabel` whose row holds it.
  [[nodiscard]] std::optional<Port> portAt(QPointF point, bool byLabel) const;
  [[nodiscard]] QString tipAt(QPointF point) const;

  [[nodiscard]] QRectF boundingRect() const override;
  void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

 private:
  [[nodiscard]] QRectF body() const { return {0, 0, NodeShape::width, shape_.height()}; }
  [[nodiscard]] std::vector<Port> ports() const;
  [[nodiscard]] const InputPort* declared(const Port& port) const;
  [[nodiscard]] std::string typeOf(const Port& port) const;
  void paintPort(QPainter& painter, const Port& port) const;
  void paintStatus(QPainter& painter, const Report& report) const;

  Session& session_;
  std::string name_;
  NodeShape shape_;
};

/// The curve of a link. It passes over the nodes between its ends: behind them it would seem to join them.
QPainterPath wire(QPointF from, QPointF to, const std::vector<QRectF>& nodes = {});

}  // namespace voxloom::gui
