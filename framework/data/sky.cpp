#include "framework/data/sky.h"

#include <cmath>
#include <format>

namespace voxloom {
namespace {

std::string sexagesimal(Index ticks, Index ticksPerSecond, int decimals) {
  const Index seconds = ticks / ticksPerSecond;
  return std::format("{:02}:{:02}:{:02}.{:0{}}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     ticks % ticksPerSecond, decimals);
}

}  // namespace

std::string skyText(SkyPoint point) {
  if (!std::isfinite(point.ra + point.dec)) {
    return "off the sky";
  }
  constexpr Index millisecondsPerDay = 86'400'000;
  const Index time = std::llround((point.ra / 360 - std::floor(point.ra / 360)) * millisecondsPerDay);
  return std::format("RA {}, Dec {}{}", sexagesimal(time % millisecondsPerDay, 1000, 3), point.dec < 0 ? '-' : '+',
                     sexagesimal(std::llround(std::abs(point.dec) * 360'000), 100, 2));
}

std::optional<std::string> frameMismatch(const ImageInfo& image, const ImageInfo& other) {
  if (image.chart == nullptr || other.chart == nullptr || isCelestial(image) != isCelestial(other) ||
      image.chart->otherFrame == other.chart->otherFrame) {
    return std::nullopt;
  }
  if (!isCelestial(image)) {
    const bool areKnown = !image.chart->otherFrame.empty() && !other.chart->otherFrame.empty();
    return areKnown ? std::optional(std::format("its coordinate system is {}, not {}, and maps are not reprojected",
                                                image.chart->otherFrame, other.chart->otherFrame))
                    : std::nullopt;
  }
  const auto frameOf = [](const ImageInfo& info) { return isOnSky(info) ? "ICRS" : info.chart->otherFrame; };
  return std::format("its frame on the sky is {}, not {}", frameOf(image), frameOf(other));
}

bool shareWorld(const Chart& first, const Chart& second) {
  const Vector3<double> apart = second.fromSky(first.toSky({}));
  return std::hypot(apart[0], apart[1]) < 1e-4;
}

Geometry geometryIn(const ImageInfo& image, const ImageInfo& other) {
  Geometry geometry = image.geometry;
  if (const std::optional<double> ratio = unitRatio(geometry.unit, other.geometry.unit)) {
    geometry.unit = other.geometry.unit;
    for (int axis = 0; axis < 3; ++axis) {
      geometry.spacing.at(axis) *= *ratio;
      geometry.origin.at(axis) *= *ratio;
    }
  }
  if (!isCelestial(image) || !isCelestial(other) || frameMismatch(image, other) ||
      shareWorld(*image.chart, *other.chart)) {
    return geometry;
  }
  const auto there = [&](const Vector3<Index>& index) {
    return other.chart->fromSky(image.chart->toSky(image.geometry.worldOf(index)));
  };
  const Vector3<Index> centre{image.start[0] + image.size[0] / 2, image.start[1] + image.size[1] / 2, 0};
  for (int axis = 0; axis < 2; ++axis) {
    const Index reach = image.size.at(axis) / 2 + 1;
    const Vector3<double> after = there({centre[0] + (1 - axis) * reach, centre[1] + axis * reach, 0});
    const Vector3<double> before = there({centre[0] - (1 - axis) * reach, centre[1] - axis * reach, 0});
    const double length = std::hypot(after[0] - before[0], after[1] - before[1]);
    geometry.spacing.at(axis) = length / static_cast<double>(2 * reach);
    geometry.direction[0].at(axis) = (after[0] - before[0]) / length;
    geometry.direction[1].at(axis) = (after[1] - before[1]) / length;
  }
  const Vector3<double> wanted = there(centre);
  const Vector3<double> found = geometry.worldOf(centre);
  geometry.origin[0] += wanted[0] - found[0];
  geometry.origin[1] += wanted[1] - found[1];
  return geometry;
}

}  // namespace voxloom
