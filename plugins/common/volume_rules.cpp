#include "plugins/common/volume_rules.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "framework/data/image_ops.h"
#include "kernels/core/error.h"

namespace voxloom::image {

ImageInfo planeOf(const ImageInfo& info, int axis, double position) {
  Vector3<double> first{};
  std::ranges::copy(info.start, first.begin());
  first.at(axis) += position;
  ImageInfo plane = info;
  plane.start = {};
  plane.geometry.origin = info.geometry.worldAt(first);
  const auto moveToThird = [axis](auto& values) {
    std::rotate(values.begin() + axis, values.begin() + axis + 1, values.begin() + 3);
  };
  moveToThird(plane.size);
  moveToThird(plane.geometry.spacing);
  std::ranges::for_each(plane.geometry.direction, moveToThird);
  plane.size[2] = 1;
  if (info.axes == 3 && !info.geometry.located) {
    plane.axes = 2;
  }
  if (axis < 2) {
    plane.source.clear();
    if (!info.geometry.located) {
      plane.geometry.direction = Geometry{}.direction;
      plane.geometry.origin = {};
      plane.chart = nullptr;
    } else {
      plane.axes = std::max(info.axes, 3);  // two axes cannot say how the plane is tilted
    }
    if (info.display == Display::FibreDirections || info.display == Display::Vectors) {
      plane.display = Display::Diverging;  // their components still follow the old axes
    }
  }
  return plane;
}

ImageInfo oneVolumeOf(const ImageInfo& info) {
  ImageInfo volume = info.map(info.type);
  volume.components = info.components;
  const bool needsAllVolumes =
      info.volumes() > 1 && info.components == 1 &&
      (info.display == Display::Colour || info.display == Display::FibreDirections || info.display == Display::Vectors);
  return volume.shownAs(needsAllVolumes ? Display::Intensity : info.display, info.range);
}

ImageInfo blendOf(const ImageInfo& input, PixelType type) {
  ImageInfo output = input.withType(type);
  if (input.type == PixelType::UInt8 && !input.range) {
    output.range = {0, 255};  // so that a photograph saved again keeps its brightness
  }
  return output.shownAs(input.display == Display::Colour ? Display::Colour : Display::Intensity, output.range);
}

ImageInfo smoothed(const ImageInfo& input) {
  return blendOf(input, input.type == PixelType::Float64 ? PixelType::Float64 : PixelType::Float32);
}

Limits radiusUpTo(double pixels) {
  return {.minimum = 0, .maximum = pixels, .unit = "pixels", .most = 3, .wholeNumbers = true};
}

Vector3<int> radiusOf(const ImageInfo& info, const std::vector<double>& given) {
  Vector3<int> radius{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t which = given.size() == 1 ? 0 : axis;
    radius.at(axis) = which < given.size() && (axis < 2 || info.size[2] > 1) ? static_cast<int>(given[which]) : 0;
  }
  return radius;
}

double outsideValue(const ImageInfo& output, std::optional<double> given) {
  requireHolds(output.type, "outside", given.value_or(0));
  return given.value_or(output.noData ? NAN : 0);
}

void requireHolds(PixelType type, const char* parameter, double value) {
  const bool holds = withPixelType(type, [&]<class T>(T) {
    using Range = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      return value == std::round(value) && value >= static_cast<double>(Range::lowest()) &&
             value < std::ldexp(1.0, Range::digits);
    } else {
      return std::abs(value) <= Range::max();
    }
  });
  if (!holds) {
    throw UsageError(
        std::format("'{}' is {}, which the output's type, {}, cannot hold", parameter, value, nameOf(type)));
  }
}

}  // namespace voxloom::image
