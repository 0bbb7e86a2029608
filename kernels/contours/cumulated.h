#pragma once

// Sums along each row up to every eighth column. The pixels themselves give the rest, so any polygon's sums come from
// its edges alone.

#include "kernels/contours/geometry.h"
#include "kernels/contours/levels.h"

namespace voxloom::contours {

struct Cumulated {
  static constexpr int blockWidth = 8;

  struct Record {
    std::uint64_t count;
    std::uint64_t sum;
    std::uint64_t squares;

    VOXLOOM_ANYWHERE void operator+=(const Record& other) {
      count += other.count;
      sum += other.sum;
      squares += other.squares;
    }
  };

  Levels levels;
  /// Of the window, within the levels. All else counts from here.
  Point corner;
  Point size;
  Record* records;
  /// A GPU's neighbouring threads take neighbouring rows, so there those lie side by side.
  bool rowsFirst;
  /// If set, it has a number for each pixel of the levels, and only those of `owner` count.
  const std::uint32_t* owners = nullptr;
  std::uint32_t owner = 0;

  [[nodiscard]] VOXLOOM_ANYWHERE Index recordCount() const {
    return Index{size.y} * (size.x / blockWidth + 1) * levels.channels;
  }

  [[nodiscard]] VOXLOOM_ANYWHERE Record& record(int channel, int y, int block) const {
    const Index blocks = size.x / blockWidth + 1;
    return records[channel * blocks * size.y + (rowsFirst ? Index{block} * size.y + y : y * blocks + block)];
  }

  template <class T>
  [[nodiscard]] VOXLOOM_ANYWHERE bool isCounted(T level, Index pixel) const {
    return (!levels.hasGaps || level != static_cast<T>(~0U)) && (owners == nullptr || owners[pixel] == owner);
  }

  /// Calls `use(add)`, where `add(record, y, from, count)` adds that many pixels of a block to a record.
  template <class Use>
  VOXLOOM_ANYWHERE void withAdder(int channel, const Use& use) const {
    levels.visit([&]<class T>(const T* pixels) {
      const auto adder = [&](auto isPlain) {
        return [&](Record& total, int y, int from, int count) {
          const Index first = (corner.y + y) * levels.pitch + corner.x + from;
          const auto levelAt = [&](int i) {
            return pixels[decltype(isPlain)::value ? first + i : (first + i) * levels.channels + channel];
          };
          const auto take = [&](int i, T level) {
            const bool counts = decltype(isPlain)::value || isCounted(level, first + i);
            const std::uint64_t value = counts ? level : 0;
            total += {counts ? 1U : 0U, value, value * value};
          };
#ifdef __CUDA_ARCH__
          std::array<T, blockWidth> block;  // all loads start together
          VOXLOOM_UNROLL
          for (int i = 0; i < blockWidth; ++i) {
            block[i] = i < count ? levelAt(i) : 0;
          }
          VOXLOOM_UNROLL
          for (int i = 0; i < blockWidth && i < count; ++i) {
            take(i, block[i]);
          }
#else
          for (int i = 0; i < count; ++i) {
            take(i, levelAt(i));
          }
#endif
        };
      };
      levels.channels == 1 && !levels.hasGaps && owners == nullptr ? use(adder(std::true_type()))
                                                                   : use(adder(std::false_type()));
    });
  }

  VOXLOOM_ANYWHERE void cumulateRow(int y) const {
    for (int channel = 0; channel < levels.channels; ++channel) {
      withAdder(channel, [&](const auto& add) {
        Record total{};
        for (int block = 0; block < size.x / blockWidth; ++block) {
          record(channel, y, block) = total;
          add(total, y, block * blockWidth, blockWidth);
        }
        record(channel, y, size.x / blockWidth) = total;
      });
    }
  }

  /// Calls `use(index, amount)` with what some rows of the edge add to the values of its polygon's Sums.
  template <class Use>
  VOXLOOM_ANYWHERE void sumAlong(Edge edge, int skipped, int stride, const Use& use) const {
    const std::uint64_t sign = edge.to.y > edge.from.y ? 1 : ~std::uint64_t{0};
    for (int channel = 0; channel < levels.channels && skipped < edge.down(); ++channel) {
      Record total{};
      withAdder(channel, [&](const auto& add) {
        forEachCrossing(edge, skipped, stride, [&](int y, int x) {
          const Record before = record(channel, y, x / blockWidth);
          add(total, y, x & -blockWidth, x % blockWidth);
          total += before;
        });
      });
      if (channel == 0) {
        use(0, sign * total.count);
      }
      use(1 + 2 * channel, sign * total.sum);
      use(2 + 2 * channel, sign * total.squares);
    }
  }
};

struct Cumulate {
  Cumulated table;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// What each edge adds to its polygon's sums.
struct SumEdges {
  Cumulated table;
  const std::vector<Edge>* edges;

  std::vector<Sums> operator()(CpuExecutor& executor) const;
  std::vector<Sums> operator()(CudaExecutor& executor) const;
};

/// 255 where a pixel's centre is inside the edges' rings, and else 0, all over the mask.
struct PaintRings {
  const std::vector<Edge>* edges;
  std::uint8_t* mask;
  Point size;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Each pixel gets the sum of the `steps` of the edges to its left.
struct PaintLabels {
  const std::vector<Edge>* edges;
  const std::vector<std::uint32_t>* steps;
  std::uint32_t* labels;
  Point size;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
