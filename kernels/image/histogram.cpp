#include "kernels/image/histogram.h"

#include "kernels/core/atomics.h"

namespace voxloom::image {
namespace {

/// A task counts by itself, and adds its counts to the totals at its end.
template <class T>
struct Count {
  using Counts = std::array<std::uint32_t, CountInBins::mostBins + 1>;

  const T* input;
  Index count;
  /// Halves cannot overflow when they are subtracted.
  double halfLowest;
  double binsPerHalf;
  int bins;
  Index* totals;

  /// What is not finite goes to a bin after the last.
  [[nodiscard]] VOXLOOM_KERNEL int binOf(T value) const {
    const double place = lanes::fma(static_cast<double>(value), 0.5, -halfLowest) * binsPerHalf;
    const auto bin = static_cast<int>(lanes::min(lanes::max(0.0, place), bins - 1.0));
    if constexpr (std::is_floating_point_v<T>) {
      return lanes::abs(value) <= std::numeric_limits<T>::max() ? bin : bins;
    } else {
      return bin;
    }
  }

  VOXLOOM_KERNEL void addToTotals(const Counts& counts, int first, int step) const {
    for (int bin = first; bin < bins; bin += step) {
      if (counts[bin] > 0) {
        atomics::add<Index>(totals[bin], counts[bin]);
      }
    }
  }
};

#ifdef __CUDACC__

constexpr int blockThreads = 512;

template <class T>
__global__ void __launch_bounds__(blockThreads) countInBlocks(const Count<T> job) {
  constexpr int together = 8;
  __shared__ typename Count<T>::Counts counts;  // NOLINT(bugprone-dynamic-static-initializers)
  const auto thread = static_cast<int>(threadIdx.x);
  for (int bin = thread; bin <= job.bins; bin += blockThreads) {
    counts[bin] = 0;
  }
  __syncthreads();
  constexpr Index perStep = Index{together} * blockThreads;
  for (Index first = blockIdx.x * perStep + thread; first < job.count; first += gridDim.x * perStep) {
    if (first - thread + perStep <= job.count) {
      std::array<T, together> values;
      VOXLOOM_UNROLL
      for (Index i = 0; i < together; ++i) {
        values[i] = job.input[first + i * blockThreads];
      }
      VOXLOOM_UNROLL
      for (const T value : values) {
        atomicAdd(&counts[job.binOf(value)], 1);
      }
    } else {
      for (Index i = first; i < job.count; i += blockThreads) {
        atomicAdd(&counts[job.binOf(job.input[i])], 1);
      }
    }
  }
  __syncthreads();
  job.addToTotals(counts, thread, blockThreads);
}

template <class T>
void countAll(CudaExecutor& executor, const Count<T>& job) {
  countInBlocks<<<4 * executor.multiprocessors(), blockThreads, 0, executor.stream()>>>(job);
  checkLaunch();
}

#else

template <class T>
void countAll(CpuExecutor& executor, const Count<T>& job) {
  constexpr Index perTask = 1 << 18;
  const auto countTask = [job](Index task) {
    typename Count<T>::Counts counts{};
    // Finding bins vectorises, and counting does not.
    std::array<int, 256> bins{};
    const Index end = std::min((task + 1) * perTask, job.count);
    for (Index first = task * perTask; first < end; first += std::ssize(bins)) {
      const Index many = std::min(end - first, std::ssize(bins));
      for (Index i = 0; i < many; ++i) {
        bins[i] = job.binOf(job.input[first + i]);
      }
      for (Index i = 0; i < many; ++i) {
        ++counts[bins[i]];
      }
    }
    job.addToTotals(counts, 0, 1);
  };
  forEach(executor, divideUp(job.count, perTask), countTask, 1);
}

#endif

}  // namespace

std::vector<Index> CountInBins::operator()(Backend& executor) const {
  const Buffer<Index> totals = executor.allocate<Index>(bins);
  executor.zeroBytes(totals.data(), totals.size() * sizeof(Index));
  input.visit([&]<class T>(const T* values) {
    countAll(executor, Count<T>{values, count, lowest / 2, 2 / binWidth, bins, totals.data()});
  });
  return executor.download(totals);
}

}  // namespace voxloom::image
