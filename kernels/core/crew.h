#pragma once

// A crew takes one item, such as a tile or a small map, through several steps that share fast scratch memory. It is a
// block of threads on a GPU, and one thread with SIMD lanes on the CPU. Include this in a kernel's source.
//
//   forEachCrew<Threads>(executor, count, scratch, f)     f(crew, item), with `scratch` floats for each crew
//
// A step calls `cell(V{}, row, column)` for the lanes V that start at that column, and ends when all of them have:
//
//   fill(rows, columns, cell)      may ask for a cell twice, so it must not read what it writes
//   each(rows, columns, cell)      asks once
//   range(rows, columns, cell)     the least and the greatest of the V that it returns
//   sums<N>(rows, columns, cell)   of the arrays of N that it returns, in double and in the device's own order
//
// `fold(count, identity, map, join)` is a step that joins `map(i)` for each i, without lanes and in that same order.

#include <bit>
#include <limits>

#include "kernels/core/count.h"
#include "kernels/core/launch.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

/// For `rows`; on a GPU it is faster than 1.
using OneRow = Exactly<1>;

struct Range {
  float lowest = std::numeric_limits<float>::infinity();
  float highest = -std::numeric_limits<float>::infinity();
};

#ifdef __CUDACC__

template <int Threads>
class Crew {
 public:
  VOXLOOM_KERNEL explicit Crew(float* scratch) : scratch_(scratch) {}

  [[nodiscard]] VOXLOOM_KERNEL float* scratch() const { return scratch_; }
  /// True in the one thread that writes what all of them know.
  [[nodiscard]] VOXLOOM_KERNEL bool leads() const { return threadIdx.x == 0; }

  template <class Rows, class Cell>
  VOXLOOM_KERNEL void each(Rows rows, int columns, const Cell& cell) const {
    visit(rows, columns, cell);
    __syncthreads();
  }

  template <class Rows, class Cell>
  VOXLOOM_KERNEL void fill(Rows rows, int columns, const Cell& cell) const {
    each(rows, columns, cell);
  }

  template <class Rows, class Cell>
  VOXLOOM_KERNEL Range range(Rows rows, int columns, const Cell& cell) const {
    const auto join = [](Range a, Range b) {
      return Range{.lowest = std::fmin(a.lowest, b.lowest), .highest = std::fmax(a.highest, b.highest)};
    };
    Range own;
    visit(rows, columns, [&](float lane, int row, int column) {
      const float value = cell(lane, row, column);
      own = join(own, {.lowest = value, .highest = value});
    });
    return joined(own, join);
  }

  template <int N, class Rows, class Cell>
  VOXLOOM_KERNEL std::array<double, N> sums(Rows rows, int columns, const Cell& cell) const {
    const auto join = [](std::array<double, N> a, const auto& b) {
      VOXLOOM_UNROLL
      for (int i = 0; i < N; ++i) {
        a[i] += b[i];
      }
      return a;
    };
    std::array<double, N> own{};
    visit(rows, columns, [&](float lane, int row, int column) { own = join(own, cell(lane, row, column)); });
    return joined(own, join);
  }

  template <class T, class Map, class Join>
  VOXLOOM_KERNEL T fold(int count, T identity, const Map& map, const Join& join) const {
    visit(OneRow{}, count, [&](float /*lane*/, int /*row*/, int i) { identity = join(identity, map(i)); });
    return joined(identity, join);
  }

 private:
  /// A plain count lets the compiler start several cells' loads together.
  template <class Cell>
  VOXLOOM_KERNEL static void visit(OneRow /*rows*/, int columns, const Cell& cell) {
#pragma unroll 4
    for (auto column = static_cast<int>(threadIdx.x); column < columns; column += Threads) {
      cell(0.F, 0, column);
    }
  }

  template <class Cell>
  VOXLOOM_KERNEL static void visit(int rows, int columns, const Cell& cell) {
    if (columns <= 0) {
      return;
    }
    // Exact for such small numbers, and several times faster than dividing integers.
    const float share = __frcp_rn(static_cast<float>(columns));
    const auto rowOf = [&](int count) { return static_cast<int>((static_cast<float>(count) + 0.5F) * share); };
    const int down = rowOf(Threads);
    const int across = Threads - down * columns;
    int row = rowOf(static_cast<int>(threadIdx.x));
    for (int column = static_cast<int>(threadIdx.x) - row * columns; row < rows;) {
      cell(0.F, row, column);
      column += across;
      row += down + (column >= columns ? 1 : 0);
      column -= column >= columns ? columns : 0;
    }
  }

  template <class T, class Join>
  VOXLOOM_KERNEL static T butterfly(T value, int width, const Join& join) {
    VOXLOOM_UNROLL
    for (int distance = width / 2; distance > 0; distance /= 2) {
      auto words = std::bit_cast<std::array<int, sizeof(T) / sizeof(int)>>(value);
      VOXLOOM_UNROLL
      for (int& word : words) {
        word = __shfl_xor_sync(~0U, word, distance);
      }
      value = join(value, std::bit_cast<T>(words));
    }
    return value;
  }

  template <class T, class Join>
  VOXLOOM_KERNEL static T joined(T value, const Join& join) {
    constexpr int warps = Threads / warpWidth;
    using Words = std::array<int, sizeof(T) / sizeof(int)>;
    __shared__ std::array<Words, warps> ofWarps;  // NOLINT(bugprone-dynamic-static-initializers)
    value = butterfly(value, warpWidth, join);
    if (threadIdx.x % warpWidth == 0) {
      ofWarps[threadIdx.x / warpWidth] = std::bit_cast<Words>(value);
    }
    __syncthreads();
    value = butterfly(std::bit_cast<T>(ofWarps[threadIdx.x % warps]), warps, join);
    __syncthreads();
    return value;
  }

  float* scratch_;
};

namespace entry {

/// As a grid constant, the body's arrays can be indexed where they are, without a copy for each thread.
template <int Threads, class Body>
__global__ void __launch_bounds__(Threads) crews(const __grid_constant__ Body body) {
  extern __shared__ double sharedMemory[];  // NOLINT(*-avoid-c-arrays, bugprone-dynamic-static-initializers)
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  body(Crew<Threads>(reinterpret_cast<float*>(&sharedMemory[0])), static_cast<int>(blockIdx.x));
}

}  // namespace entry

/// `Threads` is a power of two, and the scratch at most 48 KiB.
template <int Threads, class V = float, class Body>
void forEachCrew(CudaExecutor& executor, Index count, int scratch, const Body& body) {
  // A launch takes as long as a small step, so it overlaps the step before, for whose results the kernel then waits.
  static const bool waitsByItself = [] {
    cudaFuncAttributes compiled{};
    return cudaFuncGetAttributes(&compiled, entry::crews<Threads, Body>) == cudaSuccess && compiled.ptxVersion >= 90;
  }();
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{.gridDim = static_cast<unsigned>(count),
                                  .blockDim = Threads,
                                  .dynamicSmemBytes = scratch * sizeof(float),
                                  .stream = executor.stream(),
                                  .attrs = &early,
                                  .numAttrs = waitsByItself ? 1U : 0U};
  if (count > 0) {
    checkCuda(cudaLaunchKernelEx(&launch, entry::crews<Threads, Body>, body), "starting a kernel");
  }
}

#else

template <class V>
class Crew {
 public:
  explicit Crew(float* scratch) : scratch_(scratch) {}

  [[nodiscard]] float* scratch() const { return scratch_; }
  [[nodiscard]] bool leads() const { return true; }

  template <class Cell>
  VOXLOOM_KERNEL void each(int rows, int columns, const Cell& cell) const {
    for (int row = 0; row < rows; ++row) {
      int column = 0;
      for (; column + width <= columns; column += width) {
        cell(V{}, row, column);
      }
      for (; column < columns; ++column) {
        cell(0.F, row, column);
      }
    }
  }

  template <class Cell>
  VOXLOOM_KERNEL void fill(int rows, int columns, const Cell& cell) const {
    visit(rows, columns, [&](auto lanes, int row, int column, int /*repeated*/) { cell(lanes, row, column); });
  }

  template <class Cell>
  [[nodiscard]] VOXLOOM_KERNEL Range range(int rows, int columns, const Cell& cell) const {
    V lowest(Range().lowest);
    V highest(Range().highest);
    fill(rows, columns, [&](auto lanes, int row, int column) {
      const V value(cell(lanes, row, column));
      lowest = lanes::min(lowest, value);
      highest = lanes::max(highest, value);
    });
    const CpuTeam<V> team(nullptr, nullptr);
    return {.lowest = -team.largest(-lowest), .highest = team.largest(highest)};
  }

  template <int N, class Cell>
  [[nodiscard]] VOXLOOM_KERNEL std::array<double, N> sums(int rows, int columns, const Cell& cell) const {
    std::array<std::array<double, width>, N> ofLanes{};
    const V laneIndex = CpuTeam<V>(nullptr, nullptr).laneIndex();
    visit(rows, columns, [&]<class Lanes>(Lanes lanes, int row, int column, int repeated) {
      const std::array<Lanes, N> values = cell(lanes, row, column);
      // A scalar counts once, in the last lane.
      const auto isNew = laneIndex >= static_cast<float>(lanes::Single<Lanes> ? width - 1 : repeated);
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < N; ++i) {
        std::array<float, width> terms;
        lanes::store<V>(terms.data(), lanes::select(isNew, V(values[i]), 0.F));
        std::ranges::transform(ofLanes[i], terms, ofLanes[i].begin(), std::plus());
      }
    });
    std::array<double, N> totals;
    std::ranges::transform(ofLanes, totals.begin(),
                           [](const auto& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); });
    return totals;
  }

  template <class T, class Map, class Join>
  [[nodiscard]] VOXLOOM_KERNEL T fold(int count, T identity, const Map& map, const Join& join) const {
    for (int i = 0; i < count; ++i) {
      identity = join(identity, map(i));
    }
    return identity;
  }

 private:
  static constexpr int width = lanes::width<V>;

  /// A row's last batch overlaps the one before, which is faster than a scalar tail.
  template <class Cell>
  VOXLOOM_KERNEL static void visit(int rows, int columns, const Cell& cell) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns && columns < width; ++column) {
        cell(0.F, row, column, 0);
      }
      for (int next = 0; next < columns && columns >= width; next += width) {
        const int column = std::min(next, columns - width);
        cell(V{}, row, column, next - column);
      }
    }
  }

  float* scratch_;
};

/// `Threads` only matters on a GPU.
template <int Threads, class V = lanes::Widest<float>, class Body>
void forEachCrew(CpuExecutor& executor, Index count, int scratch, const Body& body) {
  executor.parallelFor(count, 1, [&](Index begin, Index end) __attribute__((flatten)) {
    const Buffer<float> memory = executor.allocate<float>(scratch);
    const Body local = body;  // stores through the body's pointers cannot alias a local copy
    for (Index item = begin; item < end; ++item) {
      local(Crew<V>(memory.data()), static_cast<int>(item));
    }
  });
}

#endif

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
