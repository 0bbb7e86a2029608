#pragma once

#include "framework/filter/call.h"
#include "kernels/diffusion/protocol.h"

namespace voxloom::diffusion {

/// Pairs the inputs bvals and bvecs with the volumes of dwi, and refuses a table from which no tensor follows.
/// With `largestB`, volumes more than 2% above it are left out.
std::vector<Measurement> measurementsOf(const Call& call, std::optional<double> largestB);

/// Takes vectors from FSL's frame to the world's.
Matrix3<double> bvecToWorld(const Geometry& geometry);

}  // namespace voxloom::diffusion
