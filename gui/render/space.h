#pragma once

// Between pixels and the world. An index here counts from an image's first pixel, whose centre is at 0.

#include <Eigen/Geometry>

#include "framework/data/image_info.h"

namespace voxloom::gui {

using Point = Eigen::Vector3d;
using Affine = Eigen::Affine3d;

template <class T>
Point pointOf(const Vector3<T>& vector) {
  return Eigen::Map<const Eigen::Vector3<T>>(vector.data()).template cast<double>();
}

inline Vector3<double> arrayOf(const Point& point) { return {point.x(), point.y(), point.z()}; }
inline Point extentOf(const ImageInfo& info) { return pointOf(info.region().size); }
inline Point rounded(const Point& index) { return (index.array() + 0.5).floor(); }

Eigen::Matrix3d matrixOf(const Matrix3<double>& rows);
Affine indexToWorld(const ImageInfo& info);
/// Through the world, unless only one of the two has a place in it.
Affine between(const ImageInfo& from, const ImageInfo& to);

/// What an image covers, in its own indices.
Eigen::AlignedBox3d boundsOf(const ImageInfo& info);
/// The nearest voxel's offset in a volume, or -1 outside the image.
Index voxelAt(const ImageInfo& info, const Point& index);

/// Whether its world is a patient's, with left, right, front and back.
bool isAnatomy(const ImageInfo& info);

}  // namespace voxloom::gui
