#pragma once

// Binomial low-pass filters, a tile at a time: along y from any source into a crew's scratch, then along x. The border
// is "clean": taps outside are dropped, and the rest are scaled up to the whole sum.

#include "kernels/core/crew.h"
#include "kernels/image/planes.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

inline constexpr int tileThreads = 256;

struct Tile {
  int left;
  int top;
  int width;
  int height;
};

/// Cuts a plane into tiles of at most that size.
class Tiling {
 public:
  Tiling() = default;
  Tiling(const Planes& planes, int widest, int tallest)
      : width_(planes.width),
        height_(planes.height),
        across_(divideUp(width_, widest)),
        tileWidth_(std::min(roundUp(divideUp(width_, across_), 8), widest)),
        tileHeight_(tallest),
        count_(across_ * divideUp(height_, tallest)) {}

  [[nodiscard]] VOXLOOM_ANYWHERE int count() const { return count_; }

  [[nodiscard]] VOXLOOM_KERNEL Tile operator[](int index) const {
    const int left = index % across_ * tileWidth_;
    const int top = index / across_ * tileHeight_;
    return {.left = left,
            .top = top,
            .width = lanes::min(tileWidth_, width_ - left),
            .height = lanes::min(tileHeight_, height_ - top)};
  }

 private:
  int width_ = 0;
  int height_ = 0;
  int across_ = 0;
  int tileWidth_ = 0;
  int tileHeight_ = 0;
  int count_ = 0;
};

/// A row of Pascal's triangle, scaled to sum to 1.
template <int Taps>
struct Binomial {
  static constexpr int radius = Taps / 2;

  VOXLOOM_ANYWHERE static constexpr float at(int offset) {
    int ways = 1;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < Taps; ++i) {
      ways = i < offset + radius ? ways * (Taps - 1 - i) / (i + 1) : ways;
    }
    return static_cast<float>(ways) / (1 << (Taps - 1));
  }

  template <class V, class ValueAt>
  VOXLOOM_KERNEL static V weigh(const ValueAt& valueAt) {
    V sum = valueAt(0) * at(0);
    VOXLOOM_UNROLL_ALL
    for (int offset = 1; offset <= radius; ++offset) {
      sum = lanes::fma(valueAt(-offset) + valueAt(offset), V(at(offset)), sum);
    }
    return sum;
  }

  /// What makes up for the taps that fall off an axis, for the lanes from output `index` on.
  template <class V, int Step = 1>
  VOXLOOM_KERNEL static V borderGain(int index, int length) {
    if (Step * index >= radius && Step * (index + lanes::width<V> - 1) + radius < length) {
      return V(1);
    }
    const V centre = countFrom<V>(index) * static_cast<float>(Step);
    return 1.F / weigh<V>([&](int offset) {
             const V position = centre + static_cast<float>(offset);
             return lanes::select(lanes::min(position, static_cast<float>(length - 1) - position) >= 0.F, V(1), 0.F);
           });
  }
};

inline constexpr int runLength = 8;
/// The widest filter has nine taps.
inline constexpr int widestRadius = 4;

/// A run of outputs down a column, into which each row is added once. That suits rows that cost something to make.
template <class V, int Taps, int Step>
struct ColumnRun {
  std::array<V, runLength> sums;

  /// Rows count from that of the first output, and come in order.
  VOXLOOM_KERNEL void add(int row, V value) {
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < runLength; ++i) {
      if (const int offset = row - Step * i; offset == -Taps / 2) {
        sums[i] = value * Binomial<Taps>::at(offset);
      } else if (offset > -Taps / 2 && offset <= Taps / 2) {
        sums[i] = lanes::fma(value, V(Binomial<Taps>::at(offset)), sums[i]);
      }
    }
  }
};

/// The rows of a tile of the output after the pass along y. Step is 1, or 2 to keep only the even cells.
template <int Step, int Widest = onGpu ? 120 / Step : 256, int Tallest = onGpu ? 16 : 8>
class Band {
 public:
  static constexpr int pitch = Step * Widest + 2 * widestRadius;
  static constexpr int floats = pitch * Tallest;

  static Tiling tilesOf(const Planes& output) { return {output, Widest, Tallest}; }

  /// The size is the input's.
  VOXLOOM_KERNEL Band(float* scratch, Tile tile, int width, int height)
      : data_(scratch), tile_(tile), width_(width), height_(height), left_(Step * tile.left - widestRadius) {}

  /// Calls `column(V{}, run, x)` for the lanes that `store` needs, in this band and `layers - 1` more behind it.
  template <class Crew, class Column>
  VOXLOOM_KERNEL void down(const Crew& crew, int layers, const Column& column) const {
    const int end = Step * (tile_.left + tile_.width - 1) + widestRadius + 1;
    const int first = lanes::max(left_, 0);
    const int last = lanes::min(end, width_);
    if (const int outside = first - left_ + end - last; outside > 0) {
      crew.fill(layers * Tallest, outside, [&]<class V>(V, int row, int i) {
        for (int lane = i; lane < i + lanes::width<V>; ++lane) {
          data_[row * pitch + (lane < first - left_ ? lane : lane + last - first)] = 0;
        }
      });
    }
    crew.fill(divideUp(tile_.height, runLength), last - first,
              [&](auto lanes, int run, int i) { column(lanes, run, first + i); });
  }

  /// Calls `add(row, y, 1)` for each row of a run, or `add(row, nearest y, 0)` beyond the edge: without a branch, all
  /// loads start together.
  template <int Taps, class Add>
  VOXLOOM_KERNEL void forRowsOf(int run, const Add& add) const {
    VOXLOOM_UNROLL_ALL
    for (int row = -Taps / 2; row <= Step * (runLength - 1) + Taps / 2; ++row) {
      const int y = Step * (tile_.top + run * runLength) + row;
      const int nearest = lanes::min(lanes::max(y, 0), height_ - 1);
      add(row, nearest, y == nearest ? 1.F : 0.F);
    }
  }

  template <class V>
  VOXLOOM_KERNEL void store(int layer, int run, int x, const std::array<V, runLength>& sums, V gain = V(1)) const {
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < runLength; ++i) {
      lanes::store<V>(data_ + (layer * floats + (run * runLength + i) * pitch + x - left_), sums[i] * gain);
    }
  }

  /// Calls `cell(V{}, y, x)` all over the tile.
  template <class Crew, class Cell>
  VOXLOOM_KERNEL void across(const Crew& crew, const Cell& cell) const {
    crew.fill(tile_.height, tile_.width,
              [&](auto lanes, int row, int column) { cell(lanes, tile_.top + row, tile_.left + column); });
  }

  /// Gives a layer's values by their offset along x from that output.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL auto along(int layer, int y, int x) const {
    const float* centre = data_ + (layer * floats + (y - tile_.top) * pitch + Step * x - left_);
    return [centre](int offset) { return loadEvery<V, Step>(centre + offset); };
  }

  template <class V, int Taps>
  [[nodiscard]] VOXLOOM_KERNEL V borderGain(int y, int x) const {
    using Filter = Binomial<Taps>;
    return Filter::template borderGain<V, Step>(x, width_) * Filter::template borderGain<float, Step>(y, height_);
  }

  /// The finished output.
  template <class V, int Taps>
  [[nodiscard]] VOXLOOM_KERNEL V at(int layer, int y, int x) const {
    return Binomial<Taps>::template weigh<V>(along<V>(layer, y, x)) * borderGain<V, Taps>(y, x);
  }

  /// Filters `source(V{}, y, x)`, and hands each result to `use(y, x, V)`.
  template <int Taps, class Crew, class Source, class Use>
  VOXLOOM_KERNEL void lowPass(const Crew& crew, const Source& source, const Use& use) const {
    down(crew, 1, [&]<class V>(V lanes, int run, int x) {
      ColumnRun<V, Taps, Step> column;
      forRowsOf<Taps>(run, [&](int row, int y, float inside) { column.add(row, source(lanes, y, x) * inside); });
      store(0, run, x, column.sums);
    });
    across(crew, [&]<class V>(V, int y, int x) { use(y, x, at<V, Taps>(0, y, x)); });
  }

 private:
  float* data_;
  Tile tile_;
  int width_;
  int height_;
  int left_;
};

/// One plane of a stack, as the source or the use of a filter.
class Plane {
 public:
  VOXLOOM_KERNEL Plane(const Planes& planes, Index index) : data_(planes.row(index, 0)), width_(planes.width) {}

  template <class V>
  VOXLOOM_KERNEL V operator()(V /*lanes*/, int y, int x) const {
    return lanes::load<V>(data_ + x + Index{y} * width_);
  }

  template <class V>
  VOXLOOM_KERNEL void store(int y, int x, V value) const {
    lanes::store<V>(data_ + x + Index{y} * width_, value);
  }

  [[nodiscard]] VOXLOOM_KERNEL auto storing() const {
    return [plane = *this](int y, int x, auto value) { plane.store(y, x, value); };
  }

 private:
  float* data_;
  int width_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
