#include "gui/viewer/pen.h"

namespace voxloom::gui {
namespace {

/// Corners of pixels, as a box's parameter counts them.
using Box = Eigen::AlignedBox3d;

class BoxPen : public Pen {
 public:
  BoxPen(Session& session, const ParameterSpec& parameter) : session_(session), parameter_(parameter) {}

  void press(const Plane& plane, QPointF pixel, Qt::MouseButton button) override {
    const ImageInfo grid = gridOf(plane);
    const std::optional<Box> box = current(grid);
    from_ = cornerAt(plane, pixel);
    movesLow_ = movesHigh_ = Point::Zero();
    if (button != Qt::LeftButton) {
      store({});
      return;
    }
    const Point pixelsPerVoxel = plane.screenTo(grid).inverse().linear().topRows<2>().colwise().norm();
    const Point inPlane = (pixelsPerVoxel.array() > 1e-6 * pixelsPerVoxel.maxCoeff()).cast<double>();
    if (box && rectOf(*box, plane).adjusted(-reach, -reach, reach, reach).contains(pixel)) {
      const auto near = [&](const Point& side) {
        return Point(((from_ - side).cwiseAbs().cwiseProduct(pixelsPerVoxel).array() < reach).cast<double>() *
                     inPlane.array());
      };
      start_ = *box;
      movesHigh_ = near(box->max());
      movesLow_ = near(box->min()).cwiseProduct(Point::Ones() - movesHigh_);
      if (movesLow_.isZero() && movesHigh_.isZero()) {
        movesLow_ = movesHigh_ = inPlane;
      }
      return;
    }
    // A new box keeps the depth of the old one, or takes in every slice.
    const Box depth = box.value_or(whole(grid));
    start_ = Box((inPlane.array() > 0).select(rounded(from_), depth.min()),
                 (inPlane.array() > 0).select(rounded(from_), depth.max()));
    movesHigh_ = inPlane;
  }

  void drag(const Plane& plane, QPointF pixel) override {
    const Point shift = rounded(cornerAt(plane, pixel)) - rounded(from_);
    const Box box =
        Box(Point(start_.min() + shift.cwiseProduct(movesLow_))).extend(start_.max() + shift.cwiseProduct(movesHigh_));
    if (box.volume() > 0 && !movesHigh_.cwiseMax(movesLow_).isZero()) {
      const Index axes = gridOf(plane).size[2] > 1 ? 3 : 2;
      std::vector<double> corners(box.min().data(), box.min().data() + axes);
      corners.insert(corners.end(), box.max().data(), box.max().data() + axes);
      store(corners);
    }
  }

  void paint(QPainter& painter, const Plane& plane, bool inHand) const override {
    const std::optional<Box> box = current(gridOf(plane));
    if (!box) {
      return;
    }
    const Box seen = onScreen(*box, plane);
    const QRectF rect = rectOf(*box, plane);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(
        QPen(QColor(255, 220, 32), 1.5, seen.min().z() < 0 && seen.max().z() > 0 ? Qt::SolidLine : Qt::DotLine));
    painter.drawRect(rect & QRectF({}, plane.size()).adjusted(-9, -9, 9, 9));
    for (const QPointF corner : {rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()}) {
      if (inHand) {
        paintHandle(painter, corner);
      }
    }
  }

  [[nodiscard]] QString instructions() const override {
    return QObject::tr("Drag a new box, or its edges or inside. A right click clears it.");
  }

 private:
  static Box whole(const ImageInfo& grid) { return {pointOf(grid.start), Point(pointOf(grid.start) + extentOf(grid))}; }
  static Eigen::Translation3d cornersToIndex(const ImageInfo& grid) {
    return Eigen::Translation3d(Point(-0.5 - pointOf(grid.start).array()));
  }

  [[nodiscard]] ImageInfo gridOf(const Plane& plane) const {
    return session_.gridOf(session_.selected()).value_or(plane.grid());
  }

  [[nodiscard]] Point cornerAt(const Plane& plane, QPointF pixel) const {
    return cornersToIndex(gridOf(plane)).inverse() * plane.indexAt(pixel, gridOf(plane));
  }

  [[nodiscard]] Box onScreen(const Box& box, const Plane& plane) const {
    return box.transformed(Affine(plane.screenTo(gridOf(plane)).inverse() * cornersToIndex(gridOf(plane))));
  }

  [[nodiscard]] QRectF rectOf(const Box& box, const Plane& plane) const {
    return {flat(onScreen(box, plane).min()), flat(onScreen(box, plane).max())};
  }

  [[nodiscard]] std::optional<Box> current(const ImageInfo& grid) const {
    try {
      const Region region = Region::ofBox(std::get<std::vector<double>>(
          parameter_.checked(session_.pipeline().node(session_.selected()).parameters.at(parameter_.name))));
      Box box(pointOf(region.start), Point(pointOf(region.start) + pointOf(region.size)));
      box.max().z() = std::max(std::min(box.max().z(), whole(grid).max().z()), box.min().z() + 1);
      return box;
    } catch (const std::exception&) {
      return std::nullopt;  // it is not set, or not a box
    }
  }

  void store(const Value& value) {
    session_.edit(
        QObject::tr("Draw box"),
        [&](Project& project) { setParameter(project.pipeline.node(session_.selected()), parameter_, value); }, "box");
  }

  Session& session_;
  const ParameterSpec& parameter_;
  Point from_ = Point::Zero();
  Box start_;
  /// 1 along each axis where that side follows the pointer.
  Point movesLow_ = Point::Zero();
  Point movesHigh_ = Point::Zero();
};

}  // namespace

std::unique_ptr<Pen> boxPen(Session& session, const ParameterSpec& parameter) {
  return std::make_unique<BoxPen>(session, parameter);
}

}  // namespace voxloom::gui
