#pragma once

// The GPU's half of launch.h.

#include <algorithm>

#include "kernels/core/cuda_executor.h"
#include "kernels/core/lanes.h"

namespace voxloom {
inline namespace cuda_backend {

using Backend = CudaExecutor;
inline constexpr bool onGpu = true;

inline constexpr int warpWidth = 32;

template <class T, int Width>
class CudaTeam {
 public:
  using Lanes = T;
  using Scalar = T;
  static constexpr int width = Width;

  VOXLOOM_KERNEL CudaTeam(T* scratch, T* workspace) : scratch_(scratch), workspace_(workspace) {}

  [[nodiscard]] VOXLOOM_KERNEL T* scratch() const { return scratch_; }
  [[nodiscard]] VOXLOOM_KERNEL T* workspace() const { return workspace_; }
  [[nodiscard]] VOXLOOM_KERNEL bool leads() const { return lane() == 0; }
  [[nodiscard]] VOXLOOM_KERNEL bool any(bool condition) const {
    return __any_sync(wholeWarp, static_cast<int>(condition)) != 0;
  }
  VOXLOOM_KERNEL void sync() const { __syncwarp(); }

  [[nodiscard]] VOXLOOM_KERNEL Index takeNumber(Index* counter, bool wanted) const {
    const auto number = wanted && leads() ? atomicAdd(reinterpret_cast<unsigned long long*>(counter), 1) : 0;
    return static_cast<Index>(__shfl_sync(wholeWarp, number, 0, Width));
  }

  template <class Stored>
  [[nodiscard]] VOXLOOM_KERNEL static T load(const Stored* from) {
    return lanes::load<T>(from + lane());
  }
  template <class Stored>
  VOXLOOM_KERNEL static void store(Stored* to, T value) {
    lanes::store<T>(to + lane(), value);
  }

  [[nodiscard]] VOXLOOM_KERNEL T laneIndex() const { return static_cast<T>(lane()); }

  template <class Make>
  [[nodiscard]] VOXLOOM_KERNEL auto fromEachLane(const Make& make) const {
    return make(lane());
  }

  /// A butterfly gives every lane the same bits, so all of them take the same decisions.
  [[nodiscard]] VOXLOOM_KERNEL T sum(T value) const {
    VOXLOOM_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(wholeWarp, value, distance);
    }
    return value;
  }

  [[nodiscard]] VOXLOOM_KERNEL T largest(T value) const {
    VOXLOOM_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value = lanes::max(value, __shfl_xor_sync(wholeWarp, value, distance));
    }
    return value;
  }

 private:
  static constexpr unsigned wholeWarp = ~0U;
  VOXLOOM_KERNEL static int lane() { return static_cast<int>(threadIdx.x % Width); }

  T* scratch_;
  T* workspace_;
};

namespace entry {

inline constexpr int blockThreads = 256;

template <class Body>
__global__ void __launch_bounds__(blockThreads) each(Index count, int perThread, const Body body) {
  const Index first = Index{blockIdx.x} * blockThreads * perThread + threadIdx.x;
  const Index last = std::min(count, first + Index{blockThreads} * perThread);
  for (Index i = first; i < last; i += blockThreads) {
    body(i);
  }
}

template <class T, class Body>
__global__ void __launch_bounds__(blockThreads) inRows(Index rows, Index columns, const Body body) {
  const Index column = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index row = (Index{blockIdx.z} * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  if (column < columns && row < rows) {
    body.template at<T>(row, column);
  }
}

/// One warp a block: the hardware's block scheduler then serves as the queue for items of uneven cost.
template <class Shape, class Body>
__global__ void __launch_bounds__(warpWidth, Shape::resident)
    teams(Index first, Index end, TeamNeeds needs, typename Shape::Scalar* workspace, const Body body) {
  using T = Shape::Scalar;
  extern __shared__ double sharedMemory[];  // NOLINT(*-avoid-c-arrays, bugprone-dynamic-static-initializers)
  const int inWarp = static_cast<int>(threadIdx.x / Shape::gpuWidth);
  const Index team = Index{blockIdx.x} * (warpWidth / Shape::gpuWidth) + inWarp;
  T* scratch = reinterpret_cast<T*>(&sharedMemory[0]) + inWarp * needs.scratch;
  // Spare teams in the last warp repeat the last item, to stay in lockstep.
  body(CudaTeam<T, Shape::gpuWidth>(scratch, workspace + team * needs.workspace), std::min(first + team, end - 1));
}

}  // namespace entry

inline void checkLaunch() { checkCuda(cudaGetLastError(), "starting a kernel"); }

template <class Body>
void forEach(CudaExecutor& executor, Index count, const Body& body, Index /*grain*/ = 0) {
  if (count <= 0) {
    return;
  }
  const int perThread = count > (1 << 22) ? 8 : 1;
  const auto blocks = static_cast<unsigned>(divideUp(count, Index{entry::blockThreads} * perThread));
  entry::each<<<blocks, entry::blockThreads, 0, executor.stream()>>>(count, perThread, body);
  checkLaunch();
}

template <class T, class Body>
void forEachInRows(CudaExecutor& executor, Index rows, Index columns, const Body& body) {
  if (rows <= 0 || columns <= 0) {
    return;
  }
  constexpr Index largestGridHeight = 65535;
  const unsigned across = columns > 96 ? 64 : warpWidth;
  const dim3 block(across, entry::blockThreads / across);
  const Index down = divideUp(rows, Index{block.y});
  const Index layers = divideUp(down, largestGridHeight);
  const dim3 grid(divideUp(columns, Index{across}), divideUp(down, layers), layers);
  entry::inRows<T><<<grid, block, 0, executor.stream()>>>(rows, columns, body);
  checkLaunch();
}

template <class Shape>
Index teamsAtOnce(const CudaExecutor& executor) {
  return Index{executor.multiprocessors()} * Shape::resident * (warpWidth / Shape::gpuWidth);
}

template <class Shape, class Body>
void forEachTeam(CudaExecutor& executor, Index count, TeamNeeds needs, const Body& body) {
  using T = Shape::Scalar;
  constexpr Index perWarp = warpWidth / Shape::gpuWidth;
  constexpr Index mostWithWorkspace = 1 << 14;
  // An odd multiple of the width puts the teams of a warp on different banks.
  needs.scratch = needs.scratch > 0 ? (divideUp(needs.scratch, Shape::gpuWidth) | 1) * Shape::gpuWidth : 0;
  const Index perLaunch = needs.workspace > 0 ? std::min(count, mostWithWorkspace) : count;
  const Buffer<T> workspace = executor.allocate<T>(roundUp(perLaunch, perWarp) * needs.workspace);
  for (Index first = 0; first < count; first += perLaunch) {
    const Index end = std::min(first + perLaunch, count);
    const auto blocks = static_cast<unsigned>(divideUp(end - first, perWarp));
    entry::teams<Shape><<<blocks, warpWidth, perWarp * needs.scratch * sizeof(T), executor.stream()>>>(
        first, end, needs, workspace.data(), body);
    checkLaunch();
  }
}

}  // namespace cuda_backend
}  // namespace voxloom
