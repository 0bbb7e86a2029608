#pragma once

#include "kernels/lensing/lens.h"

namespace voxloom::lensing {

/// Where each node lies: for x and y, the factors of 1, i, j, i², ij and j². The last three follow the curvature of a
/// picture of the sky.
struct Lattice {
  std::array<std::array<double, 6>, 2> factors;

  [[nodiscard]] VOXLOOM_ANYWHERE Place at(double i, double j) const {
    // Rounds to 1e-12, so that a node which is meant to lie on a halo's centre does.
    constexpr double shifter = 6144;
    const auto along = [&](const std::array<double, 6>& c) {
      return (c[0] + j * (c[2] + j * c[5]) + i * (c[1] + j * c[4] + i * c[3]) + shifter) - shifter;
    };
    return {along(factors[0]), along(factors[1])};
  }
};

/// Nodes of a lattice. It may start below 0.
struct Window {
  std::array<Index, 2> first;
  std::array<Index, 2> size;

  [[nodiscard]] VOXLOOM_ANYWHERE Index nodes() const { return size[0] * size[1]; }
};

enum class Map : std::uint8_t {
  DeflectionX,
  DeflectionY,
  Convergence,
  Shear1,
  Shear2,
  Shear,
  Magnification,
  Potential,
  TimeDelay,
  ArrivalTime,
  Mass,
};
inline constexpr int mapCount = 11;

/// Tiles are squares of this many nodes, which start at its multiples.
inline constexpr int tileSide = 64;

/// A node's values do not depend on the window, or on which other maps are wanted beyond rounding and the tolerance.
template <class T>
struct ComputeMaps {
  const Lens* lens;
  Lattice lattice;
  Window window;
  /// Of the deflection in arcseconds, and of its derivatives. With 0, or with several planes, the sum is direct.
  double tolerance;
  /// Rows of the window; null for those that are not wanted.
  std::array<T*, mapCount> maps{};
  /// For the arrival time.
  Place source{};
  /// The lens's own.
  double days = 0;
  double massPerConvergence = 0;
  /// Scales the error that a distant halo is allowed. Above 1, only the check holds the tolerance.
  double optimism = 1;
  /// If set, it gets the number of tiles whose interpolation failed its check, and which were summed directly.
  int* failures = nullptr;

  [[nodiscard]] VOXLOOM_ANYWHERE T* of(Map map) const { return maps[static_cast<int>(map)]; }

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

template <>
void ComputeMaps<float>::operator()(CpuExecutor&) const;
template <>
void ComputeMaps<float>::operator()(CudaExecutor&) const;
template <>
void ComputeMaps<double>::operator()(CpuExecutor&) const;
template <>
void ComputeMaps<double>::operator()(CudaExecutor&) const;

}  // namespace voxloom::lensing
