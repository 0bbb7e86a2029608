#include "gui/render/annotations.h"

#include <cmath>
#include <format>
#include <ranges>

#include "framework/data/text.h"
#include "gui/render/shader.h"

namespace voxloom::gui {
namespace {

constexpr double margin = 8;
constexpr QRgb letterColour = qRgb(255, 208, 96);

QRectF inside(QSizeF size) { return QRectF({}, size).adjusted(margin, margin / 2, -margin, -margin / 2); }

void paintScaleBar(QPainter& painter, const Plane& plane) {
  const double longest = plane.size().width() / 5 / plane.pixelsPerUnit();
  const double decade = std::pow(10, std::floor(std::log10(longest)));
  double length = decade;
  for (const double multiple : {2, 5}) {
    length = multiple * decade <= longest ? multiple * decade : length;
  }
  const Geometry& geometry = plane.grid().geometry;
  const bool inPixels = geometry.unit.empty() && geometry.spacing == Geometry().spacing;
  const QRectF bar(margin, plane.size().height() - margin - 2, length * plane.pixelsPerUnit(), 2);
  painter.fillRect(bar.adjusted(-1, -1, 1, 1), QColor(0, 0, 0, 160));
  painter.fillRect(bar, QColor(235, 235, 235));
  paintText(painter, inside(plane.size()).adjusted(0, 0, 0, -margin), Qt::AlignLeft | Qt::AlignBottom,
            shortNumber(length, 6) + " " + (inPixels ? "px" : QString::fromStdString(geometry.unit)));
}

void paintColourBar(QPainter& painter, QSizeF size, const Shown& shown, Index frame) {
  const double height = std::min(150.0, size.height() / 2 - 34);
  const QRectF bar(size.width() - margin - 9, size.height() - 2 * margin - height, 9, height);
  const ColourMap& map = colourMap(shown.colourMap());
  const QImage strip(reinterpret_cast<const uchar*>(map.data()), 1, static_cast<int>(map.size()), QImage::Format_RGB32);
  painter.fillRect(bar.adjusted(-1, -1, 1, 1), QColor(128, 128, 128));
  painter.drawImage(bar, strip.flipped());
  const Stretch stretch = stretchOf(shown, frame);
  const double reach = stretch.valueAt(1) - stretch.valueAt(0);
  for (const double share : {0.0, 0.5, 1.0}) {
    const double value = stretch.valueAt(share);
    // As many digits as tell the ends apart.
    const int digits = 3 + static_cast<int>(std::log10(std::max(std::abs(value) / reach, 1.0)));
    paintText(painter, {0, bar.bottom() - share * height - 20, bar.left() - 4, 40}, Qt::AlignRight | Qt::AlignVCenter,
              shortNumber(std::abs(value) < 1e-12 * reach ? 0 : value, digits));
  }
}

std::string worldText(const ImageInfo& grid, const Point& index) {
  const Point world = indexToWorld(grid) * index;
  if (grid.chart != nullptr && grid.chart->describe) {
    return grid.chart->describe(arrayOf(world));
  }
  const auto along = [&](int axis) {
    return isAnatomy(grid) ? std::format("{} {:.4g}", (world[axis] > 0 ? "LPS" : "RAI")[axis], std::abs(world[axis]))
                           : std::format("{:.8g}", world[axis] + 0.0);
  };
  return std::string(trim(join(std::views::iota(0, std::min(grid.axes, 3)), ", ", along) + " " + grid.geometry.unit));
}

}  // namespace

void paintText(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text,
               const QColor& colour) {
  const int flags = static_cast<int>(alignment) | Qt::TextWordWrap;
  painter.setPen(QColor(0, 0, 0, 190));
  for (const QPointF shift : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)}) {
    painter.drawText(box.translated(shift), flags, text);
  }
  painter.setPen(colour);
  painter.drawText(box, flags, text);
}

void paintBearings(QPainter& painter, const Plane& plane) {
  const QRectF box = inside(plane.size());
  paintText(painter, box, Qt::AlignLeft | Qt::AlignTop, QString::fromStdString(plane.title()));
  for (const auto& [direction, alignment] : {std::pair{QPointF(-1, 0), Qt::AlignLeft | Qt::AlignVCenter},
                                             {QPointF(1, 0), Qt::AlignRight | Qt::AlignVCenter},
                                             {QPointF(0, -1), Qt::AlignHCenter | Qt::AlignTop},
                                             {QPointF(0, 1), Qt::AlignHCenter | Qt::AlignBottom}}) {
    paintText(painter, box, alignment, QString::fromStdString(plane.letters(direction)), letterColour);
  }
  paintScaleBar(painter, plane);
}

void paintCrosshair(QPainter& painter, const Plane& plane, const Navigation& navigation) {
  const QPointF at = plane.pixelOf(crosshairIn(plane.grid(), navigation));
  constexpr double gap = 9;
  constexpr double clear = 24;  // of the letters
  const QRectF box = QRectF({}, plane.size()).adjusted(clear, clear, -clear, -clear);
  const QColor colour(90, 190, 255, 130);
  for (const QRectF& arm : {QRectF(QPointF(box.left(), at.y() - 0.5), QPointF(at.x() - gap, at.y() + 0.5)),
                            QRectF(QPointF(at.x() + gap, at.y() - 0.5), QPointF(box.right(), at.y() + 0.5)),
                            QRectF(QPointF(at.x() - 0.5, box.top()), QPointF(at.x() + 0.5, at.y() - gap)),
                            QRectF(QPointF(at.x() - 0.5, at.y() + gap), QPointF(at.x() + 0.5, box.bottom()))}) {
    if (arm.isValid()) {
      painter.fillRect(arm & QRectF({}, plane.size()), colour);
    }
  }
}

void paintLegend(QPainter& painter, QSizeF size, const Stack& stack, Index frame) {
  QRectF box = inside(size);
  const auto line = [&](const std::string& text, const QColor& colour) {
    const auto room = static_cast<int>(box.top() < margin ? size.width() / 2 - 24 : box.width());
    paintText(painter, box, Qt::AlignRight | Qt::AlignTop,
              painter.fontMetrics().elidedText(QString::fromStdString(text), Qt::ElideMiddle, room), colour);
    box.setTop(box.top() + painter.fontMetrics().height());
  };
  line(stack.layers.back().layer.source.text(), QColor(235, 235, 235));
  for (const Shown& shown : stack.layers | std::views::reverse) {
    if (!shown.remark.empty()) {
      line(&shown == &stack.layers.back() ? shown.remark : shown.layer.source.text() + ": " + shown.remark,
           letterColour);
    }
  }
  for (const Shown& shown : stack.layers | std::views::reverse) {
    if (shown.hasColourMap() && size.height() > 150) {
      paintColourBar(painter, size, shown, frame);
    }
    if (shown.hasColourMap() || shown.display() == Display::Colour) {
      break;
    }
  }
}

void paintCompass(QPainter& painter, QSizeF size, const ImageInfo& grid, const Eigen::Matrix3d& worldToCamera) {
  const QPointF origin(44, size.height() - 44);
  painter.setRenderHint(QPainter::Antialiasing);
  for (int axis = 0; axis < 3; ++axis) {
    const double sign = isAnatomy(grid) && axis < 2 ? -1 : 1;
    const QPointF arm(sign * worldToCamera(0, axis), -sign * worldToCamera(1, axis));
    const QColor colour = QColor(directionColour(Point::Unit(axis))).lighter(140);
    painter.setPen(QPen(colour, 2, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(origin, origin + 22 * arm);
    paintText(painter, QRectF(-10, -10, 20, 20).translated(origin + 31 * arm), Qt::AlignCenter,
              QChar((isAnatomy(grid) ? "RAS" : "xyz")[axis]), colour);
  }
}

QString shortNumber(double value, int digits) {
  const bool whole = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < 1e7;
  return whole ? QString::number(value, 'f', 0) : QString::number(value + 0.0, 'g', digits);
}

Summary describePlace(const Stack& stack, const Point& index, Index frame) {
  const ImageInfo& grid = stack.grid;
  const Point voxel = rounded(index);
  Summary lines{{"index", join(std::views::iota(0, std::min(grid.axes, 3)), ", ", [&](int axis) {
                   return std::to_string(static_cast<Index>(voxel[axis]) + grid.start.at(axis));
                 })}};
  if (grid.geometry != Geometry() || grid.chart != nullptr) {
    lines.emplace_back("world", worldText(grid, voxel));
  }
  for (const Shown& shown : stack.layers | std::views::reverse) {
    const Index at =
        shown.picture == nullptr ? -1 : voxelAt(shown.picture->info(), between(grid, shown.picture->info()) * index);
    if (at >= 0) {
      const bool isFloat = shown.picture->info().type >= PixelType::Float32;
      const Index count =
          std::min<Index>(shown.channelsPerFrame(), 4 - (shown.display() == Display::FibreDirections ? 1 : 0));
      lines.emplace_back(shown.layer.source.text(), join(std::views::iota(Index{0}, count), ", ", [&](Index channel) {
                           const double value = shown.picture->value(shown.firstChannel(frame) + channel, at);
                           return isFloat ? std::format("{:.{}g}", value, count > 1 ? 3 : 6) : numberText(value);
                         }));
    }
  }
  return lines;
}

}  // namespace voxloom::gui
