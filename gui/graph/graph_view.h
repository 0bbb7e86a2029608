#pragma once

#include <QGraphicsView>

#include "gui/graph/node_item.h"

namespace voxloom::gui {

/// The node editor. It turns gestures into edits of the session, and draws whatever the session then holds.
class GraphView : public QGraphicsView {
  Q_OBJECT

 public:
  explicit GraphView(Session& session);

  [[nodiscard]] Names selectedNodes() const;
  /// Null if there is no such node.
  [[nodiscard]] NodeItem* item(const std::string& node) const;

  void copy();
  void paste();
  void removeSelected();
  void toggleBypass();
  void selectAll();
  void tidy();
  void fitAll();

 signals:
  /// A double click on the background asks for a filter.
  void filterWanted();

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void drawBackground(QPainter* painter, const QRectF& rect) override;
  void drawForeground(QPainter* painter, const QRectF& rect) override;

 private:
  /// A link in the user's hand.
  struct Pull {
    Port held;
    QPointF end;
    /// The input that it was pulled out of.
    std::optional<Address> unplugged;
    std::string refusal;
  };

  void refresh();
  /// All nodes, or if they would be too small to read the selected one.
  void bringIntoSight();
  void followSelection();
  void choose(const Names& names);
  [[nodiscard]] NodeItem* nodeAt(QPoint position) const;
  [[nodiscard]] std::optional<Port> portAt(QPoint position, bool byLabel) const;
  /// The output and the input that a pull would join if it were let go here.
  [[nodiscard]] std::optional<std::pair<Address, Address>> endsAt(const Pull& pull, QPoint position) const;
  void finish(const Pull& pull, QPoint position);
  void scrollBy(QPoint shift);

  Session& session_;
  std::map<std::string, NodeItem*> items_;
  std::optional<Pull> pull_;
  std::optional<QPoint> panFrom_;
  bool choosing_ = false;
};

}  // namespace voxloom::gui
