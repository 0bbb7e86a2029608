#include "kernels/diffusion/sampler_schedule.h"

template void voxloom::diffusion::SampleChainsOf<3, true>::operator()(Backend&) const;
