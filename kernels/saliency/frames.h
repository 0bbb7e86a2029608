#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"

namespace voxloom::saliency {

/// Pictures of one size, as [frame][y][x][component], of uint8 or float. Under three components they are grey; any
/// after the third is left out.
struct Frames {
  AnyPixels pixels;
  int width;
  int height;
  int components;
  Index count;
  /// A value times this is from 0 to 255, after `offset` has been taken off.
  float gain;
  float offset;
};

/// Stretches each map over 0 to 1 and enlarges it bilinearly. A flat map becomes 0.
struct FinishMaps {
  const float* maps;
  int mapWidth;
  int mapHeight;
  Index count;
  float* output;
  int width;
  int height;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
