#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <map>
#include <numbers>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"
#include "plugins/dicom/gdcm/slice.h"

namespace voxloom::dicom {
namespace {

/// Positions are stored as short decimals.
constexpr double samePlace = 0.01;

/// The slices at one place along their normal, in the order of their numbers.
struct Level {
  double height;
  std::vector<Image> images;
};

void requireAlike(const Slice& slice, const Slice& first) {
  const ImageInfo& a = slice.image.info();
  const ImageInfo& b = first.image.info();
  bool isAlike =
      a.size == b.size && a.size[2] == 1 && a.components == b.components && a.geometry.located == b.geometry.located;
  for (int i = 0; i < 6; ++i) {
    const auto entry = [&](const Geometry& geometry) {
      return geometry.direction[i / 2][i % 2] * geometry.spacing[i % 2];
    };
    isAlike = isAlike && std::abs(entry(a.geometry) - entry(b.geometry)) < 1e-3 * b.geometry.spacing[i % 2];
  }
  if (!isAlike) {
    throw Error(std::format(
        "{} and {} differ in size or orientation or have several frames, so they make no stack. Read one file",
        first.file.filename().string(), slice.file.filename().string()));
  }
}

std::vector<Level> levelsOf(std::vector<Slice> slices) {
  const Matrix3<double> direction = slices.front().image.info().geometry.direction;
  const auto heightOf = [&](const Slice& slice) {
    const Geometry& geometry = slice.image.info().geometry;
    return !geometry.located ? slice.location.value_or(0)
                             : dot(geometry.origin, {direction[0][2], direction[1][2], direction[2][2]});
  };
  std::ranges::stable_sort(slices, {}, heightOf);
  std::vector<Level> levels;
  for (auto first = slices.begin(); first != slices.end();) {
    const double height = heightOf(*first);
    const auto end =
        std::find_if(first, slices.end(), [&](const Slice& slice) { return !(heightOf(slice) - height < samePlace); });
    std::ranges::stable_sort(first, end, {}, &Slice::instance);
    std::transform(first, end, std::back_inserter(levels.emplace_back(height).images), std::mem_fn(&Slice::image));
    if (levels.back().images.size() != levels.front().images.size() || end == first) {
      throw Error(std::format("it has {} image(s) at {:g} mm but {} at {:g} mm: files are missing or doubled",
                              levels.front().images.size(), levels.front().height, levels.back().images.size(),
                              height));
    }
    first = end;
  }
  return levels;
}

/// If they are not evenly spaced, how many slices that are should span them.
std::optional<Index> countToInterpolate(const std::vector<Level>& levels, const Warn& warn) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    steps.push_back(levels[i].height - levels[i - 1].height);
  }
  if (steps.empty() ||
      std::ranges::max(steps) - std::ranges::min(steps) < std::max(0.02 * steps.front(), 2 * samePlace)) {
    return std::nullopt;
  }
  const double finest = std::ranges::min(steps);
  const std::size_t widest = std::ranges::max_element(steps) - steps.begin();
  const double count = 1 + std::round((levels.back().height - levels.front().height) / finest);
  const std::string gap = std::format("its slices are {:g} mm apart, but with a gap of {:g} mm after {:g} mm", finest,
                                      steps[widest], levels[widest].height);
  if (count > 4 * static_cast<double>(levels.size())) {
    throw Error(gap + ": too much is missing to make a volume");
  }
  warn(std::format("{}. The {} slices are interpolated to {} even ones, so that all lie in their true places", gap,
                   levels.size(), count));
  return static_cast<Index>(count);
}

/// A slice that lies to one side of the line through the first and the last would be stacked in the wrong place.
void requireInLine(const std::vector<Level>& levels) {
  const Geometry& first = levels.front().images.front().info().geometry;
  const Vector3<double>& last = levels.back().images.front().info().geometry.origin;
  for (const Level& level : levels) {
    const double share = levels.size() == 1
                             ? 0
                             : (level.height - levels.front().height) / (levels.back().height - levels.front().height);
    for (const Image& image : level.images) {
      Vector3<double> aside = image.info().geometry.origin;
      for (int axis = 0; axis < 3; ++axis) {
        aside[axis] -= std::lerp(first.origin[axis], last[axis], share);
      }
      if (const double length = std::sqrt(dot(aside, aside)); length > std::max(first.spacing[0] / 2, 10 * samePlace)) {
        throw Error(std::format("its slice at {:g} mm lies {:.3g} mm to the side of the others, so they make no stack",
                                level.height, length));
      }
    }
  }
}

void dropCopies(std::vector<Slice>& slices, const Warn& warn) {
  std::map<std::tuple<std::string, double, std::optional<double>, Vector3<double>>, Image> seen;
  const std::size_t copies = std::erase_if(slices, [&](const Slice& slice) {
    // Some anonymisers give all images one id.
    const ImageInfo& info = slice.image.info();
    const auto [first, isNew] =
        seen.emplace(std::tuple(slice.id, slice.instance, slice.location, info.geometry.origin), slice.image);
    return !isNew && !slice.id.empty() && first->second.info().bytes() == info.bytes() &&
           std::memcmp(first->second.readOnHost().data, slice.image.readOnHost().data, info.bytes()) == 0;
  });
  if (copies > 0) {
    warn(std::format("{} file(s) are copies of others, and are left out", copies));
  }
}

Geometry geometryOf(const std::vector<Level>& levels, Index count, const Warn& warn) {
  Geometry geometry = levels.front().images.front().info().geometry;
  if (!geometry.located) {
    geometry.spacing[2] =
        count > 1 ? (levels.back().height - levels.front().height) / static_cast<double>(count - 1) : 1;
    return geometry;
  }
  Vector3<double> span = levels.back().images.front().info().geometry.origin;
  std::ranges::transform(span, geometry.origin, span.begin(), std::minus());
  if (const double length = std::sqrt(dot(span, span)); count > 1) {
    geometry.spacing[2] = length / static_cast<double>(count - 1);
    const double tilt = std::acos(std::min((levels.back().height - levels.front().height) / length, 1.0));
    for (int row = 0; row < 3 && tilt > 1e-3; ++row) {
      geometry.direction[row][2] = span[row] / length;
    }
    if (tilt > 1e-3) {
      warn(std::format(
          "its gantry is tilted by {:.1f} degrees, so its grid is sheared; filters treat the axes as perpendicular",
          tilt * 180 / std::numbers::pi));
    }
  }
  return geometry;
}

Image between(const Image& below, const Image& above, double share) {
  CpuExecutor cpu;
  const std::array reals{converted(cpu, below, PixelType::Float64), converted(cpu, above, PixelType::Float64)};
  Image mixed(reals[0].info());
  std::ranges::transform(reals[0].readOnHost<double>(), reals[1].readOnHost<double>(),
                         mixed.writeOnHost<double>().begin(),
                         [&](double a, double b) { return std::lerp(a, b, share); });
  return mixed;
}

}  // namespace

Image stacked(std::vector<Slice> slices, const Warn& warn) {
  if (slices.front().isMosaic) {
    throw Error("it is a Siemens mosaic, whose slices lie side by side; convert it with dcm2niix");
  }
  dropCopies(slices, warn);
  if (slices.size() == 1) {
    return slices.front().image;
  }
  ImageInfo info = slices.front().image.info();
  for (const Slice& slice : slices) {
    requireAlike(slice, slices.front());
    info.type = slice.image.info().type == info.type ? info.type : PixelType::Float64;
  }
  const std::vector<Level> levels = levelsOf(std::move(slices));
  requireInLine(levels);
  const std::optional<Index> count = countToInterpolate(levels, warn);
  info.size[2] = count.value_or(std::ssize(levels));
  info.size[3] = std::ssize(levels.front().images);
  info.axes = info.volumes() > 1 ? 4 : 3;
  info.geometry = geometryOf(levels, info.size[2], warn);

  Image result(info);
  auto* const pixels = static_cast<std::byte*>(result.writeOnHost());
  CpuExecutor cpu;
  const bool isEven = !count;
  for (Index z = 0; z < info.size[2]; ++z) {
    const double height = std::lerp(levels.front().height, levels.back().height,
                                    static_cast<double>(z) / static_cast<double>(std::max<Index>(info.size[2] - 1, 1)));
    const auto above =
        isEven ? levels.begin() + z : std::ranges::lower_bound(levels, height - samePlace, {}, &Level::height);
    for (Index volume = 0; volume < info.volumes(); ++volume) {
      Image slice = above->images[volume];
      if (!isEven && above->height > height + samePlace) {
        const Level& below = *std::prev(above);
        slice = between(below.images[volume], slice, (height - below.height) / (above->height - below.height));
      }
      slice = converted(cpu, slice, info.type);
      std::memcpy(pixels + (volume * info.size[2] + z) * slice.info().bytes(), slice.readOnHost().data,
                  slice.info().bytes());
    }
  }
  return result;
}

}  // namespace voxloom::dicom
