#pragma once

#include "framework/filter/call.h"
#include "kernels/diffusion/protocol.h"

namespace voxloom::diffusion {

/// Pairs the inputs bvals and bvecs with the volumes of dwi.
std::vector<Measurement> allMeasurements(const Ports& inputs);

/// Those to fit: with `largestB`, volumes more than 2% above it are left out. It refuses a table from which no tensor
/// follows.
std::vector<Measurement> measurementsOf(const Call& call, std::optional<double> largestB);

}  // namespace voxloom::diffusion
