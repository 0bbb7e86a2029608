#pragma once

// The CPU's half of launch.h.

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/core/cpu_executor.h"
#include "kernels/core/lanes.h"

namespace voxloom {
inline namespace cpu_backend {

using Backend = CpuExecutor;
inline constexpr bool onGpu = false;

/// Items in one task of a cheap loop. Reductions and scans cut at multiples of it, whatever the number of threads.
inline constexpr Index itemsPerTask = 1 << 15;

template <class V>
class CpuTeam {
 public:
  using Lanes = V;
  using Scalar = lanes::Scalar<V>;
  static constexpr int width = lanes::width<V>;

  CpuTeam(Scalar* scratch, Scalar* workspace) : scratch_(scratch), workspace_(workspace) {}

  [[nodiscard]] Scalar* scratch() const { return scratch_; }
  [[nodiscard]] Scalar* workspace() const { return workspace_; }
  [[nodiscard]] bool leads() const { return true; }
  [[nodiscard]] bool any(bool condition) const { return condition; }
  void sync() const {}
  [[nodiscard]] Index takeNumber(Index* counter, bool /*wanted*/) const { return std::atomic_ref(*counter)++; }

  template <class Stored>
  [[nodiscard]] static V load(const Stored* from) {
    return lanes::load<V>(from);
  }
  template <class Stored>
  static void store(Stored* to, V value) {
    lanes::store<V>(to, value);
  }

  [[nodiscard]] V laneIndex() const {
    return fromEachLane([](int lane) { return std::array{static_cast<Scalar>(lane)}; })[0];
  }

  template <class Make>
  [[nodiscard]] VOXLOOM_KERNEL auto fromEachLane(const Make& make) const {
    return lanes::fromEachLane<V>(make);
  }

  [[nodiscard]] Scalar sum(V value) const {
    if constexpr (width == 1) {
      return value;
    } else {
      return xsimd::reduce_add(value);
    }
  }

  [[nodiscard]] Scalar largest(V value) const {
    if constexpr (width == 1) {
      return value;
    } else {
      return xsimd::reduce_max(value);
    }
  }

 private:
  Scalar* scratch_;
  Scalar* workspace_;
};

/// Iterative kernels drive values towards zero, and denormal arithmetic is several times slower.
class FlushDenormals {
 public:
#ifdef __SSE__
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

/// `grain` is how many items repay a task of their own.
template <class Body>
void forEach(CpuExecutor& executor, Index count, const Body& body, Index grain = itemsPerTask) {
  executor.parallelFor(count, grain, [&body](Index begin, Index end) {
    const Body local = body;  // stores through the body's pointers cannot alias a local copy
    for (Index i = begin; i < end; ++i) {
      local(i);
    }
  });
}

template <class T, class Body>
void forEachInRows(CpuExecutor& executor, Index rows, Index columns, const Body& body) {
  using V = lanes::Widest<T>;
  constexpr Index span = 2048;  // long rows are cut, so that neighbouring rows of a stencil stay in cache
  const Index spans = divideUp(columns, span);
  const Index grain = itemsPerTask / std::clamp<Index>(columns, 1, span);
  executor.parallelFor(rows * spans, grain, [&](Index begin, Index end) {
    const Body local = body;
    for (Index task = begin; task < end; ++task) {
      const Index row = task % rows;
      Index column = task / rows * span;
      const Index last = std::min(column + span, columns);
      for (; column + lanes::width<V> <= last; column += lanes::width<V>) {
        local.template at<V>(row, column);
      }
      for (; column < last; ++column) {
        local.template at<T>(row, column);
      }
    }
  });
}

template <class Shape>
Index teamsAtOnce(const CpuExecutor& executor) {
  return executor.threads();
}

template <class Shape, class Body>
void forEachTeam(CpuExecutor& executor, Index count, TeamNeeds needs, const Body& body) {
  using T = Shape::Scalar;
  using Team = CpuTeam<std::conditional_t<Shape::oneLaneOnCpu, T, lanes::Widest<T>>>;
  executor.parallelFor(count, 1, [&](Index begin, Index end) {
    [[maybe_unused]] const FlushDenormals flush;
    const Buffer<T> scratch = executor.allocate<T>(needs.scratch);
    const Buffer<T> workspace = executor.allocate<T>(needs.workspace);
    for (Index item = begin; item < end; ++item) {
      body(Team(scratch.data(), workspace.data()), item);
    }
  });
}

}  // namespace cpu_backend
}  // namespace voxloom
