#pragma once

#include <optional>
#include <set>
#include <span>

#include "kernels/lensing/rays.h"

namespace voxloom::lensing {

struct Box {
  Place low;
  Place high;
};

struct Source {
  Place place;
  /// Multiplies the deflection of a lens with one plane, so that sources at all redshifts share its rays.
  double scale = 1;
};

struct LensedImage {
  std::size_t source;
  Place place;
  double magnification;
  double days;
};

struct FoundImages {
  /// By source, and then by arrival.
  std::vector<LensedImage> images;
  /// Sources whose images spread into a ring, and are not all listed.
  std::set<std::size_t> unresolved;
};

/// A box outside which these sources have no image. Throws if a sheet or a shear is too strong for there to be one.
Box regionOfImages(const Lens& lens, std::span<const Source> sources);

/// Divides the field until each cell is shown, by bounds on the deflection, to hold no image or at most one, which
/// Newton's method then finds.
FoundImages findImages(const Tracer& tracer, std::span<const Source> sources, const Box& field);

}  // namespace voxloom::lensing
