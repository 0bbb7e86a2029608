#pragma once

// An image as the whole numbers that the searches add up.

#include "framework/filter/call.h"
#include "kernels/contours/criterion.h"

namespace voxloom::contours {

struct NoiseParams {
  Law law = Law::Gaussian;
  Radar radar = Radar::Intensity;
  std::optional<double> noData;
  double smoothness = 1;
};

struct Scene {
  Image storage;
  Levels levels;
  Law law;
  double smoothness;
  /// level = (intensity - offset) * gain
  double offset = 0;
  double gain = 1;

  [[nodiscard]] Levels ofSlice(Index z) const;
};

/// Of one grey or colour picture or volume. Throws if its values do not suit the law.
Scene sceneOf(Executor& executor, const Image& image, const NoiseParams& params);

/// Throws unless it is one picture.
void requirePicture(const ImageInfo& info);

/// The pairs between which the noise is measured. In a scene of many regions, many lie across a border.
struct Blocks {
  int longestSide = 16;
  /// Whether to go by the lower quartile of the pairs' differences, and not by their median.
  bool areOftenMixed = false;
};

/// How many independent samples a pixel is worth, from the sums of pairs of neighbouring blocks. Within one region,
/// twice the gain of telling them apart follows a chi-squared law, scaled by the inverse of that.
double weightOf(Law law, int channels, Blocks blocks, const std::vector<std::array<Sums, 2>>& pairs);

}  // namespace voxloom::contours
