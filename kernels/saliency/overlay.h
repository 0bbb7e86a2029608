#pragma once

#include <vector>

#include "kernels/saliency/frames.h"

namespace voxloom::saliency {

/// Paints pictures as 8-bit RGB, under maps of their size that run from red through yellow to white, and under dots.
struct PaintOverlay {
  struct Dot {
    int frame;
    int x;
    int y;
  };

  Frames frames;
  /// From 0 to 1; may be null.
  const float* maps;
  /// Of the map where it is 1.
  float opacity;
  const std::vector<Dot>* dots;
  int dotSide;
  std::uint8_t* output;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
