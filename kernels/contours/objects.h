#pragma once

// Many snakes at once, each among the pixels that a map of territories gives to it.

#include "kernels/contours/snake.h"

namespace voxloom::contours {

struct Territory {
  std::uint32_t owner;
  Point corner;
  Point size;
  /// The box that the snake starts in, from the corner.
  Edge start;
};

/// Writes each owner into `labels` where its snake finds it. Returns for each whether that pays for its outline.
struct FitObjects {
  Levels levels;
  Criterion criterion;
  const std::uint32_t* owners;
  const std::vector<Territory>* territories;
  std::uint32_t* labels;

  std::vector<std::uint8_t> operator()(CpuExecutor& executor) const;
  std::vector<std::uint8_t> operator()(CudaExecutor& executor) const;
};

/// The mean of the channels, with `fill` where a pixel is left out.
struct Brightness {
  Levels levels;
  Index count;
  float fill;
  float* output;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// 255 where the depth is at least that share of the greatest in its part.
struct MarkCores {
  const float* depths;
  const std::uint32_t* parts;
  Index partCount;
  Index count;
  float share;
  std::uint8_t* cores;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Gives each part that holds one label to that label, and then lets labels grow through the other parts.
struct ShareParts {
  const std::uint32_t* parts;
  Index partCount;
  Point size;
  std::uint32_t* labels;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// By about that many pixels, into those that are 0 and `open`.
struct GrowLabels {
  const std::uint32_t* open;
  Point size;
  int reach;
  std::uint32_t* labels;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Replaces each label by its entry.
struct Relabel {
  const std::vector<std::uint32_t>* entries;
  const std::uint32_t* input;
  std::uint32_t* output;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Labels the pixels at those places from 1, and the rest 0. No two places are the same.
struct PlantSeeds {
  const std::vector<Index>* places;
  std::uint32_t* labels;
  Index count;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
