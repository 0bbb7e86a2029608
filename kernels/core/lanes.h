#pragma once

// Arithmetic on a lane type V: a scalar in a CUDA thread; a SIMD batch, or a scalar for tails, on the CPU.
// On the CPU a batch and a scalar give the same bits, so a result does not depend on where a tile ends.

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "kernels/core/portable.h"

#ifndef __CUDACC__
#include <xsimd/xsimd.hpp>
#endif

namespace voxloom::lanes {
inline namespace VOXLOOM_BACKEND {

template <class V>
struct Traits {
  using Scalar = V;
  static constexpr int width = 1;
};

#ifdef __CUDACC__
template <class T>
using Widest = T;
#else
template <class T>
using Widest = xsimd::batch<T>;

template <class T>
struct Traits<xsimd::batch<T>> {
  using Scalar = T;
  static constexpr int width = xsimd::batch<T>::size;
};
#endif

template <class V>
using Scalar = Traits<V>::Scalar;
template <class V>
inline constexpr int width = Traits<V>::width;
template <class V>
concept Single = std::is_arithmetic_v<V>;
/// A V, or a scalar that converts to one.
template <class V>
using Like = std::type_identity_t<V>;

template <class V, class Stored>
VOXLOOM_KERNEL V load(const Stored* from) {
  if constexpr (Single<V>) {
    return static_cast<V>(*from);
  } else {
    return V::load_unaligned(from);
  }
}

template <class V, class Stored>
VOXLOOM_KERNEL void store(Stored* to, V value) {
  if constexpr (Single<V>) {
    *to = static_cast<Stored>(value);
  } else {
    value.store_unaligned(to);
  }
}

/// Turns `make(lane)`, an array of scalars, into an array of V.
template <class V, class Make>
VOXLOOM_KERNEL auto fromEachLane(const Make& make) {
  if constexpr (Single<V>) {
    return make(0);
  } else {
    constexpr std::size_t count = std::tuple_size_v<decltype(make(0))>;
    std::array<std::array<Scalar<V>, width<V>>, count> values;
    for (int lane = 0; lane < width<V>; ++lane) {
      const auto made = make(lane);
      for (std::size_t i = 0; i < count; ++i) {
        values[i][lane] = made[i];
      }
    }
    std::array<V, count> result;
    for (std::size_t i = 0; i < count; ++i) {
      result[i] = load<V>(values[i].data());
    }
    return result;
  }
}

// A scalar gets the standard function; for a batch, argument-dependent lookup finds xsimd's.
namespace detail {
// clang-format off
template <class V> VOXLOOM_KERNEL V fused(V a, V b, V c) { using std::fma; return fma(a, b, c); }
template <class V> VOXLOOM_KERNEL V absolute(V x) { using std::fabs; return fabs(x); }
template <class V> VOXLOOM_KERNEL V root(V x) { using std::sqrt; return sqrt(x); }
template <class V> VOXLOOM_KERNEL V nearest(V x) { using std::nearbyint; return nearbyint(x); }
template <class V> VOXLOOM_KERNEL V exactExp2(V x) { using std::exp2; return exp2(x); }
template <class V> VOXLOOM_KERNEL V exactLog2(V x) { using std::log2; return log2(x); }
template <class V> VOXLOOM_KERNEL V lesser(V a, V b) { using std::min; return min(a, b); }
template <class V> VOXLOOM_KERNEL V greater(V a, V b) { using std::max; return max(a, b); }
template <class M, class V> VOXLOOM_KERNEL V blend(M mask, V a, V b) { return select(mask, a, b); }
// clang-format on
}  // namespace detail

/// a * b + c, rounded once. The build never fuses by itself, so CPU and GPU round alike.
template <class V>
VOXLOOM_KERNEL V fma(V a, Like<V> b, Like<V> c) {
  return detail::fused(a, b, c);
}

template <class Mask, class V>
VOXLOOM_KERNEL V select(Mask mask, V whenTrue, Like<V> whenFalse) {
  if constexpr (Single<V>) {
    return mask ? whenTrue : whenFalse;
  } else {
    return detail::blend(mask, whenTrue, whenFalse);
  }
}

template <class Mask>
VOXLOOM_KERNEL bool inAnyLane(Mask mask) {
  if constexpr (std::is_same_v<Mask, bool>) {
    return mask;
  } else {
    return any(mask);
  }
}

/// Like std::min and std::max, these return `a` when either is NaN.
template <class V>
VOXLOOM_KERNEL V min(V a, Like<V> b) {
  return detail::lesser(a, b);
}

template <class V>
VOXLOOM_KERNEL V max(V a, Like<V> b) {
  return detail::greater(a, b);
}

template <class V>
VOXLOOM_KERNEL V abs(V x) {
  return detail::absolute(x);
}

template <class V>
VOXLOOM_KERNEL V sqrt(V x) {
  return detail::root(x);
}

/// To the nearest whole number, ties to even.
template <class V>
VOXLOOM_KERNEL V round(V x) {
  return detail::nearest(x);
}

/// c0 + x * (c1 + x * (c2 + ...))
template <class V, class... Rest>
VOXLOOM_KERNEL V polynomial(V x, Scalar<V> c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return V(c0);
  } else {
    return lanes::fma(polynomial(x, rest...), x, V(c0));
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lanes
