#pragma once

// Elementary functions for inner loops. In float they are good to about 3e-7 and flush denormals, using a GPU's
// special-function unit or a short minimax polynomial; in double they are the library's.

#include <bit>
#include <cstdint>
#include <numbers>

#include "kernels/core/lanes.h"

namespace voxloom::lanes {
inline namespace VOXLOOM_BACKEND {

template <class V>
concept FloatLanes = std::is_same_v<Scalar<V>, float>;

template <class V>
struct SineCosine {
  V sine;
  V cosine;
};

/// The same angle in [-pi, pi].
template <class V>
VOXLOOM_KERNEL V wrapAngle(V radians) {
  constexpr Scalar<V> turn = 2 * std::numbers::pi_v<Scalar<V>>;
  return lanes::fma(lanes::round(radians * (1 / turn)), -turn, radians);
}

template <class V>
VOXLOOM_KERNEL V fastExp2(V x) {
  return detail::exactExp2(x);
}

/// For x > 0.
template <class V>
VOXLOOM_KERNEL V fastLog2(V x) {
  return detail::exactLog2(x);
}

template <class V>
VOXLOOM_KERNEL V fastDivide(V numerator, Like<V> denominator) {
  return numerator / denominator;
}

/// For angles in [-pi, pi]. A batch and a scalar may differ in the last bit.
template <class V>
VOXLOOM_KERNEL SineCosine<V> fastSinCos(V radians) {
  using std::sin, std::cos;
  return {.sine = sin(radians), .cosine = cos(radians)};
}

#ifdef __CUDACC__

VOXLOOM_KERNEL float fastExp2(float x) {
  float result = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

VOXLOOM_KERNEL float fastLog2(float x) {
  float result = 0;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

VOXLOOM_KERNEL float fastDivide(float numerator, float denominator) {
  float reciprocal = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(denominator));
  return numerator * reciprocal;
}

VOXLOOM_KERNEL SineCosine<float> fastSinCos(float radians) {
  return {.sine = __sinf(radians), .cosine = __cosf(radians)};
}

#else

template <FloatLanes V>
VOXLOOM_KERNEL V fastExp2(V x) {
  // Adding this rounds x to a whole number and leaves it, with the exponent's bias, in the low bits.
  constexpr float shifter = 0x1.8p23F + 127;
  x = lanes::min(lanes::max(x, -127.F), 128.F);
  const V shifted = x + shifter;
  const V power = xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::uint32_t>(shifted) << 23);
  // NOLINTNEXTLINE(modernize-use-std-numbers): fitted, and only near ln 2
  return power * polynomial(x - (shifted - shifter), 1.F, 0.693146978F, 0.240222421F, 0.0555073374F, 0.00967151265F,
                            0.00132647271F);
}

template <FloatLanes V>
VOXLOOM_KERNEL V fastLog2(V x) {
  // Splits x into 2^e * m with m in [sqrt(1/2), sqrt(2)), which keeps the relative error small near x = 1.
  constexpr std::int32_t rootOfHalf = 0x3f3504f3;
  const auto bits = xsimd::bitwise_cast<std::int32_t>(x) - rootOfHalf;
  const V excess = xsimd::bitwise_cast<float>((bits & 0x7fffff) + rootOfHalf) - 1.F;
  // NOLINTNEXTLINE(modernize-use-std-numbers): fitted, and only near 1 / ln 2
  const V slope = polynomial(excess, 1.44269973F, -0.721375871F, 0.480465033F, -0.358961852F, 0.2972626F, -0.27269791F,
                             0.170634436F);
  if constexpr (Single<V>) {
    return lanes::fma(slope, excess, static_cast<float>(bits >> 23));
  } else {
    return lanes::fma(slope, excess, xsimd::to_float(bits >> 23));
  }
}

#endif

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lanes
