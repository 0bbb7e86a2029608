#pragma once

#include "kernels/core/fast_math.h"
#include "kernels/core/launch.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

template <class V>
VOXLOOM_KERNEL V intensityOf(const std::array<V, 3>& rgb) {
  return (rgb[0] + rgb[1] + rgb[2]) * (1.F / 3);
}

/// The same bits as 1 / x for x of ordinary size, without the GPU's branch for the rest, which holds up the loads
/// behind it.
template <class V>
VOXLOOM_KERNEL V reciprocalOfOrdinary(V x) {
  if constexpr (onGpu && std::is_same_v<V, float>) {
    const V near = lanes::fastDivide(V(1), x);
    return lanes::fma(near, lanes::fma(-x, near, 1.F), near);
  } else {
    return 1.F / x;
  }
}

/// Clamped from 0 to 1, with 0 for NaN. On a GPU this is part of the instruction before.
template <class V>
VOXLOOM_KERNEL V saturated(V x) {
#ifdef __CUDACC__
  if constexpr (std::is_same_v<V, float>) {
    return __saturatef(x);
  }
#endif
  return lanes::min(lanes::max(V(0), x), 1.F);
}

/// Red-green and blue-yellow, whatever the brightness, from -span to span. Darker pixels than the least have no hue.
/// Each of the four hues is clamped to a range that starts at `floor` times the span.
template <class V>
VOXLOOM_KERNEL std::array<V, 2> opponentsOf(const std::array<V, 3>& rgb, float leastBrightness, float span = 255,
                                            float floor = 0) {
  const auto [r, g, b] = rgb;
  const V total = r + g + b;
  const V share = lanes::select(total < lanes::max(3 * leastBrightness, 1e-30F), V(0), reciprocalOfOrdinary(total));
  const auto hue = [&](V value) { return saturated(lanes::fma(value, share, V(-floor))); };
  return {(hue(lanes::fma(g + b, -0.5F, r)) - hue(lanes::fma(r + b, -0.5F, g))) * span,
          (hue(lanes::fma(r + g, -0.5F, b)) - hue(lanes::fma(b + lanes::abs(r - g), -2.F, r + g))) * span};
}

#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__CUDACC__)
#define VOXLOOM_UNPACKS_RGB
/// Eight pixels. Compilers unpack interleaved bytes one at a time.
VOXLOOM_KERNEL std::array<lanes::Widest<float>, 3> unpackRgb(const std::uint8_t* bytes) {
  const __m256i halves =
      _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bytes + 8), reinterpret_cast<const __m128i*>(bytes));
  const auto channel = [&](int first) {
    constexpr int restZero = -256;  // a set top bit in a byte of the pattern clears that byte
    const __m256i pattern = xsimd::batch<int>(0, 3, 6, 9, 4, 7, 10, 13) + (first + restZero);
    return lanes::Widest<float>(_mm256_cvtepi32_ps(_mm256_shuffle_epi8(halves, pattern)));
  };
  return {channel(0), channel(1), channel(2)};
}
#endif

/// The first three components of neighbouring pixels; with fewer than three, the first for each.
template <class V, class T, class Count>
VOXLOOM_KERNEL std::array<V, 3> loadRgb(const T* from, Count components) {
#ifdef VOXLOOM_UNPACKS_RGB
  if constexpr (std::is_same_v<T, std::uint8_t> && lanes::width<V> == 8) {
    if (components == 3) {
      return unpackRgb(from);
    }
  }
#endif
  if (components == 1) {
    const V grey = lanes::load<V>(from);
    return {grey, grey, grey};
  }
  const int next = components < 3 ? 0 : 1;
  return lanes::fromEachLane<V>([&](Index lane) {
    const T* own = from + lane * components;
    return std::array{static_cast<float>(own[0]), static_cast<float>(own[next]), static_cast<float>(own[next + next])};
  });
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
