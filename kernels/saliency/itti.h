#pragma once

#include <array>

#include "kernels/saliency/frames.h"

namespace voxloom::saliency {

enum class Preset : std::uint8_t { Classic, Gpu };
enum class Normalisation : std::uint8_t { Maxnorm, Fancy };

/// Intensity, colour, orientation, flicker and motion.
inline constexpr int channelCount = 5;
/// A cell of the maps stands for this many pixels each way.
inline constexpr int cellSide = 16;

/// Itti and Koch's model, from frames to maps of (width / 16) x (height / 16).
struct IttiModel {
  Frames frames;
  /// Whether the frames follow each other in time, which gives flicker and motion. The first has neither.
  bool isClip;
  /// The first frame only serves as the one before the second, and gets no map.
  bool skipsFirst;
  Preset preset;
  Normalisation normalisation;
  int rounds;
  std::array<float, channelCount> weights;
  /// Any of these may be null.
  float* map;
  std::array<float*, channelCount> conspicuities;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
