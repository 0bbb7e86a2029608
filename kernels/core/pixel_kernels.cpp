#include "kernels/core/pixel_kernels.h"

#include <limits>
#include <utility>

#include "kernels/core/random.h"
#include "kernels/core/reduce.h"

namespace voxloom {
namespace {

template <class From, class To>
struct Convert {
  const From* input;
  To* output;

  VOXLOOM_KERNEL void operator()(Index i) const {
    constexpr To lowest = std::numeric_limits<To>::lowest();
    constexpr To highest = std::numeric_limits<To>::max();
    const From value = input[i];
    if constexpr (std::is_floating_point_v<To>) {
      output[i] = static_cast<To>(value);
    } else if constexpr (std::is_floating_point_v<From>) {
      const From whole = lanes::round(std::isnan(value) ? From{0} : lanes::max(value, static_cast<From>(lowest)));
      output[i] = whole >= static_cast<From>(highest) ? highest : static_cast<To>(whole);
    } else {
      const To limit = value > 0 ? highest : lowest;
      output[i] = std::in_range<To>(value) ? static_cast<To>(value) : limit;
    }
  }
};

template <class T>
struct Positive {
  const T* input;
  std::uint8_t* output;

  VOXLOOM_KERNEL void operator()(Index i) const { output[i] = input[i] > 0 ? 255 : 0; }
};

/// A run is up to `runLength` elements along the first axis, so that the CPU does its divisions once for many.
template <class T>
struct CopyRun {
  static constexpr Index runLength = onGpu ? 1 : 4096;

  CopyBlock block;

  VOXLOOM_KERNEL void operator()(Index run) const {
    const Index runsPerRow = divideUp(block.size[0], runLength);
    const Index first = run % runsPerRow * runLength;
    const T* from = static_cast<const T*>(block.input);
    T* to = static_cast<T*>(block.output);
    Index rest = run / runsPerRow;
    VOXLOOM_UNROLL
    for (int axis = 1; axis < 5; ++axis) {
      from += rest % block.size[axis] * block.inputStrides[axis];
      to += rest % block.size[axis] * block.outputStrides[axis];
      rest /= block.size[axis];
    }
    const Index last = lanes::min(first + runLength, block.size[0]);
    for (Index i = first; i < last; ++i) {
      to[i * block.outputStrides[0]] = from[i * block.inputStrides[0]];
    }
  }
};

struct Uniform {
  FillUniform job;

  VOXLOOM_KERNEL void operator()(Index i) const {
    job.output[i] = RandomStream{.seed = job.seed, .place = static_cast<std::uint64_t>(i)}.uniforms(0, 0)[0];
  }
};

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
struct RangeOfOne {
  const T* input;

  VOXLOOM_ANYWHERE ValueRange operator()(Index i) const {
    const auto value = static_cast<double>(input[i]);
    const bool finite = std::isfinite(value);
    return {.lowest = finite ? value : infinity, .highest = finite ? value : -infinity};
  }
};

struct JoinRanges {
  VOXLOOM_ANYWHERE ValueRange operator()(ValueRange a, ValueRange b) const {
    return {.lowest = std::min(a.lowest, b.lowest), .highest = std::max(a.highest, b.highest)};
  }
};

}  // namespace

void ConvertPixels::operator()(Backend& executor) const {
  input.visit([&]<class From>(const From* from) {
    withPixelType(outputType,
                  [&]<class To>(To) { forEach(executor, count, Convert<From, To>{from, static_cast<To*>(output)}); });
  });
}

void MarkPositive::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* from) { forEach(executor, count, Positive<T>{from, output}); });
}

void CopyBlock::operator()(Backend& executor) const {
  withPixelType(type, [&]<class T>(T) {
    const Index runs = divideUp(size[0], CopyRun<T>::runLength) * size[1] * size[2] * size[3] * size[4];
    forEach(executor, runs, CopyRun<T>{*this}, 64);
  });
}

void FillUniform::operator()(Backend& executor) const { forEach(executor, count, Uniform{*this}); }

ValueRange FindFiniteRange::operator()(Backend& executor) const {
  return input.visit([&]<class T>(const T* from) {
    const ValueRange none{.lowest = infinity, .highest = -infinity};
    return executor.download(reduce(executor, count, none, RangeOfOne<T>{from}, JoinRanges{})).front();
  });
}

}  // namespace voxloom
