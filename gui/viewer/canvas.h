#pragma once

#include <QTimer>
#include <QWidget>

#include "gui/viewer/pen.h"
#include "gui/viewer/solid_views.h"

namespace voxloom::gui {

/// The views of the layers, side by side in one widget, and what the mouse does in them.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  explicit Canvas(Session& session);

  [[nodiscard]] const std::vector<Pane>& panes() const { return panes_; }
  [[nodiscard]] bool isBusy() const { return solids_.isBusy(); }

  // These act on the view that the pointer was last in.
  void stepSlice(int steps);
  void zoomBy(double factor, std::optional<QPointF> about = {});
  void centreOnCrosshair();
  void resetView();
  void finishDrawing();
  void exportFigure(const std::filesystem::path& file);

 signals:
  /// What lies under the pointer, or how to use the pen.
  void described(const QString& text);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  enum class Gesture : std::uint8_t { None, Crosshair, Pan, Zoom, Contrast, Orbit, Draw };

  /// A slice's pixels, kept while only what is written over them changes.
  struct Raster {
    Eigen::Matrix4d placement = Eigen::Matrix4d::Zero();
    std::vector<Shown> layers;
    Index frame = 0;
    QImage image;
  };

  void refresh();
  void updatePen();
  void updatePreview();
  void paintSlice(QPainter& painter, int index);
  void paintSolid(QPainter& painter, int index);
  /// Null if there are no panes.
  [[nodiscard]] const Pane* current() const;
  void pointAt(QPoint position);
  [[nodiscard]] Gesture gestureFor(const QMouseEvent& event, const Pane& pane) const;
  void carryOn(Gesture gesture, const Pane& pane, QPointF position);
  void moveCrosshair(const Pane& pane, const Point& index);
  void describe();
  void adjustContrast(QPointF shift);

  Session& session_;
  std::vector<Pane> panes_;
  std::map<std::pair<int, bool>, Raster> rasters_;
  SolidViews solids_;
  std::unique_ptr<Pen> pen_;
  std::string penKey_;
  std::optional<QPointF> pointer_;
  QTimer blink_;
  bool blinkedOff_ = false;
  int current_ = 0;
  Gesture gesture_ = Gesture::None;
  QPointF pressed_;
  QPointF last_;
  int wheelRest_ = 0;
  View beforeMaximising_ = View::ThreeSlices;
};

}  // namespace voxloom::gui
