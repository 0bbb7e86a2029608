#pragma once

// Walks a volume in runs along y or z, for filters that share work between the neighbourhoods of a run. Include this in
// a kernel's source.

#include <bit>

#include "kernels/core/launch.h"
#include "kernels/image/neighbourhoods.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

/// Starts a load on the CPU, where it follows no pattern that the processor sees. It may point outside the array.
template <class T>
VOXLOOM_KERNEL void prefetch([[maybe_unused]] const T* array, [[maybe_unused]] Index offset) {
#ifndef __CUDACC__
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(array) + offset * sizeof(T)));
#endif
}

/// What lies around the first voxel of a run. `Clamps` is false where the lanes are clear of the left and right edges,
/// and on a GPU, where clamping costs more than loading, of all edges.
template <class T, class V, bool Clamps>
struct Around {
  using Lanes = V;

  /// At the voxel itself.
  const T* centre;
  Index rowStride;
  Index sliceStride;
  /// The offsets that stay inside.
  Vector3<int> lowest;
  Vector3<int> highest;

  [[nodiscard]] VOXLOOM_KERNEL int inside(int axis, int offset) const {
    return onGpu && !Clamps ? offset : lanes::min(lanes::max(offset, lowest[axis]), highest[axis]);
  }

  [[nodiscard]] VOXLOOM_KERNEL V operator()(int x, int y, int z) const {
    const T* row = centre + (y == 0 ? 0 : inside(1, y) * rowStride) + (z == 0 ? 0 : inside(2, z) * sliceStride);
    if constexpr (Clamps) {
      return lanes::fromEachLane<V>([&](int lane) { return std::array{row[inside(0, x + lane)]}; })[0];
    } else {
      return lanes::load<V>(row + x);
    }
  }
};

/// `pick(around)` gives the values of `Pick::run` voxels along `Pick::axis`.
template <class T, class Pick>
struct InRuns {
  Neighbourhoods<T> job;
  Pick pick;

  [[nodiscard]] VOXLOOM_ANYWHERE Index tasksAlong(int axis) const {
    return axis == Pick::axis ? divideUp<Index>(job.size[axis], Pick::run) : job.size[axis];
  }

  /// A GPU's warp decides as one, so that it takes only one of the two ways.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL bool isClear(const Vector3<Index>& index) const {
    constexpr Index together = onGpu ? 32 : lanes::width<V>;
    const auto along = [&](int axis, Index first, Index count) {
      return first >= job.radius[axis] && first + count + job.radius[axis] <= job.size[axis];
    };
    const auto alongRun = [&](int axis) { return along(axis, index[axis], axis == Pick::axis ? Pick::run : 1); };
    return along(0, index[0] / together * together, together) && (!onGpu || (alongRun(1) && alongRun(2)));
  }

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index x) const {
    constexpr Index farthest = 1 << 20;
    const Index slices = quotient(task, tasksAlong(1));
    const Index volume = quotient(slices, tasksAlong(2));
    Vector3<Index> index{x, task - slices * tasksAlong(1), slices - volume * tasksAlong(2)};
    index[Pick::axis] *= Pick::run;
    const Index slice = job.size[0] * job.size[1];
    const Index offset = (volume * job.size[2] + index[2]) * slice + index[1] * job.size[0] + x;
    Vector3<int> lowest;
    Vector3<int> highest;
    VOXLOOM_UNROLL_ALL
    for (int axis = 0; axis < 3; ++axis) {
      lowest[axis] = static_cast<int>(-lanes::min(index[axis], farthest));
      highest[axis] = static_cast<int>(lanes::min(job.size[axis] - 1 - index[axis], farthest));
    }
    const auto store = [&](const std::array<V, Pick::run>& values) {
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < Pick::run; ++i) {
        if (i <= highest[Pick::axis]) {
          lanes::store<V>(job.output + offset + i * (Pick::axis == 1 ? job.size[0] : slice), values[i]);
        }
      }
    };
    if (isClear<V>(index)) {
      store(pick(Around<T, V, false>{job.input + offset, job.size[0], slice, lowest, highest}));
    } else {
      store(pick(Around<T, V, true>{job.input + offset, job.size[0], slice, lowest, highest}));
    }
  }
};

template <class T, class Pick>
void pickInRuns(Backend& executor, const Neighbourhoods<T>& job, const Pick& pick) {
  const InRuns<T, Pick> body{job, pick};
  forEachInRows<T>(executor, body.tasksAlong(1) * body.tasksAlong(2) * job.size[3], job.size[0], body);
}

/// The radii of a flat square for runs along y, and of a cube for runs along z.
template <int Radius, int Axis>
VOXLOOM_ANYWHERE constexpr Vector3<int> squareOrCube() {
  return {Radius, Radius, Axis == 2 ? Radius : 0};
}

/// Calls `take(row)` for all rows within the radius of a run. The loop unrolls if that is `Fixed`, and not 0.
template <int Run, int Fixed, class Take>
VOXLOOM_KERNEL void forEachRowOfRun(int radius, const Take& take) {
  if constexpr (Fixed > 0) {
    VOXLOOM_UNROLL_ALL
    for (int row = -Fixed; row < Run + Fixed; ++row) {
      take(row);
    }
  } else {
    for (int row = -radius; row < Run + radius; ++row) {
      take(row);
    }
  }
}

/// The lesser or the greater, and `a` if `b` is NaN. On a GPU this is one instruction, and std::min is two.
template <bool Greater, class V>
VOXLOOM_KERNEL V outdo(V a, V b) {
  if constexpr (onGpu) {
    return Greater ? std::fmax(a, b) : std::fmin(a, b);
  } else {
    return Greater ? lanes::max(a, b) : lanes::min(a, b);
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
