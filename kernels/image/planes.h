#pragma once

// Stacks of float pictures of one size, and the steps that image pyramids are made of. Each step takes a whole stack
// in one launch, so channels and frames share its cost. Include this in a kernel's source.

#include <vector>

#include "kernels/core/launch.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

/// [plane][y][x], in memory that something else keeps.
struct Planes {
  float* data = nullptr;
  int width = 0;
  int height = 0;
  Index count = 0;

  [[nodiscard]] VOXLOOM_ANYWHERE Index cells() const { return Index{width} * height; }
  [[nodiscard]] VOXLOOM_ANYWHERE float* row(Index plane, int y) const { return data + (plane * height + y) * width; }
  [[nodiscard]] Planes part(Index first, Index many) const { return {row(first, 0), width, height, many}; }
};

/// Keeps the memory of all stacks that it makes.
class Workspace {
 public:
  explicit Workspace(Backend& executor) : executor_(executor) {}

  [[nodiscard]] Backend& executor() const { return executor_; }

  template <class T>
  T* allocate(Index count) {
    return static_cast<T*>(memory_.emplace_back(executor_.allocateBytes(count * sizeof(T))).get());
  }

  template <class T>
  T* upload(const std::vector<T>& values) {
    T* memory = allocate<T>(std::ssize(values));
    executor_.uploadBytes(memory, values.data(), values.size() * sizeof(T));
    return memory;
  }

  Planes planes(int width, int height, Index count) {
    return {allocate<float>(count * height * width), width, height, count};
  }

 private:
  Backend& executor_;
  std::vector<std::shared_ptr<void>> memory_;
};

/// Where one task starts, when each takes `length` rows of a plane.
struct Run {
  Index plane;
  int firstRow;

  VOXLOOM_KERNEL static Run of(Index task, int height, int length) {
    // Tasks are few enough for 32 bits, whose division is several times faster.
    const auto perPlane = static_cast<std::uint32_t>(divideUp(height, length));
    const std::uint32_t plane = static_cast<std::uint32_t>(task) / perPlane;
    return {.plane = plane, .firstRow = static_cast<int>(static_cast<std::uint32_t>(task) - plane * perPlane) * length};
  }
};

namespace detail {

template <class Cell>
struct Fill {
  /// A GPU thread takes several rows, which share its address arithmetic and whose loads overlap.
  static constexpr int run = onGpu ? 4 : 1;

  Planes output;
  Cell cell;

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const auto [plane, first] = Run::of(task, output.height, run);
    std::array<V, run> values;
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i) {
      values[i] = cell.template at<V>(plane, lanes::min(first + i, output.height - 1), static_cast<int>(column));
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i) {
      if (first + i < output.height) {
        lanes::store<V>(output.row(plane, first + i) + column, values[i]);
      }
    }
  }
};

}  // namespace detail

/// Sets each cell to `cell.at<V>(plane, y, x)`, which gives the lanes that start at x.
template <class Cell>
Planes fill(Workspace& space, const Planes& output, const Cell& cell) {
  using Task = detail::Fill<Cell>;
  forEachInRows<float>(space.executor(), output.count * divideUp(output.height, Task::run), output.width,
                       Task{output, cell});
  return output;
}

/// The lanes of `value(x)`, `value(x + 1)` and so on, where they cannot be loaded together.
template <class V, class Value>
VOXLOOM_KERNEL V laneByLane(int x, const Value& value) {
  return lanes::fromEachLane<V>([&](int lane) { return std::array<float, 1>{value(x + lane)}; })[0];
}

template <class V>
VOXLOOM_KERNEL V countFrom(int x) {
  return laneByLane<V>(0, [](int lane) { return static_cast<float>(lane); }) + static_cast<float>(x);
}

/// Every Step-th value. It reads Step times the lanes' width.
template <class V, int Step>
VOXLOOM_KERNEL V loadEvery(const float* from) {
  if constexpr (lanes::Single<V> || Step == 1) {
    return lanes::load<V>(from);
  } else {
#ifndef __CUDACC__
    using Pair [[gnu::vector_size(sizeof(V))]] = float;
    const auto even = []<int... Lane>(Pair first, Pair second, std::integer_sequence<int, Lane...>) {
      return __builtin_shufflevector(first, second, Step * Lane...);
    };
    return V(even(lanes::load<V>(from), lanes::load<V>(from + lanes::width<V>),
                  std::make_integer_sequence<int, lanes::width<V>>()));
#endif
  }
}

/// 1 inside, falling linearly over the outer cells of each axis.
class Attenuation {
 public:
  Attenuation() = default;
  Attenuation(const Planes& planes, int border)
      : lastX_(static_cast<float>(planes.width - 1)),
        lastY_(static_cast<float>(planes.height - 1)),
        slope_(1 / static_cast<float>(std::min({border, planes.width / 2, planes.height / 2}) + 1)) {}

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V across(int x) const {
    return ramp(countFrom<V>(x), lastX_);
  }
  [[nodiscard]] VOXLOOM_KERNEL float down(int y) const { return ramp(static_cast<float>(y), lastY_); }

 private:
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V ramp(V position, float last) const {
    return lanes::min(lanes::fma(lanes::min(position, last - position), slope_, slope_), 1.F);
  }

  float lastX_ = 0;
  float lastY_ = 0;
  float slope_ = 1;
};

/// Cell centres map to cell centres, and beyond the outer ones the edge repeats.
struct Bilinear {
  Planes input;
  float stepX;
  float stepY;

  Bilinear(const Planes& from, const Planes& to)
      : input(from),
        stepX(static_cast<float>(from.width) / static_cast<float>(to.width)),
        stepY(static_cast<float>(from.height) / static_cast<float>(to.height)) {}

  /// Between `valueAt(i)` and `valueAt(i + 1)`, along one axis of the input.
  template <class ValueAt>
  VOXLOOM_KERNEL static auto along(int index, float step, int length, const ValueAt& valueAt) {
    const float source = lanes::max((static_cast<float>(index) + 0.5F) * step - 0.5F, 0);
    const int before = static_cast<int>(source);
    const auto first = valueAt(before);
    return lanes::fma(valueAt(lanes::min(before + 1, length - 1)) - first, source - std::floor(source), first);
  }

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return along(y, stepY, input.height, [&](int from) {
      const float* row = input.row(plane, from);
      return stepX == 1 ? lanes::load<V>(row + x) : laneByLane<V>(x, [&](int column) {
        return along(column, stepX, input.width, [&](int i) { return row[i]; });
      });
    });
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
