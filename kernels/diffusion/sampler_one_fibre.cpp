#include "kernels/diffusion/sampler_schedule.h"

template void voxloom::diffusion::SampleChainsOf<1>::operator()(Backend&) const;
