#pragma once

// The CPU's way to filter planes along y and then x in one trip through memory. Rows are copied into a small ring with
// their border filled in, so the sums need no test for an edge and stay in the cache whatever the image's width.

#include <span>

#include "kernels/core/launch.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

template <class T>
class RowRing {
 public:
  /// The weights are odd in number. Beyond the edge the nearest pixel repeats.
  struct Job {
    const T* input;
    T* output;
    Index components;
    /// In values.
    Index columns;
    Index rows;
    Index planes;
    std::span<const T> down;
    std::span<const T> across;
  };

  static void filter(CpuExecutor& executor, const Job& job) {
    const Index widest = std::max<Index>(1024, 4 * reachOf(job));
    const Index tallest = std::max<Index>(64, 2 * std::ssize(job.down));
    const Index spans = divideUp(job.columns, widest);
    const Index bands = divideUp(job.rows, tallest);
    const Index width = divideUp(job.columns, spans);
    const Index grain = itemsPerTask / (width * std::min(job.rows, tallest));
    executor.parallelFor(job.planes * bands * spans, grain, [&](Index begin, Index end) {
      RowRing ring(executor, job, width);
      for (Index task = begin; task < end; ++task) {
        const Index left = task % spans * width;
        const Index top = task / spans % bands * tallest;
        ring.filterTile(task / spans / bands, left, std::min(width, job.columns - left), top,
                        std::min(top + tallest, job.rows));
      }
    });
  }

 private:
  using V = lanes::Widest<T>;
  static constexpr Index together = 8;
  static constexpr Index block = together * lanes::width<V>;

  static Index reachOf(const Job& job) { return std::ssize(job.across) / 2 * job.components; }

  RowRing(CpuExecutor& executor, const Job& job, Index width)
      : job_(job),
        pitch_(roundUp(roundUp(width, block) + 2 * reachOf(job), block) + 16),  // so that rows use different cache sets
        memory_(executor.allocate<T>((std::ssize(job.down) + 1) * pitch_)),
        rows_(job.down.size()),
        shifted_(job.across.size()) {
    std::fill_n(memory_.data(), memory_.size(), 0);
    for (Index i = 0; i < std::ssize(rows_); ++i) {
      rows_[i] = memory_.data() + (i + 1) * pitch_;
    }
    for (Index i = 0; i < std::ssize(shifted_); ++i) {
      shifted_[i] = memory_.data() + i * job.components;
    }
  }

  /// It reads whole blocks, but writes only `length` values.
  static void weigh(std::span<const T> weights, const std::vector<T*>& terms, T* to, Index length) {
    for (Index first = 0; first < length; first += block) {
      std::array<V, together> sums{};
      for (std::size_t tap = 0; tap < weights.size(); ++tap) {
        const V weight(weights[tap]);
        VOXLOOM_UNROLL_ALL
        for (Index i = 0; i < together; ++i) {
          sums[i] = lanes::fma(lanes::load<V>(terms[tap] + first + i * lanes::width<V>), weight, sums[i]);
        }
      }
      std::array<T, block> tail;  // NOLINT(*-member-init)
      T* const place = first + block <= length ? to + first : tail.data();
      VOXLOOM_UNROLL_ALL
      for (Index i = 0; i < together; ++i) {
        lanes::store<V>(place + i * lanes::width<V>, sums[i]);
      }
      if (place == tail.data()) {
        std::copy_n(place, length - first, to + first);
      }
    }
  }

  /// Puts `length` values of a row, from `first` on, in the place of the oldest.
  void push(const T* row, Index first, Index length) {
    std::ranges::rotate(rows_, rows_.begin() + 1);
    const Index components = job_.components;
    const Index inside = std::max<Index>(first, 0);
    const Index end = std::min(first + length, job_.columns);
    T* const to = rows_.back();
    std::copy(row + inside, row + end, to + (inside - first));
    // Outwards from each edge, so that every value repeats its own component.
    for (Index i = inside - first - 1; i >= 0; --i) {
      to[i] = to[i + components];
    }
    for (Index i = end - first; i < length; ++i) {
      to[i] = to[i - components];
    }
  }

  void filterTile(Index plane, Index left, Index width, Index top, Index bottom) {
    const Index radius = std::ssize(job_.down) / 2;
    const Index padded = width + 2 * reachOf(job_);
    const auto offsetOf = [&](Index y) {
      return (plane * job_.rows + std::clamp<Index>(y, 0, job_.rows - 1)) * job_.columns;
    };
    for (Index y = top - radius; y < bottom + radius; ++y) {
      push(job_.input + offsetOf(y), left - reachOf(job_), padded);
      if (y >= top + radius) {
        weigh(job_.down, rows_, memory_.data(), roundUp(padded, block));
        weigh(job_.across, shifted_, job_.output + offsetOf(y - radius) + left, width);
      }
    }
  }

  Job job_;
  Index pitch_;
  /// The row that is filtered along y, and then the ring.
  Buffer<T> memory_;
  /// From the oldest to the latest.
  std::vector<T*> rows_;
  std::vector<T*> shifted_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
