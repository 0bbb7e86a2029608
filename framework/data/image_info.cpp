#include "framework/data/image_info.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "framework/data/sky.h"

namespace voxloom {

Region Region::ofBox(const std::vector<double>& corners) {
  const std::size_t axes = corners.size() / 2;
  Region region{.size = {0, 0, Index{1} << 40}};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    region.start.at(axis) = static_cast<Index>(corners[axis]);
    region.size.at(axis) = static_cast<Index>(corners[axes + axis] - corners[axis]);
  }
  return region;
}

Region Region::grownBy(const Vector3<Index>& margin) const {
  Region grown = *this;
  for (int axis = 0; axis < 3; ++axis) {
    grown.start[axis] -= margin[axis];
    grown.size[axis] += 2 * margin[axis];
  }
  return grown;
}

Region Region::within(const Region& bounds) const {
  Region common;
  for (int axis = 0; axis < 3; ++axis) {
    const Index end = std::min(start[axis] + size[axis], bounds.start[axis] + bounds.size[axis]);
    common.start[axis] = std::max(start[axis], bounds.start[axis]);
    common.size[axis] = std::max<Index>(end - common.start[axis], 0);
  }
  return common;
}

Region Region::moved(const Region& from, const Region& to) const {
  Region result = *this;
  for (int axis = 0; axis < 3; ++axis) {
    result.start[axis] += to.start[axis] - from.start[axis];
  }
  return result;
}

std::optional<double> unitRatio(std::string_view from, std::string_view to) {
  static const std::map<std::string_view, double> nanometres{
      {"nm", 1}, {"um", 1e3}, {"mm", 1e6}, {"cm", 1e7}, {"m", 1e9}};
  if (nanometres.contains(from) && nanometres.contains(to)) {
    return nanometres.at(from) / nanometres.at(to);
  }
  return from == to ? std::optional(1.0) : std::nullopt;
}

Vector3<double> Geometry::worldOf(const Vector3<Index>& index) const {
  return worldAt({static_cast<double>(index[0]), static_cast<double>(index[1]), static_cast<double>(index[2])});
}

Vector3<double> Geometry::worldAt(const Vector3<double>& index) const {
  Vector3<double> scaled{};
  for (int axis = 0; axis < 3; ++axis) {
    scaled[axis] = spacing[axis] * index[axis];
  }
  const Vector3<double> offset = multiply(direction, scaled);
  return {origin[0] + offset[0], origin[1] + offset[1], origin[2] + offset[2]};
}

Matrix3<double> Geometry::fibresToWorld() const {
  Matrix3<double> matrix = direction;
  // FSL takes a grid without orientation for left-handed.
  if (located && determinant(matrix) > 0) {
    for (Vector3<double>& row : matrix) {
      row[0] = -row[0];
    }
  }
  return matrix;
}

std::string ImageInfo::sizeText() const {
  std::string text = std::to_string(size[0]);
  for (int axis = 1; axis < axes; ++axis) {
    text += std::format(" x {}", size.at(axis));
  }
  return text;
}

ImageInfo ImageInfo::withType(PixelType newType) const {
  ImageInfo info = *this;
  info.type = newType;
  info.noData = noData && newType >= PixelType::Float32 ? std::optional(NoData{NAN, newType}) : std::nullopt;
  return info;
}

ImageInfo ImageInfo::withRegion(const Region& newRegion) const {
  ImageInfo info = *this;
  info.start = newRegion.start;
  std::ranges::copy(newRegion.size, info.size.begin());
  return info;
}

ImageInfo ImageInfo::shownAs(Display hint, std::optional<std::array<double, 2>> limits) const {
  ImageInfo info = *this;
  info.display = hint;
  info.range = limits;
  return info;
}

ImageInfo ImageInfo::map(PixelType newType, Index newVolumes) const {
  ImageInfo info = withType(newType).shownAs(Display::Intensity);
  info.components = 1;
  info.size[3] = newVolumes;
  info.axes = newVolumes > 1 ? 4 : std::min(axes, 3);
  info.source.clear();
  return info;
}

AxisOrder AxisOrder::between(const ImageInfo& image, const ImageInfo& reference) {
  const auto isInWorld = [](const ImageInfo& info) { return info.geometry.located && info.chart == nullptr; };
  const auto axisOf = [](const ImageInfo& info, int axis) {
    const Matrix3<double>& direction = info.geometry.direction;
    return Vector3<double>{direction[0][axis], direction[1][axis], direction[2][axis]};
  };
  AxisOrder order{.source = {-1, -1, -1}};
  for (int axis = 0; axis < 3; ++axis) {
    for (int source = 0; source < 3; ++source) {
      if (const double cosine = dot(axisOf(image, source), axisOf(reference, axis)); std::abs(cosine) > 0.999) {
        order.source[axis] = source;
        order.isReversed[axis] = cosine < 0;
      }
    }
  }
  const bool isComplete = std::ranges::is_permutation(order.source, AxisOrder().source);
  return isComplete && isInWorld(image) && isInWorld(reference) ? order : AxisOrder();
}

ImageInfo AxisOrder::appliedTo(const ImageInfo& image) const {
  if (*this == AxisOrder()) {
    return image;
  }
  ImageInfo info = image;
  Vector3<Index> corner = image.start;
  for (int axis = 0; axis < 3; ++axis) {
    const int from = source[axis];
    corner[from] += isReversed[axis] ? image.size[from] - 1 : 0;
    info.size[axis] = image.size[from];
    info.geometry.spacing[axis] = image.geometry.spacing[from];
    for (int row = 0; row < 3; ++row) {
      info.geometry.direction[row][axis] = image.geometry.direction[row][from] * (isReversed[axis] ? -1 : 1);
    }
  }
  info.axes = std::max(image.axes, info.size[2] > 1 ? 3 : 2);
  info.start = {};
  info.geometry.origin = image.geometry.worldOf(corner);
  info.source.clear();
  return info;
}

std::optional<std::string> gridMismatch(const ImageInfo& image, const ImageInfo& reference) {
  if (image.region().size != reference.region().size) {
    return std::format("its size is {}, not {}", image.sizeText(), reference.map(reference.type).sizeText());
  }
  if (!image.geometry.located || !reference.geometry.located) {
    return std::nullopt;
  }
  if (std::optional<std::string> mismatch = frameMismatch(image, reference)) {
    return mismatch;
  }
  const Vector3<double>& spacing = reference.geometry.spacing;
  const double voxel = *std::min_element(spacing.begin(), spacing.begin() + std::min(reference.axes, 3));
  const Geometry moved = geometryIn(image, reference);
  for (int corner = 0; corner < 8; ++corner) {
    const auto placeIn = [&](const ImageInfo& info, const Geometry& geometry) {
      Vector3<Index> index = info.start;
      for (int axis = 0; axis < 3; ++axis) {
        index[axis] += ((corner >> axis) & 1) * (info.size[axis] - 1);
      }
      return geometry.worldOf(index);
    };
    const Vector3<double> a = placeIn(image, moved);
    const Vector3<double> b = placeIn(reference, reference.geometry);
    const double apart = std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) / voxel;
    if (!(apart <= 0.01)) {
      return std::format("its {} differs, by {:.3g} voxels at a corner",
                         corner == 0 ? "origin" : "spacing or orientation", apart);
    }
  }
  return std::nullopt;
}

}  // namespace voxloom
