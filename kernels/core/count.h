#pragma once

#include "kernels/core/portable.h"

namespace voxloom {

/// A count known at compile time. Loops over it unroll, and arrays sized by it live in registers.
template <int N>
struct Exactly {
  static constexpr int capacity = N;
  VOXLOOM_ANYWHERE constexpr operator int() const { return N; }  // NOLINT(*-explicit-*)
};

/// A count known at run time.
template <int Capacity>
struct AtMost {
  static constexpr int capacity = Capacity;
  int count = Capacity;
  VOXLOOM_ANYWHERE constexpr operator int() const { return count; }  // NOLINT(*-explicit-*)
};

/// Calls `use(Exactly<count>)` for a count from 1 to Fast, and `use(AtMost<Capacity>)` for any other.
template <int Fast, int Capacity, class Use>
void withCount(int count, const Use& use) {
  if constexpr (Fast == 0) {
    use(AtMost<Capacity>{count});
  } else if (count == Fast) {
    use(Exactly<Fast>{});
  } else {
    withCount<Fast - 1, Capacity>(count, use);
  }
}

}  // namespace voxloom
