#pragma once

// The steps of FindStatistics. Parts of the input are tallied and then joined. Positions are sought afterwards, and
// only in the parts that hold the extremes. Include this in a kernel's source.

#include <limits>

#include "kernels/core/crew.h"
#include "kernels/core/pointwise.h"
#include "kernels/core/statistics.h"

#ifdef __CUDACC__
#include <cub/block/block_reduce.cuh>
#endif

namespace voxloom {
inline namespace VOXLOOM_BACKEND {
namespace tally {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr Index partLength = 1 << 15;

template <class V>
struct Sums {
  V count{0.0};
  V lowest{+infinity};
  V highest{-infinity};
  V sum{0.0};
  /// Of the distances from the reference.
  V squares{0.0};

  /// Of a pixel of type T.
  template <class T>
  VOXLOOM_KERNEL void add(V value, V reference) {
    // Infinity becomes NaN, which min and max pass over.
    const V kept = std::is_integral_v<T> ? value : lanes::fma(value, 0.0, value);
    const auto ifFinite = [&](V term) {
      return std::is_integral_v<T> ? term : lanes::select(kept == value, term, 0.0);
    };
    const V distance = ifFinite(value - reference);
    count += ifFinite(V(1.0));
    lowest = lanes::min(lowest, kept);
    highest = lanes::max(highest, kept);
    sum += ifFinite(value);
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
  int lowestIn = 0;
  int highestIn = 0;
};

struct Join {
  VOXLOOM_ANYWHERE Sums<double> operator()(const Sums<double>& a, const Sums<double>& b) const {
    return {a.count + b.count, std::min(a.lowest, b.lowest), std::max(a.highest, b.highest), a.sum + b.sum,
            a.squares + b.squares};
  }

  VOXLOOM_ANYWHERE Part operator()(const Part& a, const Part& b) const {
    const auto winner = [](double first, int firstIn, double second, int secondIn) {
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
        first, count, [&](T value) { sums.add<T>(static_cast<double>(value), reference); }, input);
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
    wide.template add<T>(lanes::load<V>(input + first), V(reference));
  }
  Sums<double> sums{reduce_add(wide.count), reduce_min(wide.lowest), reduce_max(wide.highest), reduce_add(wide.sum),
                    reduce_add(wide.squares)};
  for (; first < end; ++first) {
    sums.add<T>(static_cast<double>(input[first]), reference);
  }
  return sums;
}

#endif

template <class T>
Buffer<Sums<double>> sumEachPart(Backend& executor, const T* input, Index count) {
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
  return parts;
}

/// One crew does all the rest, since each launch would take longer than its work.
template <class T>
struct Conclude {
  static constexpr int threads = 1024;
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  const T* input;
  Index count;
  const Sums<double>* parts;
  bool withPositions;
  Statistics* result;

  /// Of the lowest and of the highest value.
  template <class Crew>
  [[nodiscard]] VOXLOOM_KERNEL std::array<double, 2> positionsOf(const Crew& crew, const Part& whole) const {
    using Offsets = std::array<int, 2>;
    constexpr int nowhere = partLength;
    const auto match = [&](int part, int offset, double extreme) {
      return static_cast<double>(input[lanes::min(part * partLength + offset, count - 1)]) == extreme ? offset
                                                                                                      : nowhere;
    };
    const Offsets first = crew.fold(
        static_cast<int>(lanes::min(count, +partLength)), Offsets{nowhere, nowhere},
        [&](int offset) {
          return Offsets{match(whole.lowestIn, offset, whole.lowest), match(whole.highestIn, offset, whole.highest)};
        },
        [](Offsets a, Offsets b) { return Offsets{lanes::min(a[0], b[0]), lanes::min(a[1], b[1])}; });
    return {static_cast<double>(whole.lowestIn * partLength + first[0]),
            static_cast<double>(whole.highestIn * partLength + first[1])};
  }

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int /*item*/) const {
    const Part whole = crew.fold(
        static_cast<int>(divideUp(count, +partLength)), Part{}, [&](int i) { return Part{parts[i], i, i}; }, Join{});
    Statistics found{0, nan, nan, 0, nan, nan, nan, nan};
    if (whole.count > 0) {
      const auto [minimumAt, maximumAt] = withPositions ? positionsOf(crew, whole) : std::array{+nan, +nan};
      const double offset = lanes::fma(-whole.count, referenceOf(input), whole.sum) / whole.count;
      found = {.count = whole.count,
               .minimum = whole.lowest,
               .maximum = whole.highest,
               .sum = whole.sum,
               .mean = whole.sum / whole.count,
               .deviation = lanes::sqrt(lanes::max(whole.squares / whole.count - offset * offset, 0)),
               .minimumAt = minimumAt,
               .maximumAt = maximumAt};
    }
    if (crew.leads()) {
      *result = found;
    }
  }
};

}  // namespace tally
}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
