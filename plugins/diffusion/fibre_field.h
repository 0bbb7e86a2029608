#pragma once

// Fibres and masks, laid out for tracking.

#include "framework/filter/call.h"
#include "kernels/diffusion/tracks.h"

namespace voxloom::diffusion {

/// Float images on one grid, whole or packed alike. It has either dyads or the two angles.
struct FibreImages {
  const Image* dyads = nullptr;
  const Image* theta = nullptr;
  const Image* phi = nullptr;
  const Image* fractions = nullptr;
  Index fibres = 1;
};

class FibreField {
 public:
  /// Lines may go where the first fibre has a fraction above 0.
  FibreField(Executor& executor, const FibreImages& images);

  /// Not packed.
  [[nodiscard]] const ImageInfo& grid() const { return grid_; }
  /// To be filled in before `tracking` is called.
  [[nodiscard]] std::vector<Terrain>& terrain() { return terrain_; }

  struct Rules {
    /// In the grid's units.
    double step;
    double degrees;
    double leastFraction;
    int mostSteps;
    Index linesPerSeed = 1;
    double shortest = 0;
    int waypoints = 0;
  };

  /// It holds while this field lives, and until the next call. Seeds where no line may go are left out.
  [[nodiscard]] Tracking tracking(const Rules& rules, std::vector<Index> seeds, std::uint64_t seed);

 private:
  Executor& executor_;
  ImageInfo grid_;
  std::vector<Terrain> terrain_;
  int fibres_;
  int samples_;
  Buffer<LocalFibre> gathered_;
  Buffer<Terrain> terrainThere_;
  Buffer<Index> seedsThere_;
};

double finestSpacing(const ImageInfo& grid);

}  // namespace voxloom::diffusion
