#pragma once

// Follows a ray back through the planes. Dls/Ds from a plane is linear in the cotangent of the distance beyond it, so
// the sum over all earlier planes reduces to a slope and a step, in any geometry.

#include "kernels/lensing/lens.h"
#include "kernels/lensing/profiles.h"

namespace voxloom::lensing {
inline namespace VOXLOOM_BACKEND {

template <class V>
struct PlaneSums {
  std::array<V, allFields> fields;
  V drift;
  V variation;
};

template <class V, std::size_t N>
VOXLOOM_KERNEL std::array<V, N> zeros() {
  std::array<V, N> values;
  VOXLOOM_UNROLL_ALL
  for (std::size_t i = 0; i < N; ++i) {
    values[i] = V(0);
  }
  return values;
}

/// The length of a vector that may be 0.
template <class V>
VOXLOOM_KERNEL V lengthOf(V x, V y) {
  return root(fma(x, x, Local<V>::softSquare(y)));
}

/// `sumsOf(plane, position, radius)` gives the PlaneSums there.
template <class V, class SumsOf>
VOXLOOM_KERNEL Ray<V> trace(const LensView<lanes::Scalar<V>>& lens, const Position<V>& start, V radius,
                            const SumsOf& sumsOf) {
  using T = lanes::Scalar<V>;
  const V zero(0);
  Ray<V> ray{{zero, zero}, zero, zero, zero, zero, zero, zero, zero, zero};
  Ray<V> slope = ray;
  VOXLOOM_ROLLED
  for (int index = 0; index < lens.planeCount; ++index) {
    const Plane plane = lens.planes[index];
    const V kept = V(1) - ray.convergence;
    const V stretch = lengthOf(kept, ray.rotation) + lengthOf(ray.shear1, ray.shear2);
    const PlaneSums<V> sums =
        sumsOf(plane, start.less(ray.deflection[0], ray.deflection[1]), fma(stretch, radius, ray.drift));
    const auto& [alphaX, alphaY, kappa, gamma1, gamma2, psi] = sums.fields;
    const V largest = lanes::abs(kappa) + lengthOf(gamma1, gamma2);

    const auto advance = [&](V& value, V& itsSlope, V change) {
      itsSlope = fma(change, V(static_cast<T>(plane.weight)), itsSlope);
      value = fma(itsSlope, V(static_cast<T>(plane.step)), value);
    };
    const Ray<V> was = ray;
    advance(ray.deflection[0], slope.deflection[0], alphaX);
    advance(ray.deflection[1], slope.deflection[1], alphaY);
    advance(ray.convergence, slope.convergence, kappa * kept - gamma1 * was.shear1 - gamma2 * was.shear2);
    advance(ray.shear1, slope.shear1, gamma1 * kept - kappa * was.shear1 - gamma2 * was.rotation);
    advance(ray.shear2, slope.shear2, gamma2 * kept - kappa * was.shear2 + gamma1 * was.rotation);
    advance(ray.rotation, slope.rotation, gamma1 * was.shear2 - gamma2 * was.shear1 - kappa * was.rotation);
    advance(ray.drift, slope.drift, fma(largest, was.drift, sums.drift));
    advance(ray.variation, slope.variation, fma(sums.variation, stretch + was.variation, largest * was.variation));
    const V slopeSquared = fma(slope.deflection[0], slope.deflection[0], slope.deflection[1] * slope.deflection[1]);
    ray.path = fma(slopeSquared, V(static_cast<T>(plane.step / 2)), ray.path);
    ray.well = fma(psi, V(static_cast<T>(plane.weight)), ray.well);
  }
  return ray;
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lensing
