#include "gui/render/space.h"

#include "framework/data/sky.h"

namespace voxloom::gui {

Eigen::Matrix3d matrixOf(const Matrix3<double>& rows) {
  Eigen::Matrix3d matrix;
  matrix << pointOf(rows[0]), pointOf(rows[1]), pointOf(rows[2]);
  return matrix.transpose();
}

Affine indexToWorld(const ImageInfo& info) {
  Affine affine = Affine::Identity();
  affine.linear() = matrixOf(info.geometry.direction) * pointOf(info.geometry.spacing).asDiagonal();
  affine.translation() = pointOf(info.geometry.worldOf(info.start));
  return affine;
}

Affine between(const ImageInfo& from, const ImageInfo& to) {
  const ImageInfo moved{.start = from.start, .geometry = geometryIn(from, to)};
  if (from.geometry.located != to.geometry.located || moved.geometry == to.geometry) {
    return Affine(Eigen::Translation3d(pointOf(from.start) - pointOf(to.start)));
  }
  return indexToWorld(to).inverse() * indexToWorld(moved);
}

Eigen::AlignedBox3d boundsOf(const ImageInfo& info) {
  return {Point::Constant(-0.5), Point(extentOf(info).array() - 0.5)};
}

Index voxelAt(const ImageInfo& info, const Point& index) {
  const Point nearest = rounded(index);
  if (!boundsOf(info).contains(nearest)) {
    return -1;
  }
  const Eigen::Vector3<Index> whole = nearest.cast<Index>();
  return (whole.z() * info.size[1] + whole.y()) * info.size[0] + whole.x();
}

bool isAnatomy(const ImageInfo& info) { return info.geometry.located && info.chart == nullptr && info.axes >= 3; }

}  // namespace voxloom::gui
