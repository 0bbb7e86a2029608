#pragma once

#include "plugins/diffusion/fibre_field.h"

namespace voxloom::diffusion {

/// Traces from the call's seeds, under its masks, and sets the outputs of diffusion.track and diffusion.probtrack.
void trackThrough(FibreField& field, Call& call, FibreField::Rules rules, Index mostLines);

}  // namespace voxloom::diffusion
