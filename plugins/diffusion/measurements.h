#pragma once

#include "framework/filter/call.h"
#include "kernels/diffusion/protocol.h"

namespace voxloom::diffusion {

/// Scanners store an unweighted volume's b as anything up to this. It serves the checks; fits use b as given.
inline constexpr double unweighted = 50;

/// Zero if the vector has no direction.
Vector3<double> normalised(const Vector3<double>& vector);
inline Vector3<double> betweenLpsAndRas(const Vector3<double>& vector) { return {-vector[0], -vector[1], vector[2]}; }

/// Pairs the inputs bvals, bvecs and any confounds with the volumes of dwi. Directions are in FSL's frame. It reads no
/// pixels.
std::vector<Measurement> allMeasurements(const Ports& inputs);

/// Throws unless a tensor follows from them.
void requireSolvable(const std::vector<Measurement>& measurements);

/// With `largestB`, volumes more than 2% above it are left out.
std::vector<Measurement> measurementsUpTo(const Ports& inputs, std::optional<double> largestB);

/// The same for a fit. It refuses a table from which no tensor follows, and warns of a doubtful one.
std::vector<Measurement> measurementsOf(const Call& call, std::optional<double> largestB);

}  // namespace voxloom::diffusion
