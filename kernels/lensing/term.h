#pragma once

// One halo, with all that its formulas need worked out. Lengths are in arcseconds.

#include <array>

#include "kernels/core/portable.h"

namespace voxloom::lensing {

/// All but the first have a potential that depends on weightX x² + weightY y² alone.
enum class Law : std::int32_t {  // NOLINT(performance-enum-size): a GPU loads it among floats
  Dpie,
  Isothermal,
  Nfw,
  Point,
  Quadratic
};

/// Every centre is softened over this, so that its deflection is 0 and its Hessian finite.
inline constexpr double softening = 1e-10;

struct Clump {
  Law law = Law::Dpie;
  double x = 0;
  double y = 0;
  double radians = 0;
  /// Lenstool's b0.
  double strength = 0;
  /// Of the potential.
  double epsilon = 0;
  /// For NFW, the scale radius.
  double core = 0;
  /// It may be infinite.
  double cut = 0;
  std::array<double, 2> weights{1, 1};
};

/// Bounds on a halo's deflection, continued into the complex plane, from which those on its derivatives follow.
template <class T>
struct Envelope {
  /// At a distance d the nearest singularity is sqrt(innerSquared + squeezeSquared d²) away.
  T innerSquared;
  T squeezeSquared;
  /// With it r away, the deflection is at most peak * min(1, fadesBeyond / r, growth * r).
  T peak;
  T fadesBeyond;
  T growth;
};

template <class T>
struct alignas(16) Term {
  /// In float, `rest` is what rounding took from `centre`.
  std::array<T, 2> centre;
  std::array<T, 2> rest;
  /// The rows that take an offset into the halo's frame, and the columns that take a deflection back.
  std::array<T, 2> toX;
  std::array<T, 2> toY;
  std::array<T, 2> fromX;
  std::array<T, 2> fromY;

  // For a dPIE. Its formulas are symmetric in its radii, so `core` is the smaller. q is its axis ratio.
  T coreSquared;
  T cutSquared;
  T radiiSum;
  Law law;
  T q;
  T inverseQ;
  T gSquared;
  T fSquared;
  T coreByQ;
  T cutByQ;
  T coreTimesQ;
  T cutTimesQ;
  std::array<T, 2> arcGain;
  T core;
  T cut;
  /// 1 - epsilon.
  T minor;
  T perGap;
  T perCutSquared;
  T logGain;

  T strength;
  /// Of twice the angle, and times the strength.
  T cosine2;
  T sine2;
  /// For a dPIE, what makes offset times deflection of the two in its own frame.
  std::array<T, 2> weights;
  Envelope<T> envelope;
};

template <class T>
Term<T> termOf(const Clump& clump);

}  // namespace voxloom::lensing
