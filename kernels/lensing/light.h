#pragma once

// Carries surface brightness along the rays of a window, in either direction.

#include "kernels/lensing/maps.h"

namespace voxloom::lensing {

/// Where the nodes of a window lie in the source plane.
struct SourcePlaces {
  Lattice lattice;
  Window window;
  std::array<const float*, 2> deflection;
};

/// Pixels in the source plane, as [y][x][component].
struct SourceGrid {
  Place origin;
  /// The rows that take an offset from the first pixel to a column and to a row.
  std::array<Place, 2> toIndex;
  std::array<Index, 2> size;
  int components;
};

/// peak * 2 ^ -(radius² ^ power), where `toUnit` takes an offset from the centre to that radius.
struct Galaxy {
  std::array<float, 2> centre;
  std::array<std::array<float, 2>, 2> toUnit;
  float peak;
  float power;
};

/// Adds `share` of the brightness that each ray meets to its pixel.
struct Shade {
  SourcePlaces places;
  SourceGrid grid;
  /// May be null. Beyond its edge, and where it is not finite, it is 0.
  const float* picture;
  const Galaxy* galaxies;
  int galaxyCount;
  float share;
  float* output;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Adds each finite pixel to the source pixel that its ray lands in. Sums are in whole units, so that their order does
/// not matter.
struct Collect {
  SourcePlaces places;
  SourceGrid grid;
  const float* picture;
  /// May be null.
  const std::uint8_t* mask;
  double unit;
  /// For each source pixel, a sum for each component and then the number of rays.
  Index* sums;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// From Collect's sums. A pixel without rays is 0.
struct Average {
  SourceGrid grid;
  const Index* sums;
  double unit;
  double coveragePerRay;
  float* means;
  float* coverage;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::lensing
