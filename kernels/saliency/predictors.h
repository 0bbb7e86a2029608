#pragma once

// Models that work on a small copy of each picture. Their maps have that size, and no set scale.

#include <algorithm>
#include <cmath>

#include "kernels/saliency/frames.h"

namespace voxloom::saliency {

/// Boolean-map saliency (Zhang and Sclaroff): what some threshold of some colour encloses stands out, and the more so
/// the less else that threshold encloses.
struct BooleanMaps {
  static constexpr int longerSide = 320;

  static std::array<int, 2> sizeFor(const Frames& frames) {
    const double scale = static_cast<double>(longerSide) / std::max(frames.width, frames.height);
    const auto scaled = [&](int side) { return std::max(static_cast<int>(std::lround(side * scale)), 16); };
    return {scaled(frames.width), scaled(frames.height)};
  }

  Frames frames;
  /// The power of the centre prior; 0 for none.
  double centreBias;
  float* maps;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// What is left of a grey picture when its amplitude spectrum is divided by that of the neighbouring frequencies (Hou
/// and Zhang).
struct SpectralResidual {
  static constexpr int side = 64;

  static std::array<int, 2> sizeFor(const Frames& /*frames*/) { return {side, side}; }

  Frames frames;
  float* maps;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
