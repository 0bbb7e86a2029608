#pragma once

#include <QWidget>

#include "gui/model/session.h"

namespace voxloom::gui {

/// The active layer's values, with the window's two ends to drag.
class Histogram : public QWidget {
 public:
  explicit Histogram(Session& session);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Drag {
    int end;
    /// The axis holds still meanwhile.
    Pair axis;
  };

  [[nodiscard]] const Shown* subject() const;
  [[nodiscard]] Pair axisOf(const Shown& shown) const;

  Session& session_;
  std::optional<Drag> drag_;
};

/// The active layer's opacity in 3-D, over its colour map. A click adds a point, and a right click removes one.
class TransferEditor : public QWidget {
 public:
  explicit TransferEditor(Session& session);

  [[nodiscard]] QPointF pixelOf(const Pair& point) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] QRectF area() const { return QRectF(rect()).adjusted(5, 5, -5, -5); }
  [[nodiscard]] Pair pointAt(QPointF pixel) const;
  void change(const std::function<void(std::vector<Pair>&)>& edit);

  Session& session_;
  std::optional<std::size_t> held_;
};

}  // namespace voxloom::gui
