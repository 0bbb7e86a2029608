#include "gui/panels/histogram.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "gui/render/shader.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

constexpr int stripHeight = 8;

/// Counts are shown by their logarithm, or the background's peak would be all there is.
void paintBars(QPainter& painter, const QRectF& area, std::span<const double> sample,
               const std::function<double(double)>& valueAt) {
  constexpr int barWidth = 3;
  const int bars = std::max(static_cast<int>(area.width()) / barWidth, 1);
  const auto below = [&](int bar) {
    return static_cast<double>(std::ranges::lower_bound(sample, valueAt(1.0 * bar / bars)) - sample.begin());
  };
  std::vector<double> heights(bars);
  for (int bar = 0; bar < bars; ++bar) {
    heights[bar] = std::log1p(below(bar + 1) - below(bar));
  }
  const double scale = area.height() / std::max(std::ranges::max(heights), 1.0);
  for (int bar = 0; bar < bars; ++bar) {
    painter.fillRect(QRectF(area.left() + bar * area.width() / bars, area.bottom() - scale * heights[bar], barWidth,
                            scale * heights[bar]),
                     quietColour());
  }
}

}  // namespace

Histogram::Histogram(Session& session) : session_(session) {
  setObjectName("histogram");
  setFixedHeight(60);
  setCursor(Qt::SizeHorCursor);
  setToolTip(tr("Drag either end of the window"));
}

const Shown* Histogram::subject() const {
  const Shown* shown = session_.activeShown();
  return shown != nullptr && shown->picture != nullptr ? shown : nullptr;
}

Pair Histogram::axisOf(const Shown& shown) const {
  const Pair window = shown.window(session_.navigation().frame);
  const Pair values = percentiles(*shown.sample(session_.navigation().frame), 1e-4);
  const Pair both{std::min(window[0], values[0]), std::max(window[1], values[1])};
  return drag_ ? drag_->axis : Pair{std::lerp(both[0], both[1], -0.05), std::lerp(both[0], both[1], 1.05)};
}

void Histogram::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const Shown* shown = subject();
  if (shown == nullptr) {
    return;
  }
  const Index frame = session_.navigation().frame;
  const Pair axis = axisOf(*shown);
  const auto valueAt = [&](double share) { return std::lerp(axis[0], axis[1], share); };
  paintBars(painter, QRectF(rect()).adjusted(0, 3, 0, -stripHeight - 1), *shown->sample(frame), valueAt);
  const Stretch stretch = stretchOf(*shown, frame);
  const ColourMap& map = colourMap(shown->hasColourMap() ? shown->colourMap() : "grey");
  for (int x = 0; x < width(); ++x) {
    painter.fillRect(x, height() - stripHeight, 1, stripHeight,
                     QColor(map[qRound(255 * stretch.shareOf(valueAt(1.0 * x / width())))]));
  }
  for (const double end : shown->window(frame)) {
    painter.fillRect(QRectF((end - axis[0]) / (axis[1] - axis[0]) * width() - 1, 0, 2, height()),
                     palette().highlight());
  }
}

void Histogram::mousePressEvent(QMouseEvent* event) {
  if (const Shown* shown = subject()) {
    const Pair axis = axisOf(*shown);
    const Pair window = shown->window(session_.navigation().frame);
    const double value = std::lerp(axis[0], axis[1], event->position().x() / width());
    drag_ = {.end = value > (window[0] + window[1]) / 2 ? 1 : 0, .axis = axis};
    mouseMoveEvent(event);
  }
}

void Histogram::mouseMoveEvent(QMouseEvent* event) {
  const Shown* shown = subject();
  if (shown == nullptr || !drag_) {
    return;
  }
  Pair window = shown->window(session_.navigation().frame);
  window.at(drag_->end) = std::lerp(drag_->axis[0], drag_->axis[1], event->position().x() / width());
  if (window[0] < window[1]) {
    session_.restyle(
        shown->layer.source,
        [&](Layer& layer) {
          layer.contrast = Contrast::Manual;
          layer.window = window;
        },
        "window");
  }
}

void Histogram::mouseReleaseEvent(QMouseEvent* /*event*/) {
  drag_.reset();
  session_.document().endGesture();
  update();
}

TransferEditor::TransferEditor(Session& session) : session_(session) {
  setObjectName("transfer");
  setFixedHeight(76);
  setToolTip(tr("Opacity in 3-D across the window. Click to add a point, and right-click to remove one."));
}

QPointF TransferEditor::pixelOf(const Pair& point) const {
  return area().bottomLeft() + QPointF(point[0] * area().width(), -point[1] * area().height());
}

Pair TransferEditor::pointAt(QPointF pixel) const {
  const QPointF offset = pixel - area().bottomLeft();
  return {std::clamp(offset.x() / area().width(), 0.0, 1.0), std::clamp(-offset.y() / area().height(), 0.0, 1.0)};
}

void TransferEditor::change(const std::function<void(std::vector<Pair>&)>& edit) {
  if (const Layer* active = session_.activeLayer()) {
    session_.restyle(active->source, [&](Layer& layer) { edit(layer.transfer); }, "transfer");
  }
}

void TransferEditor::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const Shown* shown = session_.activeShown();
  if (shown == nullptr || shown->picture == nullptr) {
    return;
  }
  const Stretch stretch = stretchOf(*shown, session_.navigation().frame);
  painter.setOpacity(0.35);
  paintBars(painter, area(), *shown->sample(session_.navigation().frame),
            [&](double share) { return stretch.valueAt(share); });
  painter.setOpacity(1);
  QPolygonF curve;
  std::ranges::for_each(shown->layer.transfer, [&](const Pair& point) { curve << pixelOf(point); });
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(palette().highlight(), 2));
  painter.setBrush(palette().base());
  painter.drawPolyline(curve);
  std::ranges::for_each(curve, [&](QPointF point) { painter.drawEllipse(point, 3.5, 3.5); });
}

void TransferEditor::mousePressEvent(QMouseEvent* event) {
  change([&](std::vector<Pair>& points) {
    auto found = std::ranges::find_if(
        points, [&](const Pair& point) { return QLineF(pixelOf(point), event->position()).length() < 8; });
    if (event->button() == Qt::LeftButton) {
      const Pair point = pointAt(event->position());
      found = found == points.end() ? points.insert(std::ranges::lower_bound(points, point), point) : found;
      held_ = found - points.begin();
    } else if (found != points.end() && points.size() > 2) {
      points.erase(found);
    }
  });
}

void TransferEditor::mouseMoveEvent(QMouseEvent* event) {
  change([&](std::vector<Pair>& points) {
    if (held_ && *held_ < points.size()) {
      const std::size_t i = *held_;
      const auto [share, opacity] = pointAt(event->position());
      points[i] = {
          std::min(std::max(share, i > 0 ? points[i - 1][0] : 0), i + 1 < points.size() ? points[i + 1][0] : 1),
          opacity};
    }
  });
}

void TransferEditor::mouseReleaseEvent(QMouseEvent* /*event*/) {
  held_.reset();
  session_.document().endGesture();
}

}  // namespace voxloom::gui
