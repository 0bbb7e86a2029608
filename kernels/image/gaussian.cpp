#include "kernels/image/gaussian.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/image/sliding.h"

namespace voxloom::image {
namespace {

/// At `shift`, and at `radius` places `step` apart on each side of it. They add up to `total`.
template <class T>
std::vector<T> gaussianWeights(double sigma, Index radius, double step = 1, double shift = 0, double total = 1) {
  std::vector<double> weights;
  for (Index tap = -radius; tap <= radius; ++tap) {
    const double offset = static_cast<double>(tap) * step + shift;
    weights.push_back(offset == 0 ? 1 : std::exp(-0.5 * std::pow(offset / sigma, 2)));
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0) / total;
  std::vector<T> normalised(weights.size());
  std::ranges::transform(weights, normalised.begin(), [&](double weight) { return static_cast<T>(weight / sum); });
  return normalised;
}

/// One pass over data laid out as [line][position][stride], along `position`.
template <class T>
struct Pass {
  const T* input;
  T* output;
  Index length;
  Index stride;
};

/// For y and z. Lanes lie across the stride, and each makes a run of outputs.
template <class T, class Taps, int Run>
struct AcrossRows : Pass<T> {
  Taps taps;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index column) const {
    const Pass<T>& pass = *this;
    const auto runsPerLine = divideUp<Index>(pass.length, Run);
    const Index first = row % runsPerLine * Run;
    const Index line = row / runsPerLine * pass.length * pass.stride + column;
    const std::array<V, Run> sums = slideClamped<V, Run>(taps, pass.input + line, first, pass.length, pass.stride);
    VOXLOOM_UNROLL
    for (int i = 0; i < Run; ++i) {
      if (first + i < pass.length) {
        lanes::store<V>(pass.output + line + (first + i) * pass.stride, sums[i]);
      }
    }
  }

  void launch(Backend& executor, Index lines) const {
    forEachInRows<T>(executor, lines * divideUp<Index>(this->length, Run), this->stride, *this);
  }
};

/// For x. Lanes lie along the row, and several rows go together so that their sums overlap in the pipeline.
template <class T>
struct AlongRows : Pass<T> {
  static constexpr int together = 8;

  AnyTaps<T> taps;
  Index rows;

  template <class V>
  VOXLOOM_KERNEL void at(Index group, Index column) const {
    const Pass<T>& pass = *this;
    const Index rowLength = pass.length * pass.stride;
    const Index reach = taps.radius * pass.stride;
    const bool interior = column >= reach && column + lanes::width<V> + reach <= rowLength;
    std::array<Index, together> starts;
    std::array<V, together> sums;
    VOXLOOM_UNROLL
    for (int i = 0; i < together; ++i) {
      starts[i] = lanes::min(group * together + i, rows - 1) * rowLength;
      sums[i] = V(0);
    }
    const auto addTap = [&](int tap, const auto& valueIn) {
      const V weight(taps[tap]);
      VOXLOOM_UNROLL
      for (int i = 0; i < together; ++i) {
        sums[i] = lanes::fma(valueIn(pass.input + starts[i]), weight, sums[i]);
      }
    };
    // Beyond an edge, each lane reads its own component of the outer pixel.
    std::array<Index, lanes::width<V>> components{};
    for (int lane = 0; lane < lanes::width<V> && !interior && pass.stride > 1; ++lane) {
      components[lane] = (column + lane) % pass.stride;
    }
    for (int tap = 0; tap <= 2 * taps.radius; ++tap) {
      const Index from = column - reach + tap * pass.stride;
      if (interior || (from >= 0 && from + lanes::width<V> <= rowLength)) {
        addTap(tap, [&](const T* row) { return lanes::load<V>(row + from); });
      } else if (pass.stride == 1 && (from + lanes::width<V> <= 0 || from >= rowLength)) {
        addTap(tap, [&](const T* row) { return V(row[from < 0 ? 0 : rowLength - 1]); });
      } else {
        addTap(tap, [&](const T* row) {
          return lanes::fromEachLane<V>([&](int lane) {
            return std::array{
                row[lanes::min(lanes::max(from + lane, components[lane]), rowLength - pass.stride + components[lane])]};
          })[0];
        });
      }
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < together; ++i) {
      lanes::store<V>(pass.output + starts[i] + column, sums[i]);
    }
  }
};

template <class T>
void blurAlong(Backend& executor, const Pass<T>& pass, int axis, Index lines, const std::vector<T>& weights) {
#ifdef __CUDACC__
  const auto inRegisters = [&]<class Taps>(const Taps& taps) {
    AcrossRows<T, Taps, 16>{pass, taps}.launch(executor, lines);
  };
  if (axis > 0 && withFixedTaps(weights, inRegisters)) {
    return;
  }
#endif
  const Buffer<T> uploaded = executor.upload(weights);
  const AnyTaps<T> taps{uploaded.data(), static_cast<int>(weights.size() / 2)};
  if (axis == 0) {
    forEachInRows<T>(executor, divideUp<Index>(lines, AlongRows<T>::together), pass.length * pass.stride,
                     AlongRows<T>{pass, taps, lines});
  } else {
    AcrossRows<T, AnyTaps<T>, 8>{pass, taps}.launch(executor, lines);
  }
}

template <class T>
void blurDirectly(Backend& executor, const GaussianBlur<T>& job) {
  const Index components = job.components;
  const std::array<Index, 4> size = job.size;
  std::array<std::vector<T>, 3> weights;
  std::ranges::transform(job.sigmaInPixels, weights.begin(),
                         [](double sigma) { return gaussianWeights<T>(sigma, std::llround(4 * sigma)); });
  // On a GPU, tiles take y and x in one trip through memory.
  const bool tiled = onGpu && components == 1 && size[1] > 1 && weights[0] == weights[1] && hasFixedTaps(weights[0]);
  std::vector<int> axes;
  for (const int axis : {2, 1}) {
    if (size[axis] > 1 && weights[axis].size() > 1 && !(tiled && axis == 1)) {
      axes.push_back(axis);
    }
  }
  axes.push_back(0);

  const std::array<Index, 3> strides{components, components * size[0], components * size[0] * size[1]};
  const Index count = strides[2] * size[2] * size[3];
  const Buffer<T> spare = executor.allocate<T>(axes.size() > 1 ? count : 0);
  const T* from = job.input;
  for (std::size_t step = 0; step < axes.size(); ++step) {
    const int axis = axes[step];
    const Pass<T> pass{.input = from,
                       .output = (axes.size() - step) % 2 == 1 ? job.output : spare.data(),
                       .length = size[axis],
                       .stride = strides[axis]};
    if (tiled && axis == 0) {
#ifdef __CUDACC__
      withFixedTaps(weights[0], [&](const auto& taps) {
        slideOverTiles(executor, taps, from, job.output, size[0], size[1], size[2] * size[3]);
      });
#endif
    } else {
      blurAlong(executor, pass, axis, count / (pass.length * pass.stride), weights[axis]);
    }
    from = pass.output;
  }
}

/// The taps that link one pixel of a cell with the cells around it.
template <class T>
struct CellTaps {
  static constexpr int radius = CoarseGrid::radius;
  static constexpr int count = 2 * radius + 1;

  const T* weights;

  [[nodiscard]] VOXLOOM_KERNEL T operator[](int tap) const { return weights[tap]; }
};

/// Lines of pixels as [line][position][stride], and the same in cells, with a margin of the taps' radius.
template <class T>
struct Cells {
  T* coarse;
  Index length;
  Index stride;
  int cell;
  /// Pixels of the first cell that lie before the line.
  int lead;

  [[nodiscard]] VOXLOOM_ANYWHERE Index covering() const { return divideUp<Index>(lead + length, cell); }
  [[nodiscard]] VOXLOOM_ANYWHERE Index withMargins() const { return covering() + Index{2} * CoarseGrid::radius; }
};

template <class T>
struct ToCells {
  static constexpr int run = 8;

  Cells<T> cells;
  const T* input;
  const T* weights;

  [[nodiscard]] VOXLOOM_ANYWHERE Index runsPerLine() const { return divideUp<Index>(cells.withMargins(), run); }

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Index line = task / runsPerLine();
    const Index first = task % runsPerLine() * run;
    const T* from = input + line * cells.length * cells.stride + column;
    std::array<V, run> sums{};
    for (int pixel = 0; pixel < cells.cell; ++pixel) {
      const CellTaps<T> taps{weights + pixel * CellTaps<T>::count};
      const Index origin = (first - Index{2} * CoarseGrid::radius) * cells.cell + pixel - cells.lead;
      const std::array<V, run> terms = slide<V, run>(taps, [&](int cell) {
        const Index position = lanes::min(lanes::max(origin + Index{cell} * cells.cell, 0), cells.length - 1);
        return lanes::load<V>(from + position * cells.stride);
      });
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < run; ++i) {
        sums[i] += terms[i];
      }
    }
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < run; ++i) {
      if (first + i < cells.withMargins()) {
        lanes::store<V>(cells.coarse + (line * cells.withMargins() + first + i) * cells.stride + column, sums[i]);
      }
    }
  }
};

template <class T>
struct FromCells {
  Cells<T> cells;
  T* output;
  const T* weights;

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Index line = task / cells.covering();
    const Index cell = task % cells.covering();
    std::array<V, CellTaps<T>::count> around;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < CellTaps<T>::count; ++i) {
      around[i] = lanes::load<V>(cells.coarse + (line * cells.withMargins() + cell + i) * cells.stride + column);
    }
    const Index origin = cell * cells.cell - cells.lead;
    const Index end = lanes::min(origin + cells.cell, cells.length);
    for (Index position = lanes::max(origin, 0); position < end; ++position) {
      const CellTaps<T> taps{weights + (position - origin) * CellTaps<T>::count};
      V sum(0);
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < CellTaps<T>::count; ++i) {
        sum = lanes::fma(around[i], V(taps[i]), sum);
      }
      lanes::store<V>(output + (line * cells.length + position) * cells.stride + column, sum);
    }
  }
};

/// Blurs along y or z through the coarse grid. The other axes are blurred on that grid, where there are few rows.
template <class T>
void blurThroughCells(Backend& executor, const GaussianBlur<T>& job, int axis) {
  const double half = job.sigmaInPixels.at(axis) / std::numbers::sqrt2;
  const int cell = CoarseGrid::cellFor(job.sigmaInPixels.at(axis));
  const auto weightsOf = [&](int direction, double total) {
    std::vector<T> weights;
    for (int pixel = 0; pixel < cell; ++pixel) {
      const double shift = direction * (pixel - 0.5 * (cell - 1));
      std::ranges::copy(gaussianWeights<T>(half, CoarseGrid::radius, cell, shift, total), std::back_inserter(weights));
    }
    return executor.upload(weights);
  };
  const Buffer<T> inwards = weightsOf(1, 1.0 / cell);
  const Buffer<T> outwards = weightsOf(-1, 1);
  Cells<T> cells{.length = job.size.at(axis),
                 .stride = job.components * job.size[0] * (axis == 2 ? job.size[1] : 1),
                 .cell = cell,
                 .lead = static_cast<int>((job.start.at(axis) % cell + cell) % cell)};
  const Index lines = job.size[3] * (axis == 1 ? job.size[2] : 1);
  const Buffer<T> gathered = executor.allocate<T>(lines * cells.withMargins() * cells.stride);
  const Buffer<T> blurred = executor.allocate<T>(std::ssize(gathered));

  cells.coarse = gathered.data();
  const ToCells<T> toCells{cells, job.input, inwards.data()};
  forEachInRows<T>(executor, lines * toCells.runsPerLine(), cells.stride, toCells);
  GaussianBlur<T> rest = job;
  rest.input = gathered.data();
  rest.output = cells.coarse = blurred.data();
  rest.size.at(axis) = cells.withMargins();
  rest.sigmaInPixels.at(axis) = 0;
  rest(executor);
  forEachInRows<T>(executor, lines * cells.covering(), cells.stride, FromCells<T>{cells, job.output, outwards.data()});
}

}  // namespace

template <class T>
void GaussianBlur<T>::operator()(Backend& executor) const {
  for (const int axis : {2, 1}) {
    if (CoarseGrid::cellFor(sigmaInPixels.at(axis)) > 0 && size.at(axis) >= CoarseGrid::shortestAxis) {
      blurThroughCells(executor, *this, axis);
      return;
    }
  }
  blurDirectly(executor, *this);
}

template void GaussianBlur<float>::operator()(Backend&) const;
template void GaussianBlur<double>::operator()(Backend&) const;

}  // namespace voxloom::image
