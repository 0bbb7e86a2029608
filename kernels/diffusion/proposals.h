#pragma once

// The random-walk half of the sampler. A parameter changes only on its own turn, so every proposal of a jump is known
// when the jump begins. Each lane therefore prepares one parameter's: its value, prior, sine and cosine, and how
// far the RSS may rise for it to be accepted. The serial part of a jump is left with nothing but likelihoods.

#include "kernels/core/launch.h"
#include "kernels/core/random.h"
#include "kernels/diffusion/priors.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// Proposals keeps a row of each of these in the team's scratch memory.
enum class Quantity : std::uint8_t { Value, Width, Prior, Accepts, Trial, TrialPrior, Sine, Cosine, Allowance };

constexpr int scratchOfProposals(int parameters, int width) {
  return (static_cast<int>(Quantity::Allowance) + 1) * roundUp(parameters, width);
}

template <class Team, class Fibres, bool Extended>
class Proposals {
  using V = Team::Lanes;
  using enum Quantity;
  static constexpr int rowLength = roundUp(Sampled::count(Fibres::capacity, Extended), Team::width);

 public:
  VOXLOOM_KERNEL Proposals(const Team& team, Fibres fibres, const Priors* priors, RandomStream random, int measurements)
      : team_(team),
        fibres_(fibres),
        priors_(priors),
        random_(random),
        sharpness_(2.F / static_cast<float>(measurements)) {}

  [[nodiscard]] VOXLOOM_KERNEL int count() const { return Sampled::count(fibres_, Extended); }

  VOXLOOM_KERNEL void start(const SticksFit<float>& fit, float precision, float radialRatio) {
    if (team_.leads()) {
      for (int p = 0; p < rowLength; ++p) {
        row(Value)[p] = row(Width)[p] = row(Accepts)[p] = 0;
      }
      const auto set = [&](int p, float value, float width) {
        row(Value)[p] = value;
        row(Width)[p] = width;
      };
      set(Sampled::diffusivity, fit.diffusivity, fit.diffusivity / 10);
      set(Sampled::spread, fit.spread, fit.spread / 10);
      set(Sampled::s0, fit.s0, fit.s0 / 10);
      for (int k = 0; k < fibres_; ++k) {
        set(Sampled::theta(k), fit.sticks[k].theta, 0.2F);
        set(Sampled::phi(k), fit.sticks[k].phi, 0.2F);
        set(Sampled::fraction(k), fit.sticks[k].fraction, 0.2F);
      }
      if constexpr (Extended) {
        set(Sampled::f0(fibres_), fit.f0, 0.2F);
        set(Sampled::precision(fibres_), precision, precision / 2);
        set(Sampled::radialRatio(fibres_), radialRatio, radialRatio / 10);
      }
    }
    team_.sync();
    forEachSlot(
        [&](int p) { put(Prior, p, priorOf(*priors_, p, get(Value, p), lanes::fastSinCos(get(Value, p)).sine)); });
  }

  VOXLOOM_KERNEL void draw(int jump) {
    accepted_ = 0;
    const Priors& priors = priorsNow();
    forEachSlot([&](int p) {
      const auto uniforms = team_.fromEachLane([&](int lane) { return random_.uniforms(jump, p + lane); });
      const auto isAngle = team_.load(&priors.isAngle[p]) > 0.F;
      if constexpr (Extended) {
        put(Prior, p, lanes::select(isAngle, get(Prior, p), priorOf(priors, p, get(Value, p), V(1))));
      }
      // Widths of unsupported angles grow without bound. Past this one a step is uniform on the circle already.
      const V width = lanes::select(isAngle, lanes::min(get(Width, p), 16.F), get(Width, p));
      const V stepped = lanes::fma(width, normalsFrom(uniforms[0], uniforms[1])[0], get(Value, p));
      const V angle = lanes::select(isAngle, lanes::wrapAngle(stepped), 0.F);
      const V trial = lanes::select(isAngle, angle, stepped);
      const auto [sine, cosine] = lanes::fastSinCos(angle);
      const V prior = priorOf(priors, p, trial, sine);
      // exp(E - E') > u, with E = N/2 ln RSS + prior, solved for RSS' / RSS.
      const V allowance = lanes::fastExp2((get(Prior, p) - prior - lanes::fastLog2(uniforms[2])) * sharpness_);
      const V lower = Extended ? team_.load(&priors.lower[p]) : V(smallestValue);
      const auto inBounds = isAngle || (trial >= lower && trial <= team_.load(&priors.upper[p]));
      put(Trial, p, trial);
      put(TrialPrior, p, prior);
      put(Sine, p, sine);
      put(Cosine, p, cosine);
      put(Allowance, p, lanes::select(inBounds, allowance, 0.F));
    });
    team_.sync();
  }

  [[nodiscard]] VOXLOOM_KERNEL float trial(int parameter) const { return row(Trial)[parameter]; }
  [[nodiscard]] VOXLOOM_KERNEL lanes::SineCosine<float> trialAngle(int parameter) const {
    return {.sine = row(Sine)[parameter], .cosine = row(Cosine)[parameter]};
  }
  /// The factor by which the RSS may grow; 0 for a value out of bounds.
  [[nodiscard]] VOXLOOM_KERNEL float allowance(int parameter) const { return row(Allowance)[parameter]; }

  VOXLOOM_KERNEL void record(int parameter, bool accepted) { accepted_ |= accepted ? 1U << parameter : 0U; }

  /// Ends a jump.
  VOXLOOM_KERNEL void settle() {
    team_.sync();
    forEachSlot([&](int p) {
      const V accepted = team_.fromEachLane(
          [&](int lane) { return std::array{((accepted_ >> (p + lane)) & 1U) != 0 ? 1.F : 0.F}; })[0];
      put(Value, p, lanes::select(accepted > 0.F, get(Trial, p), get(Value, p)));
      put(Prior, p, lanes::select(accepted > 0.F, get(TrialPrior, p), get(Prior, p)));
      put(Accepts, p, get(Accepts, p) + accepted);
    });
  }

  /// Steers each width towards accepting half of the proposals.
  VOXLOOM_KERNEL void adapt(int jumps) {
    forEachSlot([&](int p) {
      const V accepts = get(Accepts, p);
      const V odds = lanes::fastDivide(accepts + 1.F, static_cast<float>(jumps + 1) - accepts);
      put(Width, p, lanes::min(get(Width, p) * lanes::sqrt(odds), 1e10F));
      put(Accepts, p, V(0));
    });
  }

  VOXLOOM_KERNEL void save(float* sample) const {
    team_.sync();
    if (team_.leads()) {
      for (int p = 0; p < count(); ++p) {
        sample[p] = row(Value)[p];
      }
    }
  }

 private:
  [[nodiscard]] VOXLOOM_KERNEL float* row(Quantity quantity) const {
    return team_.scratch() + static_cast<int>(quantity) * rowLength;
  }
  [[nodiscard]] VOXLOOM_KERNEL V get(Quantity quantity, int p) const { return team_.load(row(quantity) + p); }
  VOXLOOM_KERNEL void put(Quantity quantity, int p, V value) { team_.store(row(quantity) + p, value); }

  template <class Visit>
  VOXLOOM_KERNEL void forEachSlot(const Visit& visit) {
    VOXLOOM_UNROLL
    for (int p = 0; p < count(); p += Team::width) {
      visit(p);
    }
  }

  /// R's prior depends on d, so R is updated before d is.
  [[nodiscard]] VOXLOOM_KERNEL const Priors& priorsNow() const {
    if constexpr (Extended) {
      team_.sync();
      return priors_[row(Value)[Sampled::diffusivity] > freeWaterDiffusivity ? 1 : 0];
    } else {
      return *priors_;
    }
  }

  /// In bits. Zero, where the logarithm has no value, has no prior.
  [[nodiscard]] VOXLOOM_KERNEL V priorOf(const Priors& priors, int p, V value, V sine) const {
    const V measure = lanes::select(team_.load(&priors.isAngle[p]) > 0.F, lanes::abs(sine), value);
    V bits = lanes::fastLog2(lanes::select(measure >= smallestValue, measure, 1.F)) * team_.load(&priors.weight[p]);
    if constexpr (Extended) {
      const V offset = value - team_.load(&priors.centre[p]);
      const V slope = lanes::fma(offset, team_.load(&priors.quadratic[p]), team_.load(&priors.linear[p]));
      bits = lanes::fma(offset * slope, std::numbers::log2e_v<float>, bits);
    }
    return bits;
  }

  Team team_;
  Fibres fibres_;
  const Priors* priors_;
  RandomStream random_;
  float sharpness_;
  /// A bit for each parameter.
  std::uint32_t accepted_ = 0;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
