#pragma once

#include "kernels/lensing/images.h"

namespace voxloom::lensing {

struct Curve {
  /// Where 1 - convergence + shear is 0. Else it is tangential, where 1 - convergence - shear is.
  bool isRadial;
  /// A closed curve ends with its first point. Others end at the field's edge.
  std::vector<Place> points;
  /// Where each point lies in the source plane.
  std::vector<Place> caustic;
};

/// Tangential ones first, and each kind from long to short. Neighbouring points are about `step` apart at most, and
/// closer around a halo.
std::vector<Curve> findCriticalCurves(const Tracer& tracer, const Box& field, double step);

}  // namespace voxloom::lensing
