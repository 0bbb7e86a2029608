#pragma once

#include <limits>
#include <vector>

#include "kernels/diffusion/sampler.h"

namespace voxloom::diffusion {

inline constexpr float smallestValue = std::numeric_limits<float>::min();
inline constexpr float largestDiffusivity = 0.005F;
inline constexpr float freeWaterDiffusivity = 0.0025F;

/// For each parameter, lower <= x <= upper unless it is an angle, and a prior energy of weight ln x (for an angle,
/// ln |sin x|) + linear u + quadratic u², where u = x - centre. One that the model lacks has an upper bound of 0.
struct Priors {
  static constexpr int length = 32;
  static_assert(Sampled::count(mostFibres, true) <= length);
  using Row = std::array<float, length>;

  Row lower;
  Row upper;
  Row weight;
  Row isAngle;
  Row centre;
  Row linear;
  Row quadratic;

  /// Those of tissue, then those of free water.
  static std::vector<Priors> of(const ChainSettings& settings, int measurements) {
    Priors priors{};
    priors.lower.fill(smallestValue);
    priors.upper[Sampled::diffusivity] = largestDiffusivity;
    priors.upper[Sampled::spread] = settings.largestSpread();
    priors.weight[Sampled::spread] = settings.model > 1 ? 1 : 0;
    priors.upper[Sampled::s0] = std::numeric_limits<float>::max();
    for (int k = 0; k < settings.fibres; ++k) {
      priors.isAngle[Sampled::theta(k)] = priors.isAngle[Sampled::phi(k)] = 1;
      priors.weight[Sampled::theta(k)] = -1;
      priors.upper[Sampled::fraction(k)] = 1;
      const bool hasArd = settings.ard == Ard::All || (settings.ard == Ard::Secondary && k > 0);
      priors.weight[Sampled::fraction(k)] = hasArd ? settings.ardWeight : 0;
    }
    if (const int f0 = Sampled::f0(settings.places()); settings.f0 != Floor::None) {
      priors.upper[f0] = 1;
      priors.weight[f0] = settings.f0 == Floor::Ard ? 1 : 0;
    }
    if (const int precision = Sampled::precision(settings.places()); settings.isRician) {
      priors.upper[precision] = std::numeric_limits<float>::max();
      priors.weight[precision] = -static_cast<float>(measurements);  // the likelihood's -N ln tau
    }
    return settings.model == 3 ? priors.inModel3(settings) : std::vector{priors, priors};
  }

 private:
  [[nodiscard]] std::vector<Priors> inModel3(const ChainSettings& settings) const {
    constexpr float leastRatio = 1e-8F;
    const auto [mean, deviation, ardWeight] = settings.radial;
    const int ratio = Sampled::radialRatio(settings.places());
    Priors tissue = *this;
    tissue.weight[Sampled::diffusivity] = -2;
    tissue.linear[Sampled::diffusivity] = 4000;
    tissue.upper[ratio] = std::min(2 * mean, 1.F);
    Priors water = tissue;
    tissue.lower[ratio] = std::max(mean - 2 * deviation, leastRatio);
    tissue.centre[ratio] = mean;
    tissue.quadratic[ratio] = 1 / (deviation * deviation);
    water.lower[ratio] = leastRatio;
    water.weight[ratio] = ardWeight;
    return {tissue, ardWeight > 0 ? water : tissue};
  }
};

}  // namespace voxloom::diffusion
