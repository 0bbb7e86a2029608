#include "kernels/image/gaussian.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/core/launch.h"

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
  const T* weights;
  int radius;
  Index length;
  Index stride;

  [[nodiscard]] VOXLOOM_KERNEL Index clamped(Index position) const {
    return lanes::min(lanes::max(position, 0), length - 1);
  }
};

/// For y and z. Lanes lie across the stride, and each makes a run of outputs from a window that slides through
/// registers, so that a value is loaded once for the whole run.
template <class T>
struct AcrossRows : Pass<T> {
  static constexpr int run = 8;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index column) const {
    const Pass<T>& pass = *this;
    const auto runsPerLine = divideUp<Index>(pass.length, run);
    const Index first = row % runsPerLine * run;
    const Index line = row / runsPerLine * pass.length * pass.stride + column;
    const auto valueAt = [&](int offset) {
      return lanes::load<V>(pass.input + line + pass.clamped(first + offset - pass.radius) * pass.stride);
    };
    std::array<V, run> window;
    std::array<V, run> sums;
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i) {
      window[i] = valueAt(i);
      sums[i] = V(0);
    }
    const int taps = 2 * pass.radius + 1;
    for (int base = 0; base < taps; base += run) {
      VOXLOOM_UNROLL
      for (int step = 0; step < run; ++step) {
        if (base + step < taps) {
          const V weight(pass.weights[base + step]);
          VOXLOOM_UNROLL
          for (int i = 0; i < run; ++i) {
            sums[i] = lanes::fma(window[(step + i) % run], weight, sums[i]);
          }
          window[step] = valueAt(base + step + run);
        }
      }
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i) {
      if (first + i < pass.length) {
        lanes::store<V>(pass.output + line + (first + i) * pass.stride, sums[i]);
      }
    }
  }
};

/// For x. Lanes lie along the row, and several rows go together so that their sums overlap in the pipeline.
template <class T>
struct AlongRows : Pass<T> {
  static constexpr int together = 8;

  Index rows;

  template <class V>
  VOXLOOM_KERNEL void at(Index group, Index column) const {
    const Pass<T>& pass = *this;
    const Index rowLength = pass.length * pass.stride;
    const Index reach = pass.radius * pass.stride;
    const bool interior = column >= reach && column + lanes::width<V> + reach <= rowLength;
    if constexpr (!lanes::Single<V>) {
      if (!interior) {
        for (int lane = 0; lane < lanes::width<V>; ++lane) {
          at<T>(group, column + lane);
        }
        return;
      }
    }
    std::array<Index, together> starts;
    std::array<V, together> sums;
    VOXLOOM_UNROLL
    for (int i = 0; i < together; ++i) {
      starts[i] = lanes::min(group * together + i, rows - 1) * rowLength;
      sums[i] = V(0);
    }
    const Index lowest = interior ? 0 : column % pass.stride;
    const Index highest = interior ? rowLength : rowLength - pass.stride + lowest;
    for (int tap = 0; tap <= 2 * pass.radius; ++tap) {
      const T* from = pass.input + lanes::min(lanes::max(column - reach + tap * pass.stride, lowest), highest);
      const V weight(pass.weights[tap]);
      VOXLOOM_UNROLL
      for (int i = 0; i < together; ++i) {
        sums[i] = lanes::fma(lanes::load<V>(from + starts[i]), weight, sums[i]);
      }
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < together; ++i) {
      lanes::store<V>(pass.output + starts[i] + column, sums[i]);
    }
  }
};

}  // namespace

template <class T>
void GaussianBlur<T>::operator()(Backend& executor) const {
  std::vector<int> axes;
  for (const int axis : {2, 1}) {
    if (size[axis] > 1 && gaussianRadius(sigmaInPixels[axis]) > 0) {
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
    const Buffer<T> weights = executor.upload(gaussianWeights<T>(sigmaInPixels[axis]));
    const Pass<T> pass{.input = from,
                       .output = (axes.size() - step) % 2 == 1 ? output : spare.data(),
                       .weights = weights.data(),
                       .radius = static_cast<int>(weights.size() / 2),
                       .length = size[axis],
                       .stride = strides[axis]};
    const Index lines = count / (pass.length * pass.stride);
    if (axis == 0) {
      forEachInRows<T>(executor, divideUp<Index>(lines, AlongRows<T>::together), strides[1], AlongRows<T>{pass, lines});
    } else {
      forEachInRows<T>(executor, lines * divideUp<Index>(pass.length, AcrossRows<T>::run), pass.stride,
                       AcrossRows<T>{pass});
    }
    from = pass.output;
  }
}

template void GaussianBlur<float>::operator()(Backend&) const;
template void GaussianBlur<double>::operator()(Backend&) const;

}  // namespace voxloom::image
