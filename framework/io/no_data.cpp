#include "framework/io/no_data.h"

#include <algorithm>
#include <cmath>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

constexpr Index valuesPerTask = 1 << 18;

/// Files spell a float's marker with too few digits or too many, so it is rounded like the pixels.
template <class T>
std::optional<T> markerAs(double marker) {
  const auto lowest = static_cast<double>(std::numeric_limits<T>::lowest());
  const auto highest = static_cast<double>(std::numeric_limits<T>::max());
  if constexpr (std::is_floating_point_v<T>) {
    const bool isAtLimit = std::abs(std::abs(marker) / highest - 1) < 1e-5;
    return static_cast<T>(isAtLimit ? std::copysign(highest, marker) : marker);
  } else {
    const bool fits = marker == std::round(marker) && marker >= lowest && marker < highest + 1;
    return fits ? std::optional(static_cast<T>(marker)) : std::nullopt;
  }
}

}  // namespace

Image withNoDataAsNan(const Image& image, double marker) {
  return image.readOnHost().visit([&]<class T>(const T* values) {
    using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;
    const std::optional<T> stored = markerAs<T>(marker);
    if (!stored) {
      return image;
    }
    ImageInfo info = image.info().withType(pixelTypeOf<Real>());
    info.noData = {.marker = marker, .type = image.info().type};
    if (std::is_same_v<T, std::uint8_t> && !info.range) {
      info.range = {0, 255};  // so that a photograph saved again keeps its brightness
    }
    if (std::isnan(marker)) {
      return image.describedAs(info);
    }
    Image result(info);
    Real* const reals = result.writeOnHost<Real>().data();
    CpuExecutor().parallelFor(info.values(), valuesPerTask, [&](Index begin, Index end) {
      std::transform(values + begin, values + end, reals + begin, [marked = *stored](T value) {
        return value == marked ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(value);
      });
    });
    return result;
  });
}

std::optional<Image> withNoDataAsStored(const Image& image) {
  const ImageInfo& info = image.info();
  if (!info.noData || std::isnan(info.noData->marker)) {
    return std::nullopt;
  }
  const auto [marker, type] = *info.noData;
  Image marked(info);
  withPixelType(info.type, [&]<class T>(T) {
    std::ranges::replace_copy_if(
        image.readOnHost<T>(), marked.writeOnHost<T>().begin(), [](T value) { return std::isnan(value); },
        markerAs<T>(marker).value_or(0));
  });
  CpuExecutor cpu;
  marked = converted(cpu, marked, type);
  const Image back = withNoDataAsNan(marked, marker);
  const bool isUnchanged = back.info().type == info.type && withPixelType(info.type, [&]<class T>(T) {
                             return std::ranges::equal(image.readOnHost<T>(), back.readOnHost<T>(), [](T a, T b) {
                               return a == b || (std::isnan(a) && std::isnan(b));
                             });
                           });
  return isUnchanged ? std::optional(marked) : std::nullopt;
}

}  // namespace voxloom
