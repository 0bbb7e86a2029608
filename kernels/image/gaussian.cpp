#include "kernels/image/gaussian.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/image/sliding.h"

namespace voxloom::image {
namespace {

template <class T>
std::vector<T> gaussianWeights(double sigma) {
  const Index radius = gaussianRadius(sigma);
  std::vector<double> weights;
  for (Index offset = -radius; offset <= radius; ++offset) {
    weights.push_back(offset == 0 ? 1 : std::exp(-0.5 * std::pow(static_cast<double>(offset) / sigma, 2)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<T> normalised(weights.size());
  std::ranges::transform(weights, normalised.begin(), [&](double weight) { return static_cast<T>(weight / total); });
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

}  // namespace

template <class T>
void GaussianBlur<T>::operator()(Backend& executor) const {
  const std::array weights{gaussianWeights<T>(sigmaInPixels[0]), gaussianWeights<T>(sigmaInPixels[1]),
                           gaussianWeights<T>(sigmaInPixels[2])};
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
  const T* from = input;
  for (std::size_t step = 0; step < axes.size(); ++step) {
    const int axis = axes[step];
    const Pass<T> pass{.input = from,
                       .output = (axes.size() - step) % 2 == 1 ? output : spare.data(),
                       .length = size[axis],
                       .stride = strides[axis]};
    if (tiled && axis == 0) {
#ifdef __CUDACC__
      withFixedTaps(weights[0], [&](const auto& taps) {
        slideOverTiles(executor, taps, from, output, size[0], size[1], size[2] * size[3]);
      });
#endif
    } else {
      blurAlong(executor, pass, axis, count / (pass.length * pass.stride), weights[axis]);
    }
    from = pass.output;
  }
}

template void GaussianBlur<float>::operator()(Backend&) const;
template void GaussianBlur<double>::operator()(Backend&) const;

}  // namespace voxloom::image
