#pragma once

// Updates of memory that many threads of a launch share. None of them orders other accesses. Include this in a kernel's
// source.

#include "kernels/core/launch.h"

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

namespace voxloom::atomics {
inline namespace VOXLOOM_BACKEND {

#ifdef __CUDACC__
template <class T>
using Shared = cuda::atomic_ref<T, cuda::thread_scope_device>;
/// It goes through the multiprocessor's own cache, so that a place which all threads read is no bottleneck.
template <class T>
using Cached = cuda::atomic_ref<T, cuda::thread_scope_block>;
inline constexpr auto relaxed = cuda::memory_order_relaxed;
#else
template <class T>
using Shared = std::atomic_ref<T>;
template <class T>
using Cached = std::atomic_ref<T>;
inline constexpr auto relaxed = std::memory_order_relaxed;
#endif

/// A value that the place has held, perhaps not the latest.
template <class T>
VOXLOOM_KERNEL T peek(T& place) {
  return Cached<T>(place).load(relaxed);
}

/// For a place where any thread's value will do.
template <class T>
VOXLOOM_KERNEL void poke(T& place, T value) {
  Cached<T>(place).store(value, relaxed);
}

/// Returns what was there before.
template <class T>
VOXLOOM_KERNEL T add(T& place, T value) {
  return Shared<T>(place).fetch_add(value, relaxed);
}

/// Returns what was there before, which is `expected` if it was replaced.
template <class T>
VOXLOOM_KERNEL T replace(T& place, T expected, T value) {
  Shared<T>(place).compare_exchange_strong(expected, value, relaxed);
  return expected;
}

/// Widens the range to take in `low` and `high`.
template <class T>
VOXLOOM_KERNEL void widen(T& lowest, T& highest, T low, T high) {
#ifdef __CUDACC__
  if (low < peek(lowest)) {
    Shared<T>(lowest).fetch_min(low, relaxed);
  }
  if (high > peek(highest)) {
    Shared<T>(highest).fetch_max(high, relaxed);
  }
#else
  for (T seen = peek(lowest); low < seen;) {
    seen = replace(lowest, seen, low);
  }
  for (T seen = peek(highest); high > seen;) {
    seen = replace(highest, seen, high);
  }
#endif
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::atomics
