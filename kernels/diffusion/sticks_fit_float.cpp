#include "kernels/diffusion/sticks_fit.h"

template void voxloom::diffusion::FitSticks<float>::operator()(Backend&) const;
