#pragma once

#include "kernels/core/executor.h"

namespace voxloom::saliency {

/// Carries attention from each frame's winner into the next frame's map: inhibition drives it away, and inertia holds
/// it there. Both are Gaussians of 4 cells, and fade with a half life of 6.5 frames.
struct CarryAttention {
  float* maps;
  int width;
  int height;
  Index count;
  /// Heights, in the units of the maps.
  float inhibition;
  float inertia;
  /// The maps are then clamped from 0 to this.
  float highest;
  /// What was taken from and added to each map. Either may be null.
  float* inhibitionMaps;
  float* inertiaMaps;
  /// Lasts from one batch of frames to the next, and is empty before the first.
  Buffer<float>* state;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
