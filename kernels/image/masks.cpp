#include "kernels/image/masks.h"

#include <cmath>
#include <limits>

#include "kernels/core/pointwise.h"

namespace voxloom::image {
namespace {

template <class T>
struct Between {
  T lower;
  T upper;

  VOXLOOM_KERNEL void operator()(T value, std::uint8_t& mark) const {
    mark = lower <= value && value <= upper ? 255 : 0;
  }
};

template <class T>
Between<T> between(const Threshold& threshold) {
  if constexpr (std::is_floating_point_v<T>) {
    return {static_cast<T>(threshold.lower), static_cast<T>(threshold.upper)};
  } else {
    constexpr T lowest = std::numeric_limits<T>::lowest();
    constexpr T highest = std::numeric_limits<T>::max();
    const double lower = std::max(std::ceil(threshold.lower), static_cast<double>(lowest));
    const double upper = std::min(std::floor(threshold.upper), static_cast<double>(highest));
    if (lower > upper) {
      return {highest, lowest};
    }
    // As a double, the highest 64-bit value is one too many.
    const auto narrow = [](double bound) {
      return bound < static_cast<double>(highest) ? static_cast<T>(bound) : highest;
    };
    return {narrow(lower), narrow(upper)};
  }
}

template <class T>
struct KeepInside {
  T outside;

  VOXLOOM_KERNEL void operator()(T value, std::uint8_t mask, T& result) const { result = mask != 0 ? value : outside; }
};

/// A line is one component of one volume.
template <class T>
struct KeepComponents {
  ApplyMask job;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Index start = line[1] * job.voxels * job.components + line[0];
    const T* from = static_cast<const T*>(job.input.data) + start;
    const KeepInside<T> keep{static_cast<T>(job.outside)};
    fill(static_cast<T*>(job.output) + start, job.components, [&](Index i) {
      T result;
      keep(from[i * job.components], job.mask[i], result);
      return result;
    });
  }
};

template <class T>
struct KeepPositive {
  Overlay job;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const T* upper = static_cast<const T*>(job.upper.data);
    T* lower = static_cast<T*>(job.lower) + line[0];
    fill(lower, job.components, [&](Index i) {
      double sum = 0;
      for (Index component = 0; component < job.components; ++component) {
        sum += static_cast<double>(upper[i * job.components + component]);
      }
      return (sum > 0 ? upper + line[0] : lower)[i * job.components];
    });
  }
};

}  // namespace

void Threshold::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* values) { forEachValue(executor, count, between<T>(*this), values, output); });
}

void ApplyMask::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* values) {
    if (components * volumes == 1) {
      forEachValue(executor, voxels, KeepInside<T>{static_cast<T>(outside)}, values, mask, static_cast<T*>(output));
    } else {
      fillLines(executor, voxels, {components, volumes, 1, 1}, KeepComponents<T>{*this});
    }
  });
}

void Overlay::operator()(Backend& executor) const {
  upper.visit([&]<class T>(const T*) { fillLines(executor, pixels, {components, 1, 1, 1}, KeepPositive<T>{*this}); });
}

}  // namespace voxloom::image
