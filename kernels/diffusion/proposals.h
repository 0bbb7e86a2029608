#pragma once

// The random-walk half of the sampler. A parameter changes only on its own turn, so every proposal of a jump is known
// when the jump begins. Each lane therefore prepares one parameter's: its value, prior, sine and cosine, and how
// far the RSS may rise for it to be accepted. The serial part of a jump is left with nothing but likelihoods.

#include <limits>

#include "kernels/core/launch.h"
#include "kernels/core/random.h"
#include "kernels/diffusion/sampler.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

inline constexpr float largestDiffusivity = 0.005F;
inline constexpr float largestSpread = 0.01F;

/// For each parameter, 0 < x <= upper unless it is an angle, and a prior energy of weight * ln x (ln |sin x|).
struct Priors {
  static constexpr int length = 32;
  static_assert(Sampled::count(mostFibres) <= length);

  std::array<float, length> upper;
  std::array<float, length> weight;
  std::array<float, length> isAngle;

  static Priors of(const ChainSettings& settings) {
    Priors priors{};
    priors.upper[Sampled::diffusivity] = largestDiffusivity;
    priors.upper[Sampled::spread] = settings.hasSpread ? largestSpread : 0;
    priors.weight[Sampled::spread] = settings.hasSpread ? 1 : 0;
    priors.upper[Sampled::s0] = std::numeric_limits<float>::max();
    for (int k = 0; k < settings.fibres; ++k) {
      priors.isAngle[Sampled::theta(k)] = priors.isAngle[Sampled::phi(k)] = 1;
      priors.weight[Sampled::theta(k)] = -1;
      priors.upper[Sampled::fraction(k)] = 1;
      priors.weight[Sampled::fraction(k)] = k == 0 ? 0 : settings.ardWeight;
    }
    return priors;
  }
};

/// Proposals keeps a row of each of these in the team's scratch memory.
enum class Quantity : std::uint8_t { Value, Width, Prior, Accepts, Trial, TrialPrior, Sine, Cosine, Allowance };

constexpr int scratchOfProposals(int fibres, int width) {
  return (static_cast<int>(Quantity::Allowance) + 1) * roundUp(Sampled::count(fibres), width);
}

template <class Team, class Fibres>
class Proposals {
  using V = Team::Lanes;
  using enum Quantity;
  static constexpr int rowLength = roundUp(Sampled::count(Fibres::capacity), Team::width);

 public:
  VOXLOOM_KERNEL Proposals(const Team& team, Fibres fibres, const Priors* priors, RandomStream random, int measurements)
      : team_(team),
        fibres_(fibres),
        priors_(priors),
        random_(random),
        sharpness_(2.F / static_cast<float>(measurements)) {}

  VOXLOOM_KERNEL void start(const SticksFit<float>& fit) {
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
    }
    team_.sync();
    forEachSlot([&](int p) { put(Prior, p, priorOf(p, get(Value, p), lanes::fastSinCos(get(Value, p)).sine)); });
  }

  VOXLOOM_KERNEL void draw(int jump) {
    accepted_ = 0;
    forEachSlot([&](int p) {
      const auto uniforms = team_.fromEachLane([&](int lane) { return random_.uniforms(jump, p + lane); });
      const auto isAngle = team_.load(&priors_->isAngle[p]) > 0.F;
      // Widths of unsupported angles grow without bound. Past this one a step is uniform on the circle already.
      const V width = lanes::select(isAngle, lanes::min(get(Width, p), 16.F), get(Width, p));
      const V stepped = lanes::fma(width, normalsFrom(uniforms[0], uniforms[1])[0], get(Value, p));
      const V angle = lanes::select(isAngle, lanes::wrapAngle(stepped), 0.F);
      const V trial = lanes::select(isAngle, angle, stepped);
      const auto [sine, cosine] = lanes::fastSinCos(angle);
      const V prior = priorOf(p, trial, sine);
      // exp(E - E') > u, with E = N/2 ln RSS + prior, solved for RSS' / RSS.
      const V allowance = lanes::fastExp2((get(Prior, p) - prior - lanes::fastLog2(uniforms[2])) * sharpness_);
      const auto inBounds = isAngle || (trial >= smallest && trial <= team_.load(&priors_->upper[p]));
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
      for (int p = 0; p < Sampled::count(fibres_); ++p) {
        sample[p] = row(Value)[p];
      }
    }
  }

 private:
  static constexpr float smallest = std::numeric_limits<float>::min();

  [[nodiscard]] VOXLOOM_KERNEL float* row(Quantity quantity) const {
    return team_.scratch() + static_cast<int>(quantity) * rowLength;
  }
  [[nodiscard]] VOXLOOM_KERNEL V get(Quantity quantity, int p) const { return team_.load(row(quantity) + p); }
  VOXLOOM_KERNEL void put(Quantity quantity, int p, V value) { team_.store(row(quantity) + p, value); }

  template <class Visit>
  VOXLOOM_KERNEL void forEachSlot(const Visit& visit) {
    VOXLOOM_UNROLL
    for (int p = 0; p < Sampled::count(fibres_); p += Team::width) {
      visit(p);
    }
  }

  /// In bits. Zero, where the logarithm has no value, has no prior.
  [[nodiscard]] VOXLOOM_KERNEL V priorOf(int p, V value, V sine) const {
    const V measure = lanes::select(team_.load(&priors_->isAngle[p]) > 0.F, lanes::abs(sine), value);
    return lanes::fastLog2(lanes::select(measure >= smallest, measure, 1.F)) * team_.load(&priors_->weight[p]);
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
