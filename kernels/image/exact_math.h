#pragma once

// Libraries' logarithms differ in the last bit between devices, and one bit may send a search another way.
// These are the same everywhere.

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/core/portable.h"

namespace voxloom {

/// For x > 0 of ordinary size. Any other x, as from a trial polygon that crosses itself, gives a meaningless number.
VOXLOOM_ANYWHERE double exactLog(double x) {
  constexpr std::int64_t rootOfHalf = 0x3fe6a09e667f3bcd;
  const auto bits = static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(x) - rootOfHalf);
  const auto mantissa = std::bit_cast<double>((bits & 0xfffffffffffff) + rootOfHalf);
  const double u = (mantissa - 1) / (mantissa + 1);
  const double t = u * u;
  const double tt = t * t;
  const double even = 1 + tt * (1.0 / 5 + tt * (1.0 / 9 + tt * (1.0 / 13 + tt * (1.0 / 17))));
  const double odd = 1.0 / 3 + tt * (1.0 / 7 + tt * (1.0 / 11 + tt * (1.0 / 15 + tt * (1.0 / 19))));
  return static_cast<double>(static_cast<int>(bits >> 52)) * std::numbers::ln2 + 2 * u * (even + t * odd);
}

/// To ten digits.
VOXLOOM_ANYWHERE double exactExp2(double x) {
  const double whole = std::floor(x + 0.5);
  double term = 1;
  double sum = 1;
  for (int power = 1; power < 10; ++power) {
    sum += term *= (x - whole) * std::numbers::ln2 * (1.0 / power);
  }
  if (!(std::abs(x) < 1000)) {
    return x < 0 ? 0 : x * 1e308;
  }
  return sum * std::bit_cast<double>((static_cast<std::int64_t>(whole) + 1023) << 52);
}

}  // namespace voxloom
