#include "gui/render/plane.h"

#include <algorithm>
#include <format>

#include "framework/data/sky.h"

namespace voxloom::gui {
namespace {

/// For each world axis, the voxel axis that runs most nearly along it.
std::array<int, 3> nearestAxes(const Eigen::Matrix3d& direction) {
  const auto fit = [&](const std::array<int, 3>& axes) {
    return std::abs(direction(0, axes[0])) + std::abs(direction(1, axes[1])) + std::abs(direction(2, axes[2]));
  };
  std::array order{0, 1, 2};
  std::array best = order;
  while (std::ranges::next_permutation(order).found) {
    best = fit(order) > fit(best) ? order : best;
  }
  return best;
}

Point indexOr(const std::optional<Vector3<double>>& world, const ImageInfo& grid, const Point& otherwise) {
  const Point index = world ? indexToWorld(grid).inverse() * pointOf(*world) : otherwise;
  return boundsOf(grid).contains(index) ? index : otherwise;
}

}  // namespace

Point crosshairIn(const ImageInfo& grid, const Navigation& navigation) {
  const Point last = extentOf(grid).array() - 1;
  return rounded(indexOr(navigation.crosshair, grid, boundsOf(grid).center())).cwiseMin(last);
}

Point centreIn(const ImageInfo& grid, const Navigation& navigation) {
  return indexOr(navigation.centre, grid, boundsOf(grid).center());
}

Plane::Plane(const ImageInfo& grid, View view, const Navigation& navigation, QSizeF size)
    : grid_(grid), view_(view), size_(size) {
  const Eigen::Matrix3d direction = isAnatomy(grid) ? matrixOf(grid.geometry.direction) : Eigen::Matrix3d::Identity();
  const std::array<int, 3> axes = nearestAxes(direction);
  if (grid.size[2] == 1) {
    view_ = static_cast<View>(std::ranges::find(axes, 2) - axes.begin());
  }
  const int worldAcross = view_ == View::Sagittal ? 1 : 0;
  const int worldDown = view_ == View::Axial ? 1 : 2;
  const int across = axes.at(worldAcross);
  const int down = axes.at(worldDown);
  through_ = axes.at(static_cast<std::size_t>(view_));
  const bool upwards = worldDown == 2 ? isAnatomy(grid) : grid.chart != nullptr && grid.chart->firstRowAtBottom;

  const Point spacing = pointOf(grid.geometry.spacing);
  const bool northUp = isOnSky(grid) && through_ == 2;
  const Eigen::Matrix3d toWorld = indexToWorld(grid).linear();
  const Point span = northUp ? Point(toWorld.cwiseAbs() * extentOf(grid)) : Point(extentOf(grid).cwiseProduct(spacing));
  // Views that stand together share their scale.
  const bool shares = navigation.view > View::ThreeD && grid.size[2] > 1;
  const double width = shares ? std::max(span[axes[0]], span[axes[1]]) : span[across];
  const double height = shares ? std::max(span[axes[1]], span[axes[2]]) : span[down];
  pixelsPerUnit_ = navigation.zoom * std::min(size.width() / width, size.height() / height);
  Eigen::Matrix3d steps = Eigen::Matrix3d::Zero();
  steps(across, 0) = std::copysign(1 / (spacing[across] * pixelsPerUnit_), direction(worldAcross, across));
  steps(down, 1) = std::copysign(1 / (spacing[down] * pixelsPerUnit_), direction(worldDown, down)) * (upwards ? -1 : 1);
  steps(through_, 2) = 1;
  if (northUp) {
    steps.topLeftCorner<2, 2>() =
        toWorld.topLeftCorner<2, 2>().inverse() * Eigen::Vector2d(1, -1).asDiagonal() / pixelsPerUnit_;
  }
  Point centre = centreIn(grid, navigation);
  centre[through_] = crosshairIn(grid, navigation)[through_];
  screenToGrid_.linear() = steps;
  screenToGrid_.translation() = centre - steps * Point(size.width() / 2, size.height() / 2, 0);
}

QPointF Plane::pixelOf(const Point& index) const { return flat(screenToGrid_.inverse() * index); }

std::string Plane::letters(QPointF direction) const {
  if (isOnSky(grid_) && through_ == 2) {
    return {direction.x() != 0 ? "EW"[direction.x() > 0 ? 1 : 0] : "NS"[direction.y() > 0 ? 1 : 0]};
  }
  constexpr double worthNaming = 0.34;  // 20 degrees
  Point world =
      (indexToWorld(grid_).linear() * screenToGrid_.linear() * Point(direction.x(), direction.y(), 0)).normalized();
  std::string text;
  int axis = 0;
  while (isAnatomy(grid_) && world.cwiseAbs().maxCoeff(&axis) > worthNaming) {
    text += (world[axis] > 0 ? "LPS" : "RAI")[axis];
    world[axis] = 0;
  }
  return text;
}

std::string Plane::title() const {
  const std::array names = isAnatomy(grid_) ? std::array{"Sagittal", "Coronal", "Axial"} : std::array{"YZ", "XZ", "XY"};
  return grid_.axes < 3 ? ""
                        : std::format("{}  {} = {:.0f}", names.at(static_cast<std::size_t>(view_)), "xyz"[through_],
                                      screenToGrid_.translation()[through_]);
}

Region Plane::regionOf(const ImageInfo& image, bool wholeSlice) const {
  Eigen::AlignedBox3d seen(Point::Zero(), Point(size_.width(), size_.height(), 0));
  if (wholeSlice) {
    seen = boundsOf(grid_).transformed(screenToGrid_.inverse());
    seen.min().z() = seen.max().z() = 0;
  }
  seen.transform(screenTo(image));
  Region region;
  for (int axis = 0; axis < 3; ++axis) {
    region.start.at(axis) = image.start.at(axis) + static_cast<Index>(rounded(seen.min())[axis]);
    region.size.at(axis) = static_cast<Index>((rounded(seen.max()) - rounded(seen.min()))[axis]) + 1;
  }
  return region.within(image.region());
}

}  // namespace voxloom::gui
