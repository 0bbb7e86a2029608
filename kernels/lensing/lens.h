#pragma once

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/lensing/term.h"

namespace voxloom::lensing {

/// West and north, in arcseconds.
using Place = std::array<double, 2>;

/// The halos at one redshift. A ray's slope grows here by `weight` times their deflection, and on its way to the next
/// plane, or the source, it moves by `step` times its slope.
struct Plane {
  int first;
  int end;
  double weight = 1;
  double step = 1;
};

/// All that lies before one source.
struct Lens {
  /// Within a plane they are sorted by law, and then from weak to strong.
  std::vector<Clump> clumps;
  /// From the observer on. A single one has a weight and a step of 1.
  std::vector<Plane> planes;
  /// Turns a ray's `path - well` into days.
  double days = 0;
};

/// A lens in a device's memory.
template <class T>
struct LensView {
  const Term<T>* terms;
  int termCount;
  const Plane* planes;
  int planeCount;
};

template <class T>
class LoadedLens {
 public:
  LoadedLens(Executor& executor, const Lens& lens)
      : terms_(executor.upload(termsOf(lens))), planes_(executor.upload(lens.planes)) {}

  [[nodiscard]] LensView<T> view() const {
    return {terms_.data(), static_cast<int>(terms_.size()), planes_.data(), static_cast<int>(planes_.size())};
  }

 private:
  static std::vector<Term<T>> termsOf(const Lens& lens) {
    std::vector<Term<T>> terms;
    terms.reserve(lens.clumps.size());
    for (const Clump& clump : lens.clumps) {
      terms.push_back(termOf<T>(clump));
    }
    return terms;
  }

  Buffer<Term<T>> terms_;
  Buffer<Plane> planes_;
};

/// What the lens does to the light that arrives from one direction.
template <class V>
struct Ray {
  /// The direction less the source's.
  std::array<V, 2> deflection;
  /// Its derivatives are [[convergence + shear1, shear2 - rotation], [shear2 + rotation, convergence - shear1]].
  V convergence;
  V shear1;
  V shear2;
  V rotation;
  /// The geometric and the gravitational part of its delay. With one plane the second is the potential.
  V path;
  V well;
  /// Within the radius that was asked about, how far the deflection may stray from its linear part, and its
  /// derivatives from theirs here.
  V drift;
  V variation;

  /// One over the magnification.
  [[nodiscard]] VOXLOOM_ANYWHERE V determinant() const {
    const V trace = V(1) - convergence;
    return (trace - shear1) * (trace + shear1) + (rotation - shear2) * (rotation + shear2);
  }
};

}  // namespace voxloom::lensing
