#include "gui/model/sheet.h"
#include "gui/render/outlines.h"
#include "gui/render/overlays.h"
#include "gui/viewer/pen.h"

namespace voxloom::gui {
namespace {

using Shape = Table::Shape;

double distanceToEdge(const Point& from, const Point& to, QPointF pixel) {
  const Eigen::Vector2d along = (to - from).head<2>();
  const Eigen::Vector2d offset = Eigen::Vector2d(pixel.x(), pixel.y()) - from.head<2>();
  return (offset - along * std::clamp(offset.dot(along) / std::max(along.squaredNorm(), 1e-12), 0.0, 1.0)).norm();
}

double nextObject(const Table& table) {
  double next = 1;
  for (const double object : table.numbers("object")) {
    next = object >= next ? object + 1 : next;
  }
  return next;
}

/// Points, lines and polygons in the table of the selected node.
class ShapePen : public Pen {
 public:
  ShapePen(Session& session, Shape shape) : session_(session), shape_(shape) {}

  void press(const Plane& plane, QPointF pixel, Qt::MouseButton button) override {
    held_.reset();
    change([&](const Table& table, Sheet& sheet) {
      const std::vector<Outline> outlines = onScreen(table, plane);
      const std::optional<std::size_t> vertex = vertexAt(outlines, pixel);
      open_ = open_ && !outlines.empty();
      if (button != Qt::LeftButton) {
        if (vertex) {
          sheet.rows.erase(sheet.rows.begin() + static_cast<Index>(*vertex));
        }
      } else if (vertex) {
        open_ = open_ && vertex != outlines.back().rows.front();
        held_ = vertex;
      } else {
        put(sheet, addRow(table, sheet, outlines, pixel), plane, pixel);
      }
    });
  }

  void drag(const Plane& plane, QPointF pixel) override {
    change([&](const Table& /*table*/, Sheet& sheet) {
      if (held_ && *held_ < sheet.rows.size()) {
        put(sheet, *held_, plane, pixel);
      }
    });
  }

  void finish() override { open_ = false; }

  void paint(QPainter& painter, const Plane& plane, bool inHand) const override {
    const DataPtr data = session_.runner().result({.node = session_.selected(), .name = "output"});
    if (const auto* table = dataAs<Table>(data); table != nullptr && inHand) {
      for (const Outline& outline : onScreen(*table, plane)) {
        for (const Point& point : outline.points) {
          if (isInSlice(point) && QRectF({}, plane.size()).contains(flat(point))) {
            paintHandle(painter, flat(point));
          }
        }
      }
    }
  }

  [[nodiscard]] QString instructions() const override {
    return shape_ == Shape::Points ? QObject::tr("Click to add a point, drag to move one, right-click to remove one.")
                                   : QObject::tr(
                                         "Click to add corners, and double-click to end. Then drag a corner, click an "
                                         "edge to add one, right-click to remove one.");
  }

 private:
  [[nodiscard]] std::vector<Outline> onScreen(const Table& table, const Plane& plane) const {
    const Affine toScreen = tableToScreen(plane, table, session_.gridOf(session_.selected()));
    std::vector<Outline> outlines = outlinesOf(table);
    for (Outline& outline : outlines) {
      std::ranges::for_each(outline.points, [&](Point& point) { point = toScreen * point; });
    }
    return outlines;
  }

  static std::optional<std::size_t> vertexAt(const std::vector<Outline>& outlines, QPointF pixel) {
    std::optional<std::size_t> row;
    double nearest = reach;
    for (const Outline& outline : outlines) {
      for (std::size_t i = 0; i < outline.points.size(); ++i) {
        const double distance = QLineF(flat(outline.points[i]), pixel).length();
        if (isInSlice(outline.points[i]) && distance < nearest) {
          nearest = distance;
          row = outline.rows[i];
        }
      }
    }
    return row;
  }

  /// The row at which the edge under the pointer starts.
  [[nodiscard]] std::optional<std::size_t> edgeAt(const std::vector<Outline>& outlines, QPointF pixel) const {
    for (const auto& [points, rows] : outlines) {
      for (std::size_t i = 0; i + (shape_ == Shape::Polygons ? 0 : 1) < points.size(); ++i) {
        if (isInSlice(points[i]) && distanceToEdge(points[i], points[(i + 1) % points.size()], pixel) < reach) {
          return rows[i];
        }
      }
    }
    return std::nullopt;
  }

  std::size_t addRow(const Table& table, Sheet& sheet, const std::vector<Outline>& outlines, QPointF pixel) {
    const std::optional<std::size_t> edge = open_ || shape_ == Shape::Points ? std::nullopt : edgeAt(outlines, pixel);
    const std::size_t row = edge ? *edge + 1 : sheet.rows.size();
    sheet.insertRow(row, row > 0 ? std::optional(row - 1) : std::nullopt);
    if (shape_ != Shape::Points && !edge && !std::exchange(open_, true)) {
      sheet.set(row, "object", nextObject(table));
      sheet.set(row, "ring", 0);
    }
    held_ = row;
    return row;
  }

  void put(Sheet& sheet, std::size_t row, const Plane& plane, QPointF pixel) const {
    const ImageInfo grid = session_.gridOf(session_.selected()).value_or(plane.grid());
    const Point at = plane.indexAt(pixel, grid) + pointOf(grid.start) + cornerShift(shape_);
    for (int axis = 0; axis < 3; ++axis) {
      sheet.set(row, std::string(1, "xyz"[axis]), std::round(100 * at[axis]) / 100);
    }
  }

  void change(const std::function<void(const Table&, Sheet&)>& edit) {
    session_.edit(
        QObject::tr("Draw"),
        [&](Project& project) {
          Sheet::edit(project.pipeline.node(session_.selected()), session_.gridOrShown(session_.selected()), edit);
        },
        "draw");
  }

  Session& session_;
  Shape shape_;
  /// Whether a click goes on with the last outline.
  bool open_ = false;
  std::optional<std::size_t> held_;
};

}  // namespace

std::unique_ptr<Pen> shapePen(Session& session, Table::Shape shape) {
  return std::make_unique<ShapePen>(session, shape);
}

}  // namespace voxloom::gui
