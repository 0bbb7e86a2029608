#include "kernels/diffusion/sampler_schedule.h"

template void voxloom::diffusion::SampleChainsOf<0>::operator()(Backend&) const;
template void voxloom::diffusion::SampleChainsOf<0, true>::operator()(Backend&) const;
