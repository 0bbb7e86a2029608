#include "framework/io/nifti_geometry.h"

#include <nifti1_io.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <format>

#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr std::string_view metadataKey = "nifti.placement";
/// NIfTI's world is RAS and ours is LPS.
constexpr Vector3<double> flip{-1, -1, 1};
constexpr std::array<std::string_view, 4> unitNames{"", "m", "mm", "um"};

/// Only these fields travel to outputs, so no description of a patient does.
void copyPlacement(const nifti_1_header& from, nifti_1_header& to) {
  constexpr std::size_t begin = offsetof(nifti_1_header, qform_code);
  constexpr std::size_t end = offsetof(nifti_1_header, intent_name);
  std::memcpy(reinterpret_cast<std::byte*>(&to) + begin, reinterpret_cast<const std::byte*>(&from) + begin,
              end - begin);
  std::copy_n(std::begin(from.pixdim), 5, std::begin(to.pixdim));
  to.xyzt_units = from.xyzt_units;
}

double stepAlong(const nifti_1_header& header, int axis) {
  const float step = std::abs(header.pixdim[axis + 1]);
  return step > 0 && std::isfinite(step) ? step : 1;
}

Geometry unplaced(const nifti_1_header& header) {
  const std::size_t unit = XYZT_TO_SPACE(header.xyzt_units);
  return {.spacing = {stepAlong(header, 0), stepAlong(header, 1), stepAlong(header, 2)},
          .unit = std::string(unit < unitNames.size() ? unitNames.at(unit) : ""),
          .volumeSpacing = stepAlong(header, 3)};
}

/// Nothing if the matrix is singular or not finite.
std::optional<Geometry> placedBy(const mat44& matrix, const nifti_1_header& header) {
  Geometry geometry = unplaced(header);
  geometry.located = true;
  for (int axis = 0; axis < 3; ++axis) {
    geometry.spacing[axis] =
        std::hypot(double{matrix.m[0][axis]}, double{matrix.m[1][axis]}, double{matrix.m[2][axis]});
    geometry.origin[axis] = flip[axis] * matrix.m[axis][3];
    for (int row = 0; row < 3; ++row) {
      geometry.direction[row][axis] = flip[row] * matrix.m[row][axis] / geometry.spacing[axis];
    }
  }
  const bool sound =
      std::abs(determinant(geometry.direction)) > 1e-3 && std::isfinite(dot(geometry.origin, geometry.origin));
  return sound ? std::optional(geometry) : std::nullopt;
}

std::optional<Geometry> fromSform(const nifti_1_header& header) {
  mat44 matrix{};
  std::ranges::copy(header.srow_x, std::begin(matrix.m[0]));
  std::ranges::copy(header.srow_y, std::begin(matrix.m[1]));
  std::ranges::copy(header.srow_z, std::begin(matrix.m[2]));
  return header.sform_code > 0 ? placedBy(matrix, header) : std::nullopt;
}

std::optional<Geometry> fromQform(const nifti_1_header& header) {
  const auto step = [&](int axis) { return static_cast<float>(stepAlong(header, axis)); };
  const mat44 matrix =
      nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x, header.qoffset_y,
                             header.qoffset_z, step(0), step(1), step(2), header.pixdim[0]);
  return header.qform_code > 0 ? placedBy(matrix, header) : std::nullopt;
}

Geometry geometryOf(const nifti_1_header& header) {
  return fromSform(header).value_or(fromQform(header).value_or(unplaced(header)));
}

double shearOf(const Matrix3<double>& direction) {
  const auto column = [&](int axis) {
    return Vector3<double>{direction[0][axis], direction[1][axis], direction[2][axis]};
  };
  return std::max(
      {std::abs(dot(column(0), column(1))), std::abs(dot(column(0), column(2))), std::abs(dot(column(1), column(2)))});
}

}  // namespace

void readNiftiGeometry(const nifti_1_header& header, ImageInfo& info, const Warn& warn) {
  info.geometry = geometryOf(header);
  nifti_1_header placement{};
  copyPlacement(header, placement);
  info.metadata.emplace(metadataKey, placement);

  const std::optional<Geometry> sform = fromSform(header);
  const std::optional<Geometry> qform = fromQform(header);
  if (header.sform_code > 0 && !sform) {
    warn(std::format("its sform is singular or not finite, so {} is used", qform ? "its qform" : "only its spacing"));
  } else if (const double shear = shearOf(info.geometry.direction); shear > 1e-4) {
    warn(std::format("its sform is sheared by {:.2g}; filters treat the axes as perpendicular", shear));
  } else if (sform && qform) {
    const Vector3<Index> corner = info.region().size;
    const Vector3<double> a = sform->worldOf(corner);
    const Vector3<double> b = qform->worldOf(corner);
    if (std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) > std::ranges::min(sform->spacing) / 2) {
      warn("its qform and sform disagree; the sform is used, and both are copied to NIfTI outputs");
    }
  }
}

void writeNiftiGeometry(const ImageInfo& info, nifti_1_header& header) {
  const Geometry& geometry = info.geometry;
  nifti_1_header placement{};
  if (const auto kept = info.metadata.find(metadataKey); kept != info.metadata.end()) {
    placement = std::any_cast<const nifti_1_header&>(kept->second);
    if (geometryOf(placement) == geometry && info.start == Vector3<Index>{}) {
      copyPlacement(placement, header);
      return;
    }
  }
  const Vector3<double> origin = geometry.worldOf(info.start);
  mat44 matrix{};
  for (int row = 0; row < 3; ++row) {
    header.pixdim[row + 1] = static_cast<float>(geometry.spacing[row]);
    matrix.m[row][3] = static_cast<float>(flip[row] * origin[row]);
    for (int axis = 0; axis < 3; ++axis) {
      matrix.m[row][axis] = static_cast<float>(flip[row] * geometry.direction[row][axis] * geometry.spacing[axis]);
    }
  }
  header.pixdim[4] = static_cast<float>(geometry.volumeSpacing);
  header.xyzt_units =
      static_cast<char>((std::ranges::find(unitNames, geometry.unit) - unitNames.begin()) % std::ssize(unitNames));
  header.xyzt_units = static_cast<char>(header.xyzt_units | XYZT_TO_TIME(placement.xyzt_units));
  if (geometry.located) {
    // A part of an image, or the same on another grid, is still in the space that its file named.
    const short space = placement.sform_code > 0 ? placement.sform_code : placement.qform_code;
    header.qform_code = header.sform_code = std::max<short>(space, NIFTI_XFORM_SCANNER_ANAT);
    std::ranges::copy(matrix.m[0], std::begin(header.srow_x));
    std::ranges::copy(matrix.m[1], std::begin(header.srow_y));
    std::ranges::copy(matrix.m[2], std::begin(header.srow_z));
    nifti_mat44_to_quatern(matrix, &header.quatern_b, &header.quatern_c, &header.quatern_d, &header.qoffset_x,
                           &header.qoffset_y, &header.qoffset_z, nullptr, nullptr, nullptr, std::data(header.pixdim));
  }
}

}  // namespace voxloom
