#pragma once

// The functions that the profiles are made of. All are good to a few units in the last place.

#include "kernels/core/fast_math.h"

#ifdef __CUDACC__
#define VOXLOOM_SELDOM __device__ __noinline__
#else
#define VOXLOOM_SELDOM [[gnu::noinline]]
#endif

namespace voxloom::lensing {
inline namespace VOXLOOM_BACKEND {

using lanes::fma;
using lanes::select;

template <class V>
inline constexpr bool isSingle = sizeof(lanes::Scalar<V>) == sizeof(float);

/// A GPU reads it sixteen bytes at a time, where it would else read each member wherever that is used.
template <class Aligned>
VOXLOOM_KERNEL decltype(auto) loaded(const Aligned& value) {
#ifdef __CUDACC__
  static_assert(alignof(Aligned) >= sizeof(int4));
  std::array<int4, sizeof(Aligned) / sizeof(int4)> words;
  VOXLOOM_UNROLL
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = reinterpret_cast<const int4*>(&value)[i];
  }
  return std::bit_cast<Aligned>(words);
#else
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter)
#endif
}

/// Keeps a GPU's compiler from working a float out again inside a loop, by conversions as slow as a square root.
template <class T>
VOXLOOM_KERNEL T held(T value) {
#ifdef __CUDACC__
  if constexpr (std::is_same_v<T, float>) {
    asm volatile("" : "+f"(value));
  }
#endif
  return value;
}

// These three take numbers of ordinary size, which spares a GPU the branches for the others.

template <class V>
VOXLOOM_KERNEL V inverseOf(V x) {
  return lanes::fastDivide(V(1), x);
}

template <class V>
VOXLOOM_KERNEL V root(V x) {
  return lanes::sqrt(x);
}

template <class V>
VOXLOOM_KERNEL V greaterOf(V a, V b) {
  return lanes::max(a, b);
}

#ifdef __CUDACC__
VOXLOOM_KERNEL float greaterOf(float a, float b) { return fmaxf(a, b); }

VOXLOOM_KERNEL double inverseOf(double x) {
  double near = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(near) : "d"(x));
  const double error = fma(-x, near, 1);
  return fma(near, fma(error, error, error), near);
}

VOXLOOM_KERNEL float root(float x) {
  float result = 0;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

VOXLOOM_KERNEL double root(double x) {
  double inverse = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double near = x * inverse;
  const double error = fma(-near, inverse, 1);
  return fma(near * error, fma(error, 0.375, 0.5), near);
}
#endif

template <class V>
VOXLOOM_KERNEL V logarithm(V x) {
  return lanes::fastLog2(x) * std::numbers::ln2_v<lanes::Scalar<V>>;
}

// The arc ratio of t is atanh(sqrt t) / sqrt t, which for t < 0 is atan(sqrt -t) / sqrt -t.

template <class V>
inline constexpr auto seriesLimit = static_cast<lanes::Scalar<V>>(0.04);

/// (arc ratio - 1) / t, by default for |t| up to the limit.
template <class V, int Last = isSingle<V> ? 4 : 10>
VOXLOOM_KERNEL V arcSeriesTail(V t) {
  using T = lanes::Scalar<V>;
  V sum(T(1) / (2 * Last + 1));
  VOXLOOM_UNROLL_ALL
  for (int power = Last - 1; power > 0; --power) {
    sum = fma(sum, t, V(1 / static_cast<T>(2 * power + 1)));
  }
  return sum;
}

template <class V>
VOXLOOM_KERNEL V arcSeries(V t) {
  return fma(arcSeriesTail(t), t, V(1));
}

/// For t of at most 0.
template <class V>
VOXLOOM_SELDOM V atanRatio(V t) {
  using std::atan;
  const V u = root(lanes::max(-t, V(seriesLimit<V>)));
  return select(-t > V(seriesLimit<V>), atan(u) * inverseOf(u), arcSeries(t));
}

/// For t from 0 to below 1.
template <class V>
VOXLOOM_SELDOM V atanhRatio(V t) {
  using std::log;
  const V u = root(lanes::max(t, V(seriesLimit<V>)));
  return select(t > V(seriesLimit<V>), log((V(1) + u) * inverseOf(V(1) - u)) * inverseOf(u + u), arcSeries(t));
}

/// ln(1 + x), also for small x.
template <class V>
VOXLOOM_KERNEL V logOfOnePlus(V x) {
  const V half = x * inverseOf(x + V(2));
  return select(half * half > V(seriesLimit<V>), logarithm(x + V(1)), (half + half) * arcSeries(half * half));
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lensing
