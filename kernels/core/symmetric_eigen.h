#pragma once

#include <cmath>

#include "kernels/core/lanes.h"
#include "kernels/core/vector3.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

struct Eigensystem {
  /// Largest first.
  Vector3<double> values;
  /// vectors[i] belongs to values[i]; its largest component is positive.
  Matrix3<double> vectors;
};

namespace jacobi {

/// Rotates axes P and Q so that a[P][Q] vanishes. Indices are compile-time so that a GPU keeps all in registers.
template <int P, int Q>
VOXLOOM_KERNEL void rotate(Matrix3<double>& a, Matrix3<double>& vectors) {
  constexpr int other = 3 - P - Q;
  const double coupling = a[P][Q];
  if (coupling == 0) {
    return;
  }
  const double half = (a[Q][Q] - a[P][P]) / 2;
  const double tangent = coupling / (half + std::copysign(std::sqrt(half * half + coupling * coupling), half));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const double sine = tangent * cosine;
  const auto turn = [&](double& p, double& q) {
    const double turned = cosine * p - sine * q;
    q = sine * p + cosine * q;
    p = turned;
  };
  a[P][P] -= tangent * coupling;
  a[Q][Q] += tangent * coupling;
  a[P][Q] = a[Q][P] = 0;
  turn(a[other][P], a[other][Q]);
  a[P][other] = a[other][P];
  a[Q][other] = a[other][Q];
  VOXLOOM_UNROLL
  for (int i = 0; i < 3; ++i) {
    turn(vectors[P][i], vectors[Q][i]);
  }
}

template <int First, int Second>
VOXLOOM_KERNEL void order(Eigensystem& system) {
  if (system.values[First] < system.values[Second]) {
    const Eigensystem old = system;
    system.values[First] = old.values[Second];
    system.values[Second] = old.values[First];
    system.vectors[First] = old.vectors[Second];
    system.vectors[Second] = old.vectors[First];
  }
}

}  // namespace jacobi

/// Jacobi's method, which unlike the closed form stays accurate when eigenvalues are close.
VOXLOOM_KERNEL Eigensystem symmetricEigensystem(Matrix3<double> a) {
  Matrix3<double> vectors{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const double negligible = 1e-15 * std::sqrt(dot(a[0], a[0]) + dot(a[1], a[1]) + dot(a[2], a[2]));
  VOXLOOM_ROLLED
  for (int sweep = 0; sweep < 12; ++sweep) {
    if (std::fabs(a[0][1]) + std::fabs(a[0][2]) + std::fabs(a[1][2]) <= negligible) {
      break;
    }
    jacobi::rotate<0, 1>(a, vectors);
    jacobi::rotate<0, 2>(a, vectors);
    jacobi::rotate<1, 2>(a, vectors);
  }
  VOXLOOM_UNROLL
  for (Vector3<double>& v : vectors) {
    if (lanes::max(v[0], lanes::max(v[1], v[2])) < -lanes::min(v[0], lanes::min(v[1], v[2]))) {
      v = {-v[0], -v[1], -v[2]};
    }
  }
  Eigensystem system{.values = {a[0][0], a[1][1], a[2][2]}, .vectors = vectors};
  jacobi::order<0, 1>(system);
  jacobi::order<1, 2>(system);
  jacobi::order<0, 1>(system);
  return system;
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
