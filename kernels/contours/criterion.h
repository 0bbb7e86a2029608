#pragma once

// The negative log-likelihood of regions with fitted parameters, in nats and without constants (Chesnaud, Réfrégier and
// Boulet 1999).

#include "kernels/contours/levels.h"
#include "kernels/image/exact_math.h"

namespace voxloom::contours {

/// `Gaussian` has one variance for all regions, and `Variance` one for each.
enum class Law : std::uint8_t { Gaussian, Variance, Gamma, Poisson, Bernoulli };

/// The sum of squared distances from the mean.
VOXLOOM_ANYWHERE double scatterOf(const Sums& region, int channel) {
  using Wide = unsigned __int128;
  const Wide exact = Wide{region.values[0]} * region.squares(channel) - Wide{region.sum(channel)} * region.sum(channel);
  return (static_cast<double>(static_cast<std::uint64_t>(exact >> 64)) * 0x1p64 +
          static_cast<double>(static_cast<std::uint64_t>(exact))) /
         static_cast<double>(region.count());
}

struct Criterion {
  static constexpr double impossible = 1e300;
  /// That of rounding to whole numbers.
  static constexpr double leastVariance = 1.0 / 12;

  Law law;
  int channels;
  /// How many independent samples a pixel is worth. It takes in the number of looks, the gain and the correlation.
  double weight = 1;
  /// In nats for each pixel of an outline's length.
  double tension = 0;

  /// For any law but the shared variance, regions add up.
  [[nodiscard]] VOXLOOM_ANYWHERE double ofRegion(const Sums& region, int channel) const {
    const auto count = static_cast<double>(region.count());
    const auto sum = static_cast<double>(region.sum(channel));
    switch (law) {
      case Law::Gamma:
        return count * exactLog((sum + 0.5) / count);
      case Law::Poisson:
        return -sum * exactLog((sum + 1e-9) / count);
      case Law::Bernoulli:
        return -sum * exactLog((sum + 1e-9) / count) - (count - sum) * exactLog((count - sum + 1e-9) / count);
      default:
        return count / 2 * exactLog(scatterOf(region, channel) / count + leastVariance);
    }
  }

  [[nodiscard]] VOXLOOM_ANYWHERE double ofOne(const Sums& all) const {
    double cost = 0;
    for (int channel = 0; channel < mostChannels && channel < channels && all.count() > 0; ++channel) {
      cost += ofRegion(all, channel);
    }
    return weight * cost;
  }

  [[nodiscard]] VOXLOOM_ANYWHERE double ofTwo(const Sums& target, const Sums& all) const {
    const Sums rest = all - target;
    if (target.count() < 4 || rest.count() < 4) {
      return impossible;
    }
    const auto count = static_cast<double>(all.count());
    double cost = 0;
    VOXLOOM_UNROLL
    for (int channel = 0; channel < mostChannels; ++channel) {
      if (channel < channels) {
        cost +=
            law == Law::Gaussian
                ? count / 2 * exactLog((scatterOf(target, channel) + scatterOf(rest, channel)) / count + leastVariance)
                : ofRegion(target, channel) + ofRegion(rest, channel);
      }
    }
    return weight * cost;
  }
};

/// What it takes to describe outlines (Martin, Réfrégier, Galland and Guérault 2006).
struct Description {
  Index rings = 0;
  Index nodes = 0;
  /// The sums of the edges' extents.
  Index across = 0;
  Index down = 0;

  /// What one node less saves, as the others' edges grow.
  [[nodiscard]] VOXLOOM_ANYWHERE double ofNode() const {
    const auto meanOf = [count = static_cast<double>(nodes)](Index total) {
      return static_cast<double>(total) > count ? static_cast<double>(total) / count : 1;
    };
    return exactLog(4 * meanOf(across) * meanOf(down));
  }

  /// With a region's parameters, in an image of that many pixels.
  [[nodiscard]] VOXLOOM_ANYWHERE double nats(Index pixels) const {
    return (static_cast<double>(rings) + 0.5) * exactLog(static_cast<double>(pixels)) +
           static_cast<double>(rings + 1) * exactLog(static_cast<double>(nodes)) +
           static_cast<double>(nodes) * (ofNode() + 2);
  }
};

}  // namespace voxloom::contours
