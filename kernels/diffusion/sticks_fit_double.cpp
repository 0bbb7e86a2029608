#include "kernels/diffusion/sticks_fit.h"

template void voxloom::diffusion::FitSticks<double>::operator()(Backend&) const;
