#pragma once

// First drafts of a picture's objects, from a threshold and the shapes that it leaves.

#include "plugins/contours/scene.h"

namespace voxloom::contours {

enum class Polarity : std::uint8_t { Auto, Bright, Dark };

struct SeedParams {
  Polarity polarity = Polarity::Auto;
  std::optional<double> blur;
  int smallest = 12;
};

struct Foreground {
  /// 255 in the objects.
  Buffer<std::uint8_t> mask;
  bool isBright;
};

/// The side of a threshold that the scene's blurred brightness has fewer values on. It may be a volume.
Foreground foregroundOf(Executor& executor, const Scene& scene, const SeedParams& params);

struct Drafts {
  Index count;
  bool areBright;
  /// Not 0 in the background, except in holes.
  Buffer<std::uint32_t> outside;
};

/// Writes the labels. With seeds, each gives one; they may be null.
Drafts draftsOf(Executor& executor, const Scene& scene, const SeedParams& params,
                const std::vector<Vector3<Index>>* seeds, Image& labels);

}  // namespace voxloom::contours
