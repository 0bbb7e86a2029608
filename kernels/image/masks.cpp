#include "kernels/image/masks.h"

#include <cmath>
#include <limits>

#include "kernels/core/launch.h"

namespace voxloom::image {
namespace {

template <class T>
struct Between {
  const T* input;
  std::uint8_t* output;
  T lower;
  T upper;

  VOXLOOM_KERNEL void operator()(Index i) const {
    const T value = input[i];
    output[i] = lower <= value && value <= upper ? 255 : 0;
  }
};

template <class T>
Between<T> between(const T* input, const Threshold& threshold) {
  if constexpr (std::is_floating_point_v<T>) {
    return {input, threshold.output, static_cast<T>(threshold.lower), static_cast<T>(threshold.upper)};
  } else {
    constexpr T lowest = std::numeric_limits<T>::lowest();
    constexpr T highest = std::numeric_limits<T>::max();
    const double lower = std::max(std::ceil(threshold.lower), static_cast<double>(lowest));
    const double upper = std::min(std::floor(threshold.upper), static_cast<double>(highest));
    if (lower > upper) {
      return {input, threshold.output, highest, lowest};
    }
    // As a double, the highest 64-bit value is one too many.
    const auto narrow = [](double bound) {
      return bound < static_cast<double>(highest) ? static_cast<T>(bound) : highest;
    };
    return {input, threshold.output, narrow(lower), narrow(upper)};
  }
}

template <class T, bool OneComponent>
struct KeepInside {
  const T* input;
  const std::uint8_t* mask;
  T* output;
  Index components;
  T outside;

  VOXLOOM_KERNEL void operator()(Index i) const {
    const T value = input[i];
    output[i] = mask[OneComponent ? i : i / components] != 0 ? value : outside;
  }
};

}  // namespace

void Threshold::operator()(Backend& executor) const {
  input.visit([&](const auto* values) { forEach(executor, count, between(values, *this)); });
}

void ApplyMask::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* values) {
    const Index perVolume = components * voxels;
    for (Index volume = 0; volume < volumes; ++volume) {
      const T* from = values + volume * perVolume;
      T* to = static_cast<T*>(output) + volume * perVolume;
      if (components == 1) {
        forEach(executor, perVolume, KeepInside<T, true>{from, mask, to, components, static_cast<T>(outside)});
      } else {
        forEach(executor, perVolume, KeepInside<T, false>{from, mask, to, components, static_cast<T>(outside)});
      }
    }
  });
}

}  // namespace voxloom::image
