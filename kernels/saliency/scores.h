#pragma once

#include <vector>

#include "kernels/core/executor.h"

namespace voxloom::saliency {

struct Fixation {
  int x;
  int y;
};

/// A Gaussian at each fixation, all of the same height.
struct SpreadFixations {
  const std::vector<Fixation>* fixations;
  double sigma;
  float* output;
  int width;
  int height;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct Scores {
  double auc;
  /// NaN without fixations from other pictures.
  double shuffledAuc;
  double nss;
  double correlation;
  double similarity;
  double divergence;
};

/// Judges a finite map, which is first resized bilinearly to the density's size.
struct ScoreMap {
  const float* map;
  int mapWidth;
  int mapHeight;
  const float* density;
  int width;
  int height;
  const std::vector<Fixation>* fixations;
  const std::vector<Fixation>* others;

  Scores operator()(CpuExecutor& executor) const;
  Scores operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::saliency
