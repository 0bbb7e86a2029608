#include "framework/io/no_data.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

constexpr std::string_view metadataKey = "no data";
constexpr Index valuesPerTask = 1 << 18;

struct Stored {
  double marker;
  PixelType type;
};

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
  ImageInfo info = image.info();
  info.metadata.insert_or_assign(std::string(metadataKey), Stored{marker, info.type});
  Image result = image.describedAs(info);
  image.readOnHost().visit([&]<class T>(const T* values) {
    using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;
    const std::optional<T> stored = markerAs<T>(marker);
    if (!stored || std::find(values, values + info.values(), *stored) == values + info.values()) {
      return;
    }
    result = Image(info.withType(pixelTypeOf<Real>()));
    Real* const reals = result.writeOnHost<Real>().data();
    CpuExecutor().parallelFor(info.values(), valuesPerTask, [&](Index begin, Index end) {
      std::transform(values + begin, values + end, reals + begin, [marked = *stored](T value) {
        return value == marked ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(value);
      });
    });
  });
  return result;
}

std::pair<Image, std::optional<double>> withNoDataAsStored(const Image& image) {
  const ImageInfo& info = image.info();
  const auto found = info.metadata.find(metadataKey);
  if (found == info.metadata.end()) {
    return {image, std::nullopt};
  }
  const auto [marker, type] = std::any_cast<Stored>(found->second);
  const bool isReal = info.type == PixelType::Float32 || info.type == PixelType::Float64;
  const auto isUnchanged = [](const Image& a, const Image& b) {
    return a.info().type == b.info().type &&
           std::memcmp(a.readOnHost().data, b.readOnHost().data, a.info().bytes()) == 0;
  };
  if (!isReal) {
    return {image, info.type == type && isUnchanged(withNoDataAsNan(image, marker), image) ? std::optional(marker)
                                                                                           : std::nullopt};
  }
  // A new quantity has no source, and may have any value.
  if (!info.source.empty()) {
    CpuExecutor cpu;
    Image marked(info);
    withPixelType(info.type, [&]<class T>(T) {
      std::ranges::replace_copy_if(
          image.readOnHost<T>(), marked.writeOnHost<T>().begin(), [](T value) { return std::isnan(value); },
          markerAs<T>(marker).value_or(0));
    });
    marked = converted(cpu, marked, type);
    if (isUnchanged(withNoDataAsNan(marked, marker), image)) {
      return {marked, marker};
    }
  }
  return {image, NAN};
}

}  // namespace voxloom
