#pragma once

// The threads that run one snake. All of them follow the same steps with the same values, and share out each loop:
//
//   each(count, f)    f(i), and then waits for all      add(place, amount)    to memory that they share

#include <bit>

#include "kernels/core/atomics.h"
#include "kernels/core/launch.h"

#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

namespace voxloom::contours {
inline namespace VOXLOOM_BACKEND {

#ifdef __CUDACC__

/// A whole launch or one block.
template <class Threads>
struct Group {
  Threads threads;

  [[nodiscard]] VOXLOOM_KERNEL int size() const { return static_cast<int>(threads.size()); }
  [[nodiscard]] VOXLOOM_KERNEL bool leads() const { return threads.thread_rank() == 0; }

  template <class Body>
  VOXLOOM_KERNEL void each(int count, const Body& body, Index /*work*/ = 0) const {
    for (auto i = static_cast<int>(threads.thread_rank()); i < count; i += size()) {
      body(i);
    }
    threads.sync();
  }

  /// A warp whose threads would all queue at one place adds up first.
  template <class T>
  VOXLOOM_KERNEL static void add(T& place, std::type_identity_t<T> amount) {
    constexpr unsigned wholeWarp = ~0U;
    int isShared = 0;
    if (__activemask() == wholeWarp &&
        __match_all_sync(wholeWarp, std::bit_cast<std::uintptr_t>(&place), &isShared) != 0) {
      amount = CudaTeam<T, warpWidth>(nullptr, nullptr).sum(amount);
      amount = threadIdx.x % warpWidth == 0 ? amount : 0;
    }
    if (amount != 0) {
      atomics::add(place, amount);
    }
  }
};

#else

struct Group {
  /// For loops with much work, whose items never add to the same place; or null.
  CpuExecutor* helpers;

  [[nodiscard]] int size() const { return 1; }
  [[nodiscard]] bool leads() const { return true; }

  template <class Body>
  void each(int count, const Body& body, Index work = 0) const {
    if (helpers != nullptr && work > 20'000) {
      forEach(*helpers, count, [&](Index i) { body(static_cast<int>(i)); }, 1 + Index{count} * 4000 / work);
    } else {
      for (int i = 0; i < count; ++i) {
        body(i);
      }
    }
  }

  template <class T>
  static void add(T& place, std::type_identity_t<T> amount) {
    place += amount;
  }
};

#endif

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::contours
