#pragma once

// Counter-based random numbers: a draw is a pure function of the seed and of where it is used, so results do not
// depend on threads, tiles or batches.

#include <array>
#include <cstdint>
#include <numbers>

#include "kernels/core/fast_math.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

using RandomBits = std::array<std::uint32_t, 4>;

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011).
VOXLOOM_KERNEL RandomBits philox(RandomBits counter, std::uint64_t key) {
  auto key0 = static_cast<std::uint32_t>(key);
  auto key1 = static_cast<std::uint32_t>(key >> 32);
  VOXLOOM_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t product0 = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t product1 = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<std::uint32_t>(product1 >> 32) ^ counter[1] ^ key0, static_cast<std::uint32_t>(product1),
               static_cast<std::uint32_t>(product0 >> 32) ^ counter[3] ^ key1, static_cast<std::uint32_t>(product0)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

/// The random numbers of one place, such as a voxel.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint64_t place = 0;

  /// Four independent values, uniform in the open interval (0, 1).
  [[nodiscard]] VOXLOOM_KERNEL std::array<float, 4> uniforms(std::uint32_t step, std::uint32_t purpose) const {
    const RandomBits bits =
        philox({static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(place >> 32), step, purpose}, seed);
    const auto uniform = [](std::uint32_t word) {
      return lanes::fma(static_cast<float>(static_cast<std::int32_t>(word >> 9)), 0x1p-23F, 0x1p-24F);
    };
    return {uniform(bits[0]), uniform(bits[1]), uniform(bits[2]), uniform(bits[3])};
  }
};

/// A voxel's place, from its index in the whole image. Distinct up to 2^21 voxels along each axis.
VOXLOOM_KERNEL std::uint64_t placeOfVoxel(Index x, Index y, Index z) {
  return static_cast<std::uint64_t>(x + (y << 21) + (z << 42));
}

/// Two independent standard normal values from two uniform ones (Box and Muller 1958).
template <class V>
VOXLOOM_KERNEL std::array<V, 2> normalsFrom(V first, V second) {
  // A GPU's fast logarithm can come out just above zero for an argument just below one.
  const V radius = lanes::sqrt(lanes::abs(lanes::fastLog2(first)) * (2 * std::numbers::ln2_v<float>));
  const auto [sine, cosine] = lanes::fastSinCos((second - 0.5F) * (2 * std::numbers::pi_v<float>));
  return {radius * sine, radius * cosine};
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
