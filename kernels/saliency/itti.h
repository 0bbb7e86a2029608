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

/// What the model keeps of the frame before.
struct Past {
  /// Null at the start of a clip. The caller sets it, to a frame like the others, and keeps that alive.
  const void* pixels = nullptr;
  Buffer<float> memory;
  std::array<float*, 9> intensities{};
};

/// Itti and Koch's model, from frames to maps of (width / 16) x (height / 16).
struct IttiModel {
  Frames frames;
  /// For a clip, which has flicker and motion from its second frame on; null for stills.
  Past* past;
  Preset preset;
  Normalisation normalisation;
  int rounds;
  std::array<float, channelCount> weights;
  /// The sum of the channels is clamped to this.
  float highest;
  float* map;
  /// Any of these may be null.
  std::array<float*, channelCount> conspicuities;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
