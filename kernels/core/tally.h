#pragma once

// The steps of FindStatistics. Parts of the input are tallied and then joined. Positions are sought afterwards, and
// only in the parts that hold the extremes. Include this in a kernel's source.

#include <limits>

#include "kernels/core/pointwise.h"
#include "kernels/core/reduce.h"
#include "kernels/core/statistics.h"

#ifdef __CUDACC__
#include <cub/block/block_reduce.cuh>
#endif

namespace voxloom {
inline namespace VOXLOOM_BACKEND {
namespace tally {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr Index partLength = 1 << 16;

template <class V>
struct Sums {
  V count{0.0};
  V lowest{+infinity};
  V highest{-infinity};
  V sum{0.0};
  /// Of the distances from the reference.
  V squares{0.0};

  VOXLOOM_KERNEL void add(V value, V reference) {
    const V kept = lanes::fma(value, 0.0, value);  // infinity becomes NaN, which min and max pass over
    const auto finite = kept == value;
    const V distance = lanes::select(finite, value - reference, 0.0);
    count += lanes::select(finite, V(1.0), 0.0);
    lowest = lanes::min(lowest, kept);
    highest = lanes::max(highest, kept);
    sum += lanes::select(finite, value, 0.0);
    squares = lanes::fma(distance, distance, squares);
  }
};

/// The first value, if it is finite. Squares about it keep the variance accurate where the mean is large.
template <class T>
VOXLOOM_KERNEL double referenceOf(const T* input) {
  const auto first = static_cast<double>(input[0]);
  return std::isfinite(first) ? first : 0;
}

struct Part : Sums<double> {
  /// The numbers of the first parts that hold the extremes.
  Index lowestIn = 0;
  Index highestIn = 0;
};

struct Join {
  VOXLOOM_ANYWHERE Sums<double> operator()(const Sums<double>& a, const Sums<double>& b) const {
    return {a.count + b.count, std::min(a.lowest, b.lowest), std::max(a.highest, b.highest), a.sum + b.sum,
            a.squares + b.squares};
  }

  VOXLOOM_ANYWHERE Part operator()(const Part& a, const Part& b) const {
    const auto winner = [](double first, Index firstIn, double second, Index secondIn) {
      return first < second || (first == second && firstIn < secondIn) ? firstIn : secondIn;
    };
    return {(*this)(static_cast<const Sums<double>&>(a), b), winner(a.lowest, a.lowestIn, b.lowest, b.lowestIn),
            winner(-a.highest, a.highestIn, -b.highest, b.highestIn)};
  }
};

#ifdef __CUDACC__

template <class T>
__global__ void __launch_bounds__(entry::blockThreads) sumParts(const T* input, Index count, Sums<double>* parts) {
  using Shape = streams::Packing<const T*>;
  using BlockReduce = cub::BlockReduce<Sums<double>, entry::blockThreads>;
  __shared__ typename BlockReduce::TempStorage storage;  // NOLINT(bugprone-dynamic-static-initializers)
  const double reference = referenceOf(input);
  const Index start = blockIdx.x * partLength;
  Sums<double> sums;
  for (Index first = start; first < lanes::min(start + partLength, count); first += Shape::perBlock) {
    streams::shareAmongBlock<Shape>(
        first, count, [&](T value) { sums.add(static_cast<double>(value), reference); }, input);
  }
  sums = BlockReduce(storage).Reduce(sums, Join{});
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = sums;
  }
}

#else

template <class T>
Sums<double> sumPart(const T* input, Index first, Index end) {
  using V = lanes::Widest<double>;
  const double reference = referenceOf(input);
  Sums<V> wide;
  for (; first + lanes::width<V> <= end; first += lanes::width<V>) {
    wide.add(lanes::load<V>(input + first), V(reference));
  }
  Sums<double> sums{reduce_add(wide.count), reduce_min(wide.lowest), reduce_max(wide.highest), reduce_add(wide.sum),
                    reduce_add(wide.squares)};
  for (; first < end; ++first) {
    sums.add(static_cast<double>(input[first]), reference);
  }
  return sums;
}

#endif

struct Numbered {
  const Sums<double>* parts;

  VOXLOOM_ANYWHERE Part operator()(Index i) const { return {parts[i], i, i}; }
};

template <class T>
Buffer<Part> total(Backend& executor, const T* input, Index count) {
  const Index many = divideUp(count, partLength);
  const Buffer<Sums<double>> parts = executor.allocate<Sums<double>>(many);
#ifdef __CUDACC__
  if (many > 0) {
    sumParts<<<static_cast<unsigned>(many), entry::blockThreads, 0, executor.stream()>>>(input, count, parts.data());
    checkLaunch();
  }
#else
  forEach(
      executor, many,
      [&](Index i) { parts.data()[i] = sumPart(input, i * partLength, std::min((i + 1) * partLength, count)); }, 1);
#endif
  return reduce(executor, many, Part{}, Numbered{parts.data()}, Join{});
}

/// Of the lowest and of the highest value.
using Positions = std::array<Index, 2>;
inline constexpr Index nowhere = std::numeric_limits<Index>::max();

struct Matches {
  AnyPixels input;
  Index count;
  const Part* whole;

  [[nodiscard]] VOXLOOM_ANYWHERE Index match(Index i, double extreme) const {
    const auto valueAs = [&]<class T>(T) { return static_cast<double>(static_cast<const T*>(input.data)[i]); };
    return i < count && withPixelType(input.type, valueAs) == extreme ? i : nowhere;
  }

  VOXLOOM_ANYWHERE Positions operator()(Index offset) const {
    return {match(whole->lowestIn * partLength + offset, whole->lowest),
            match(whole->highestIn * partLength + offset, whole->highest)};
  }
};

struct Earlier {
  VOXLOOM_ANYWHERE Positions operator()(Positions a, Positions b) const {
    return {std::min(a[0], b[0]), std::min(a[1], b[1])};
  }
};

template <class T>
struct Conclude {
  const T* input;
  const Part* whole;
  /// Null if they were not sought.
  const Positions* positions;
  Statistics* result;

  VOXLOOM_KERNEL void operator()(Index /*i*/) const {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    if (whole->count == 0) {
      *result = {0, nan, nan, 0, nan, nan, nan, nan};
      return;
    }
    const double offset = lanes::fma(-whole->count, referenceOf(input), whole->sum) / whole->count;
    *result = {.count = whole->count,
               .minimum = whole->lowest,
               .maximum = whole->highest,
               .sum = whole->sum,
               .mean = whole->sum / whole->count,
               .deviation = lanes::sqrt(lanes::max(whole->squares / whole->count - offset * offset, 0)),
               .minimumAt = positions == nullptr ? nan : static_cast<double>((*positions)[0]),
               .maximumAt = positions == nullptr ? nan : static_cast<double>((*positions)[1])};
  }
};

}  // namespace tally
}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
