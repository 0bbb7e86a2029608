#pragma once

// With residuals r = y - p, the Rician energy is -N ln tau + sum [tau r²/2 - ln(I0(z) exp(-z))] + const, where
// z = tau y p. In this form no term overflows or cancels.

#include "kernels/core/fast_math.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// log2(I0(z) exp(-z)) for z >= 0, within 9e-4: its asymptote, and a minimax polynomial in 1 / (z + 2).
template <class V>
VOXLOOM_KERNEL V log2OfScaledBessel(V z) {
  const V t = lanes::fastDivide(V(1), z + 2.F);
  const V rest =
      lanes::polynomial(t, -1.3264955F, 1.5920074F, 4.673223F, -41.641097F, 273.34045F, -591.5803F, 414.1579F);
  return lanes::fma(lanes::fastLog2(t), 0.5F, rest);
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
