#include "kernels/diffusion/sampler_schedule.h"

template void voxloom::diffusion::SampleChainsOf<2>::operator()(Backend&) const;
