#include "kernels/image/masks.h"

#include <cmath>
#include <limits>

#include "kernels/core/count.h"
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

/// A line is one component of a row.
template <class T, class Count>
struct KeepPositive {
  CopyBlock block;
  Count components;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const auto rowIn = [&](const CopyBlock::Axes& strides) {
      return line[1] * strides[2] + line[2] * strides[3] + line[3] * strides[4];
    };
    const T* upper = static_cast<const T*>(block.input) + rowIn(block.inputStrides);
    T* lower = static_cast<T*>(block.output) + rowIn(block.outputStrides) + line[0];
    fill(lower, components, [&](Index x) {
      const T* pixel = upper + x * block.inputStrides[1];
      double sum = 0;
      for (int component = 0; component < components; ++component) {
        sum += static_cast<double>(pixel[component * block.inputStrides[0]]);
      }
      const T own = pixel[components == 1 ? 0 : line[0] * block.inputStrides[0]];
      const T before = lower[x * components];
      return sum > 0 ? own : before;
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
  const CopyBlock::Axes& size = block.size;
  withPixelType(block.type, [&]<class T>(T) {
    const auto copy = [&]<class Count>(Count components) {
      fillLines(executor, size[1], {size[0], size[2], size[3], size[4]}, KeepPositive<T, Count>{block, components});
    };
    size[0] == 1 ? copy(Exactly<1>{}) : copy(size[0]);
  });
}

}  // namespace voxloom::image
