#pragma once

// The likelihood half of the sampler. Each compartment's attenuations and the residuals are kept, so an update
// computes only what it changes.

#include "kernels/diffusion/proposals.h"
#include "kernels/diffusion/rows.h"
#include "kernels/diffusion/signal_model.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// Rows that a Chain makes.
constexpr int rowsOfChain(int fibres) { return 2 * (fibres + 2); }

template <class Team, class Rows, class Fibres>
class Chain {
  using V = Team::Lanes;
  using Row = Rows::Row;
  using ConstantRow = Rows::ConstantRow;
  using Walk = Proposals<Team, Fibres>;

  struct Compartments {
    Row ball;
    std::array<Row, Fibres::capacity> sticks;
  };

 public:
  VOXLOOM_KERNEL Chain(const Team& team, Fibres fibres, const ProtocolView<float>& protocol, const float* signal,
                       const SticksFit<float>& start)
      : team_(team),
        rows_(team, protocol.count, protocol.padded),
        beyondLast_(static_cast<float>(protocol.count) - team.laneIndex()),
        b_(rows_.constant(protocol.b)),
        gradient_{rows_.constant(protocol.gradient[0]), rows_.constant(protocol.gradient[1]),
                  rows_.constant(protocol.gradient[2])},
        signal_(rows_.constant(signal)),
        residual_(rows_.make()),
        trialResidual_(rows_.make()),
        s0_(start.s0),
        diffusivity_(start.diffusivity),
        spread_(start.spread),
        mixture_{.fibres = fibres, .f0 = 0, .fractions = {}} {
    kept_.ball = rows_.make();
    trial_.ball = rows_.make();
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      kept_.sticks[k] = rows_.make();
      trial_.sticks[k] = rows_.make();
      mixture_.fractions[k] = start.sticks[k].fraction;
      orientations_[k] = Orientation<float>::of(start.sticks[k].theta, start.sticks[k].phi);
    }
    rss_ = team_.sum(attenuateAll(attenuationFor(diffusivity_, spread_), kept_));
  }

  VOXLOOM_KERNEL void jump(Walk& walk) {
    VOXLOOM_ROLLED
    for (int parameter = Sampled::diffusivity; parameter <= Sampled::spread; ++parameter) {
      updateDiffusivities(walk, parameter);
    }
    // Afresh once a jump, so that the increments below never add up their rounding.
    forEachSlot([&](int slot) { residual_.set(slot, residualOf(kept_, slot)); });
    updateS0(walk);
    const Attenuation<float> attenuation = attenuationFor(diffusivity_, spread_);
    VOXLOOM_UNROLL
    for (int k = 0; k < mixture_.fibres; ++k) {
      updateAngle(walk, attenuation, k, Sampled::theta(k));
      updateAngle(walk, attenuation, k, Sampled::phi(k));
      updateFraction(walk, k);
    }
  }

 private:
  /// The sampled model counts a spread under this as none.
  static constexpr float leastSpread = 1e-5F;

  VOXLOOM_KERNEL static Attenuation<float> attenuationFor(float diffusivity, float spread) {
    return Attenuation<float>::withSpread(diffusivity, spread < leastSpread ? 0 : spread);
  }

  template <class Visit>
  VOXLOOM_KERNEL void forEachSlot(const Visit& visit) const {
    VOXLOOM_UNROLL
    for (int slot = 0; slot < rows_.slots(); ++slot) {
      visit(slot);
    }
  }

  /// In two passes, since a CPU cannot overlap enough of the long chains from logarithm to power.
  template <class Weighting>
  VOXLOOM_KERNEL void attenuate(Row& row, const Attenuation<float>& attenuation, const Weighting& weighting) const {
    forEachSlot([&](int slot) { row.set(slot, attenuation.log2Of(weighting(slot))); });
    forEachSlot([&](int slot) { row.set(slot, lanes::fastExp2(row[slot])); });
  }

  VOXLOOM_KERNEL void attenuateStick(Row& row, const Attenuation<float>& attenuation,
                                     const Orientation<float>& orientation) const {
    const Vector3<float> direction = orientation.vector();
    attenuate(row, attenuation, [&](int slot) {
      return squared(project(Vector3<V>{gradient_[0][slot], gradient_[1][slot], gradient_[2][slot]}, direction));
    });
  }

  /// In the padding the signal is 0 and every attenuation 1, so once the residual is 0 no increment moves it.
  [[nodiscard]] VOXLOOM_KERNEL V residualOf(const Compartments& compartments, int slot) const {
    const V unit = mixture_.weigh(compartments.ball[slot], [&](int k) { return compartments.sticks[k][slot]; });
    return lanes::select(beyondLast_ > static_cast<float>(slot * Team::width), lanes::fma(unit, -s0_, signal_[slot]),
                         0.F);
  }

  /// Returns each lane's part of the RSS.
  VOXLOOM_KERNEL V attenuateAll(const Attenuation<float>& attenuation, Compartments& compartments) {
    attenuate(compartments.ball, attenuation, [&](int slot) { return b_[slot]; });
    VOXLOOM_UNROLL
    for (int k = 0; k < mixture_.fibres; ++k) {
      attenuateStick(compartments.sticks[k], attenuation, orientations_[k]);
    }
    V squares(0);
    forEachSlot([&](int slot) {
      const V residual = residualOf(compartments, slot);
      squares = lanes::fma(residual, residual, squares);
    });
    return squares;
  }

  VOXLOOM_KERNEL bool decide(Walk& walk, int parameter, V squares, bool allowed = true) {
    const float limit = rss_ * walk.allowance(parameter);
    const float rss = team_.sum(squares);
    const bool accepted = allowed && rss < limit;
    rss_ = accepted ? rss : rss_;
    walk.record(parameter, accepted);
    return accepted;
  }

  /// Tries a change that adds `amount * shape(slot)` to the predicted signal.
  template <class Shape>
  VOXLOOM_KERNEL bool tryAdding(Walk& walk, int parameter, float amount, const Shape& shape, bool allowed = true) {
    V squares(0);
    forEachSlot([&](int slot) {
      const V residual = lanes::fma(shape(slot), -amount, residual_[slot]);
      trialResidual_.set(slot, residual);
      squares = lanes::fma(residual, residual, squares);
    });
    const bool accepted = decide(walk, parameter, squares, allowed);
    residual_.adoptIf(accepted, trialResidual_);
    return accepted;
  }

  VOXLOOM_KERNEL void updateDiffusivities(Walk& walk, int parameter) {
    const float diffusivity = parameter == Sampled::diffusivity ? walk.trial(parameter) : diffusivity_;
    const float spread = parameter == Sampled::spread ? walk.trial(parameter) : spread_;
    // On one shell the spread mostly wanders where the likelihood cannot see it, and the prior alone decides.
    const bool unseen = parameter == Sampled::spread && lanes::max(spread, spread_) < leastSpread;
    if (unseen && walk.allowance(parameter) > 1) {
      walk.record(parameter, true);
      spread_ = spread;
    }
    if (!team_.any(!unseen && walk.allowance(parameter) > 0)) {
      return;
    }
    const bool accepted = decide(walk, parameter, attenuateAll(attenuationFor(diffusivity, spread), trial_), !unseen);
    diffusivity_ = accepted ? diffusivity : diffusivity_;
    spread_ = accepted ? spread : spread_;
    kept_.ball.adoptIf(accepted, trial_.ball);
    VOXLOOM_UNROLL
    for (int k = 0; k < mixture_.fibres; ++k) {
      kept_.sticks[k].adoptIf(accepted, trial_.sticks[k]);
    }
  }

  VOXLOOM_KERNEL void updateS0(Walk& walk) {
    const float s0 = walk.trial(Sampled::s0);
    const auto predicted = [&](int slot) { return signal_[slot] - residual_[slot]; };
    s0_ = tryAdding(walk, Sampled::s0, lanes::fastDivide(s0 - s0_, s0_), predicted) ? s0 : s0_;
  }

  VOXLOOM_KERNEL void updateAngle(Walk& walk, const Attenuation<float>& attenuation, int k, int parameter) {
    const lanes::SineCosine<float> angle = walk.trialAngle(parameter);
    const bool isTheta = parameter == Sampled::theta(k);
    const Orientation<float> turned{.theta = isTheta ? angle : orientations_[k].theta,
                                    .phi = isTheta ? orientations_[k].phi : angle};
    Row& stick = trial_.sticks[k];
    attenuateStick(stick, attenuation, turned);
    const auto change = [&](int slot) { return stick[slot] - kept_.sticks[k][slot]; };
    const bool accepted = tryAdding(walk, parameter, s0_ * mixture_.fractions[k], change);
    kept_.sticks[k].adoptIf(accepted, stick);
    if (accepted) {
      orientations_[k] = turned;
    }
  }

  VOXLOOM_KERNEL void updateFraction(Walk& walk, int k) {
    const float fraction = walk.trial(Sampled::fraction(k));
    const float step = fraction - mixture_.fractions[k];
    const auto gain = [&](int slot) { return kept_.sticks[k][slot] - kept_.ball[slot]; };
    const bool accepted = tryAdding(walk, Sampled::fraction(k), s0_ * step, gain, step <= mixture_.ballFraction());
    mixture_.fractions[k] = accepted ? fraction : mixture_.fractions[k];
  }

  Team team_;
  Rows rows_;
  V beyondLast_;
  ConstantRow b_;
  Vector3<ConstantRow> gradient_;
  ConstantRow signal_;
  Row residual_;
  Row trialResidual_;
  Compartments kept_;
  Compartments trial_;
  float rss_ = 0;
  float s0_;
  float diffusivity_;
  float spread_;
  Mixture<float, Fibres> mixture_;
  std::array<Orientation<float>, Fibres::capacity> orientations_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
