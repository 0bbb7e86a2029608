#pragma once

// Include this in a kernel's source. It names the executor of the current compilation `Backend`, and gives both
// back ends the same ways to run a functor (a struct passed by value, with a VOXLOOM_KERNEL call operator):
//
//   forEach(executor, count, f)               f(i); the CPU's compiler vectorises simple bodies
//   forEachInRows<T>(executor, rows, n, f)    f.template at<V>(row, column), for the lanes that start at `column`
//   forEachTeam<Shape>(executor, count, needs, f)
//                                             f(team, item): one team of lanes shares each item's work
//
// A team is a SIMD batch on the CPU and part of a warp on the GPU:
//
//   Lanes, Scalar, width    load(p), store(p, v), laneIndex()    sum(v), largest(v), fromEachLane(f)
//   leads()                 true in one thread of the team, which writes what all of them know
//   scratch(), workspace()  the team's own memory, small and fast or of any size; call sync() between a write and
//                           another lane's read
//   takeNumber(counter, wanted)  a shared counter's next number, for queues; teamsAtOnce says how many teams to start
//   any(condition)          the teams of a warp move in lockstep, so every branch around sum, largest or sync must
//                           test any(...), and a team for which the condition is false must come to no harm

#include "kernels/core/lanes.h"

namespace voxloom {

/// `Resident` is how many warps each multiprocessor should hold, which caps their registers. The CPU's width is that
/// of its SIMD batch, unless `OneLaneOnCpu`.
template <class T, int GpuWidth, int Resident = 8, bool OneLaneOnCpu = false>
struct TeamShape {
  using Scalar = T;
  static constexpr int gpuWidth = GpuWidth;
  static constexpr int resident = Resident;
  static constexpr bool oneLaneOnCpu = OneLaneOnCpu;
};

/// Scalars of memory for each team.
struct TeamNeeds {
  int scratch = 0;
  Index workspace = 0;
};

}  // namespace voxloom

#ifdef __CUDACC__
#include "kernels/core/launch_cuda.h"
#else
#include "kernels/core/launch_cpu.h"
#endif
