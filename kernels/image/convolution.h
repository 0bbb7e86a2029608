#pragma once

#include <vector>

#include "kernels/image/borders.h"
#include "kernels/image/layout.h"

namespace voxloom::image {

/// out(p) is the sum over q of weights(q) * in(p + anchor - q).
struct Stencil {
  /// [z][y][x]
  std::vector<double> weights;
  Vector3<Index> size;
  Vector3<Index> anchor;

  /// Of an even number of weights, the anchor is the first of the middle two.
  static Stencil along(int axis, const std::vector<double>& weights) {
    Stencil stencil{.weights = weights, .size = {1, 1, 1}, .anchor = {}};
    stencil.size.at(axis) = std::ssize(weights);
    stencil.anchor.at(axis) = (std::ssize(weights) - 1) / 2;
    return stencil;
  }

  /// How far it reads towards lower indices. Towards higher ones it reads as far as the anchor.
  [[nodiscard]] Index before(int axis) const { return size.at(axis) - 1 - anchor.at(axis); }
};

/// Applies the stencils in turn to each component and volume. Input and output are both float32, or both float64.
struct Convolve {
  AnyPixels input;
  void* output;
  Layout layout;
  std::vector<Stencil> stencils;
  Border border;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// The magnitude of the convolution over the root of the window's summed squares, or 0 where that is 0. Beyond the edge
/// lie zeros.
struct ConvolveHmax {
  AnyPixels input;
  void* output;
  Layout layout;
  Stencil stencil;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
