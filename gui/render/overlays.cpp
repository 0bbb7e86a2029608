#include "gui/render/overlays.h"

#include <cmath>

#include "gui/render/colours.h"
#include "gui/render/outlines.h"

namespace voxloom::gui {
namespace {

/// With more marks than this, they are drawn as bare pixels to keep the view moving.
constexpr qsizetype mostFineMarks = 2000;

/// An open path with no more points than this is a route, whose stops are marked.
constexpr std::size_t mostStops = 20;

void stroke(QPainter& painter, const QList<QLineF>& lines, const QColor& colour) {
  const bool fine = lines.size() <= mostFineMarks;
  painter.setRenderHint(QPainter::Antialiasing, fine);
  painter.setPen(QPen(colour, fine ? 1.6 : 0));
  painter.drawLines(lines);
}

void mark(QPainter& painter, const QList<QPointF>& points, const QColor& colour) {
  const bool fine = points.size() <= mostFineMarks;
  painter.setRenderHint(QPainter::Antialiasing, fine);
  painter.setPen(fine ? QPen(Qt::black, 1) : QPen(colour, 0));
  painter.setBrush(colour);
  if (fine) {
    std::ranges::for_each(points, [&](QPointF point) { painter.drawEllipse(point, 3.5, 3.5); });
  } else {
    painter.drawPoints(points);
  }
}

void paintTable(QPainter& painter, const Plane& plane, const Shown& shown, const QColor& colour) {
  const Table& table = *shown.table;
  const std::optional<std::vector<Outline>> onSky = outlinesOnSky(table, plane.grid());
  const Affine toScreen = onSky ? Affine(Eigen::Scaling(1.0, 1.0, 0.0) * plane.screenTo(plane.grid()).inverse())
                                : tableToScreen(plane, table, shown.grid);
  const Eigen::AlignedBox3d inSight(Point(-8, -8, -0.5),
                                    Point(plane.size().width() + 8, plane.size().height() + 8, 0.5));
  const bool isStreamline = worldGridOf(table).has_value();
  QList<QPointF> points;
  QList<QLineF> lines;
  for (const Outline& outline : onSky ? *onSky : outlinesOf(table)) {
    const bool isRoute = table.shape() == Table::Shape::Lines && !isStreamline && outline.points.size() <= mostStops &&
                         (outline.points.size() < 4 || outline.points.front() != outline.points.back());
    Point last = toScreen * (table.shape() == Table::Shape::Polygons ? outline.points.back() : outline.points.front());
    for (const Point& index : outline.points) {
      const Point at = toScreen * index;
      if (table.shape() == Table::Shape::Points && inSight.contains(at)) {
        points.append(flat(at));
      } else if (table.shape() != Table::Shape::Points && Eigen::AlignedBox3d(last).extend(at).intersects(inSight)) {
        lines.append({flat(last), flat(at)});
      }
      if (isRoute && inSight.contains(at)) {
        points.append(flat(at));
      }
      last = at;
    }
  }
  stroke(painter, lines, colour);
  mark(painter, points, colour);
}

/// Arrows stand on every so many voxels, and the longest reaches the next arrow.
void paintVectors(QPainter& painter, const Plane& plane, const Shown& shown, Index frame, const QColor& colour) {
  constexpr double leastGap = 22;
  const ImageInfo& info = shown.picture->info();
  const Affine toScreen = plane.screenTo(info).inverse();
  const Point pixelsPerVoxel = toScreen.linear().topRows<2>().colwise().norm();
  const Point stride =
      pixelsPerVoxel.unaryExpr([](double pixels) { return pixels > 1e-9 ? std::ceil(leastGap / pixels) : 1; });
  const Pair window = shown.window(frame);
  const double scale = pixelsPerVoxel.cwiseProduct(stride).maxCoeff() / std::max(-window[0], window[1]);
  const Eigen::Matrix3d toPixels =
      toScreen.linear() * pointOf(info.geometry.spacing).cwiseInverse().asDiagonal() * (scale / plane.pixelsPerUnit());

  const Region seen = plane.regionOf(info, false);
  const Point first = pointOf(seen.start) - pointOf(info.start);
  const Point from = first.cwiseQuotient(stride).array().ceil() * stride.array();
  const Eigen::Vector3<Index> counts =
      (first + pointOf(seen.size) - from).cwiseQuotient(stride).array().ceil().max(0).cast<Index>();
  QList<QLineF> lines;
  for (Index i = 0; i < counts.prod(); ++i) {
    const Vector3<Index> steps{i % counts.x(), i / counts.x() % counts.y(), i / counts.x() / counts.y()};
    const Point index = from + pointOf(steps).cwiseProduct(stride);
    Point vector = Point::Zero();
    for (Index axis = 0; axis < std::min<Index>(shown.channelsPerFrame(), 3); ++axis) {
      vector[axis] = shown.picture->value(shown.firstChannel(frame) + axis, voxelAt(info, index));
    }
    const QPointF tail = flat(toScreen * index);
    const QLineF back(tail + flat(toPixels * vector), tail);
    if (isInSlice(toScreen * index) && vector.allFinite() && back.length() >= 1) {
      const auto barb = [&](double turn) {
        return QLineF::fromPolar(std::min(5.0, back.length() / 2), back.angle() + turn).translated(back.p1());
      };
      lines << back << barb(25) << barb(-25);
    }
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 0));
  painter.drawLines(lines);
}

}  // namespace

Affine tableToScreen(const Plane& plane, const Table& table, const std::optional<ImageInfo>& grid) {
  const ImageInfo& image = grid ? *grid : plane.grid();
  Affine toScreen = plane.screenTo(image).inverse() * Eigen::Translation3d(-pointOf(image.start));
  if (!hasDepth(table)) {
    toScreen = toScreen * Eigen::Translation3d(0, 0, plane.through() == 2 ? plane.indexAt({}, image).z() : 0);
  }
  return toScreen;
}

bool isInSlice(const Point& screen) { return std::abs(screen.z()) <= 0.5; }

void paintOverlays(QPainter& painter, const Plane& plane, std::span<const Shown> layers, Index frame) {
  for (const Shown& shown : layers) {
    const QColor colour(colourMap(shown.colourMap()).back());
    painter.setOpacity(shown.opacity());
    if (shown.table != nullptr) {
      paintTable(painter, plane, shown, colour);
    } else if (shown.display() == Display::Vectors) {
      paintVectors(painter, plane, shown, frame, colour);
    }
  }
  painter.setOpacity(1);
}

}  // namespace voxloom::gui
