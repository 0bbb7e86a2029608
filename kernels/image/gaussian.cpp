#include "kernels/image/gaussian.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/image/convolution.h"
#include "kernels/image/sliding.h"

#ifndef __CUDACC__
#include "kernels/image/row_ring.h"
#endif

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

template <class T>
void blurAcrossRows(Backend& executor, const Pass<T>& pass, Index lines, const std::vector<T>& weights) {
#ifdef __CUDACC__
  if (withFixedTaps(weights, [&]<class Taps>(const Taps& taps) {
        AcrossRows<T, Taps, 16>{pass, taps}.launch(executor, lines);
      })) {
    return;
  }
#endif
  const Buffer<T> uploaded = executor.upload(weights);
  AcrossRows<T, AnyTaps<T>, 8>{pass, {uploaded.data(), static_cast<int>(weights.size() / 2)}}.launch(executor, lines);
}

/// Along y and then x. A GPU's tiles take both in one trip through memory, as the CPU always does.
template <class T>
void blurPlanes(Backend& executor, const GaussianBlur<T>& job, const std::vector<T>& down,
                const std::vector<T>& across) {
  const auto [width, height, depth, volumes] = job.size;
  const Index columns = job.components * width;
#ifdef __CUDACC__
  const auto overTiles = [&](const auto& taps) {
    slideOverTiles(executor, taps, job.input, job.output, width, height, depth * volumes);
  };
  if (job.components == 1 && down == across && withFixedTaps(across, overTiles)) {
    return;
  }
  const Index rows = height * depth * volumes;
  const Buffer<T> between = executor.allocate<T>(down.size() > 1 ? rows * columns : 0);
  if (down.size() > 1) {
    blurAcrossRows<T>(executor, {job.input, between.data(), height, columns}, depth * volumes, down);
  }
  Convolve{.input = {down.size() > 1 ? between.data() : job.input, pixelTypeOf<T>()},
           .output = job.output,
           .layout = {job.components, {width, rows, 1, 1}},
           .stencils = {Stencil::along(0, {across.begin(), across.end()})},
           .border = Border::Replicate}(executor);
#else
  RowRing<T>::filter(executor, {job.input, job.output, job.components, columns, height, depth * volumes, down, across});
#endif
}

template <class T>
void blurDirectly(Backend& executor, GaussianBlur<T> job) {
  const auto weightsAlong = [&](int axis) {
    const double sigma = job.sigmaInPixels.at(axis);
    return gaussianWeights<T>(sigma, axis == 0 || job.size.at(axis) > 1 ? std::llround(4 * sigma) : 0);
  };
  const std::vector<T> deep = weightsAlong(2);
  const Index slice = job.components * job.size[0] * job.size[1];
  const Buffer<T> between = executor.allocate<T>(deep.size() > 1 ? slice * job.size[2] * job.size[3] : 0);
  if (deep.size() > 1) {
    blurAcrossRows<T>(executor, {job.input, between.data(), job.size[2], slice}, job.size[3], deep);
    job.input = between.data();
  }
  blurPlanes(executor, job, weightsAlong(1), weightsAlong(0));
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
  Index covering = divideUp<Index>(lead + length, cell);

  [[nodiscard]] VOXLOOM_ANYWHERE Index withMargins() const { return covering + Index{2} * CoarseGrid::radius; }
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
    const Index line = quotient(task, runsPerLine());
    const Index first = (task - line * runsPerLine()) * run;
    const auto valueAt = clampedFrom<V>(input + line * cells.length * cells.stride + column,
                                        (first - Index{2} * CoarseGrid::radius) * cells.cell - cells.lead,
                                        Index{run + 2 * CoarseGrid::radius} * cells.cell, cells.length, cells.stride);
    std::array<V, run> sums{};
    VOXLOOM_ROLLED
    for (int pixel = 0; pixel < cells.cell; ++pixel) {
      const CellTaps<T> taps{weights + pixel * CellTaps<T>::count};
      const std::array<V, run> terms =
          slide<V, run>(taps, [&](int cell) { return valueAt(cell * cells.cell + pixel); });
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
  /// Of cells. The CPU writes to few rows at a time, which its cache can follow.
  static constexpr int run = onGpu ? 8 : 1;
  static constexpr int read = run + 2 * CoarseGrid::radius;

  Cells<T> cells;
  T* output;
  const T* weights;

  [[nodiscard]] VOXLOOM_ANYWHERE Index runsPerLine() const { return divideUp<Index>(cells.covering, run); }

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Index line = quotient(task, runsPerLine());
    const Index first = (task - line * runsPerLine()) * run;
    const auto valueAt = clampedFrom<V>(cells.coarse + line * cells.withMargins() * cells.stride + column, first, read,
                                        cells.withMargins(), cells.stride);
    std::array<V, read> around;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < read; ++i) {
      around[i] = valueAt(i);
    }
    const Index origin = first * cells.cell - cells.lead;
    const auto lowest = static_cast<int>(lanes::max(-origin, 0));
    const auto end = static_cast<int>(lanes::min(cells.length - origin, Index{run} * cells.cell));
    const Index start = (line * cells.length + origin) * cells.stride + column;
    VOXLOOM_ROLLED
    for (int pixel = 0; pixel < cells.cell; ++pixel) {
      const CellTaps<T> taps{weights + pixel * CellTaps<T>::count};
      const std::array<V, run> sums = slide<V, run>(taps, [&](int cell) { return around[cell]; });
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < run; ++i) {
        if (const int position = i * cells.cell + pixel; position >= lowest && position < end) {
          lanes::store<V>(output + (start + position * cells.stride), sums[i]);
        }
      }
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
  const FromCells<T> fromCells{cells, job.output, outwards.data()};
  forEachInRows<T>(executor, lines * fromCells.runsPerLine(), cells.stride, fromCells);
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
