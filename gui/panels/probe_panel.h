#pragma once

#include <QLabel>

#include "gui/model/session.h"
#include "gui/render/space.h"

namespace voxloom::gui {

/// Values along the fourth axis as dots, and a model's as a line. A click goes to that volume.
class SeriesPlot : public QWidget {
 public:
  struct Series {
    std::string name;
    std::vector<double> values;
  };

  explicit SeriesPlot(Session& session);

  Series measured;
  Series fitted;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] QRectF area() const;

  Session& session_;
};

/// What lies at the crosshair.
class ProbePanel : public QWidget {
 public:
  explicit ProbePanel(Session& session);

 private:
  /// A model's output and the input that it predicts.
  struct Fit {
    Address predicted;
    Address measured;
  };

  /// What the plotted fit was asked for.
  struct Question {
    Address output;
    Recipe recipe;
    Region voxel;

    bool operator==(const Question&) const = default;
  };

  void refresh();
  [[nodiscard]] std::optional<Fit> fitIn(const Stack& stack) const;
  void plotFit(const Fit& fit, const ImageInfo& grid, const Point& index);

  Session& session_;
  QLabel* values_;
  SeriesPlot* plot_;
  std::optional<Question> asked_;
};

}  // namespace voxloom::gui
