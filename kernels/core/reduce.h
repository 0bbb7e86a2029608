#pragma once

// Reductions and scans over `map(0) ... map(count - 1)`, where `map` and `combine` are functors with a
// VOXLOOM_ANYWHERE call operator. The order of combining is fixed for a device, so float results repeat.

#include "kernels/core/launch.h"

#ifdef __CUDACC__
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

#ifdef __CUDACC__

/// CUB's algorithms are called twice: to learn how much temporary memory they want, then with it.
template <class Algorithm>
void runCub(CudaExecutor& executor, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  checkCuda(algorithm(nullptr, bytes), "planning a reduction");
  checkCuda(algorithm(executor.allocateBytes(bytes).get(), bytes), "starting a reduction");
}

template <class Map>
auto mappedIndices(const Map& map) {
  return thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), map);
}

#else

template <class T, class Map, class Combine>
std::vector<T> reduceEachTask(CpuExecutor& executor, Index count, T identity, const Map& map, const Combine& combine) {
  std::vector<T> partials(static_cast<std::size_t>(divideUp(count, itemsPerTask)));
  forEach(
      executor, std::ssize(partials),
      [&](Index task) {
        T partial = identity;
        const Index end = std::min(count, (task + 1) * itemsPerTask);
        for (Index i = task * itemsPerTask; i < end; ++i) {
          partial = combine(partial, map(i));
        }
        partials[task] = partial;
      },
      1);
  return partials;
}

#endif

/// The one value stays on the device.
template <class T, class Map, class Combine>
Buffer<T> reduce(Backend& executor, Index count, T identity, const Map& map, const Combine& combine) {
  const Buffer<T> result = executor.allocate<T>(1);
#ifdef __CUDACC__
  runCub(executor, [&](void* temporary, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(temporary, bytes, mappedIndices(map), result.data(), count, combine, identity,
                                     executor.stream());
  });
#else
  const std::vector<T> partials = reduceEachTask(executor, count, identity, map, combine);
  *result.data() = std::accumulate(partials.begin(), partials.end(), identity, combine);
#endif
  return result;
}

/// sums[i] = map(0) + ... + map(i - 1). Integers only: the GPU's order of adding varies from run to run.
template <std::integral T, class Map>
void exclusiveSum(Backend& executor, Index count, const Map& map, T* sums) {
#ifdef __CUDACC__
  runCub(executor, [&](void* temporary, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(temporary, bytes, mappedIndices(map), sums, count, executor.stream());
  });
#else
  std::vector<T> starts = reduceEachTask(executor, count, T{0}, map, std::plus<T>());
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), T{0});
  forEach(
      executor, std::ssize(starts),
      [&](Index task) {
        T sum = starts[task];
        const Index end = std::min(count, (task + 1) * itemsPerTask);
        for (Index i = task * itemsPerTask; i < end; ++i) {
          sums[i] = sum;
          sum += map(i);
        }
      },
      1);
#endif
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
