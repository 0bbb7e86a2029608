#pragma once

// The likelihood half of the sampler. Each compartment's attenuations and the residuals are kept, so an update
// computes only what it changes.

#include "kernels/diffusion/proposals.h"
#include "kernels/diffusion/rician.h"
#include "kernels/diffusion/rows.h"
#include "kernels/diffusion/signal_model.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// Rows that a Chain makes.
constexpr int rowsOfChain(int fibres) { return 2 * (fibres + 2); }

/// Extended, it can also have f0, Rician noise and model 3's fibres, and may leave some of its fibres out.
template <class Team, class Rows, class Fibres, bool Extended>
class Chain {
  using V = Team::Lanes;
  using Row = Rows::Row;
  using ConstantRow = Rows::ConstantRow;
  using Walk = Proposals<Team, Fibres, Extended>;

  struct Compartments {
    Row ball;
    std::array<Row, Fibres::capacity> sticks;
  };

 public:
  VOXLOOM_KERNEL Chain(const Team& team, Fibres fibres, const ChainSettings& settings,
                       const ProtocolView<float>& protocol, const float* signal, const SticksFit<float>& start)
      : team_(team),
        settings_(settings),
        sharpness_(2.F / static_cast<float>(protocol.count)),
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
        radialRatio_(Extended && settings.model == 3 ? settings.radial.mean : 0),
        mixture_{.fibres = fibres, .f0 = Extended ? start.f0 : 0, .fractions = {}} {
    kept_.ball = rows_.make();
    trial_.ball = rows_.make();
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      kept_.sticks[k] = rows_.make();
      trial_.sticks[k] = rows_.make();
      mixture_.fractions[k] = start.sticks[k].fraction;
      orientations_[k] = Orientation<float>::of(start.sticks[k].theta, start.sticks[k].phi);
    }
    const V squares = attenuateAll(attenuationFor(diffusivity_, spread_), radialRatio_, kept_);
    if (isRician()) {
      const float variance = team_.sum(squares) * sharpness_ / 2;
      precision_ = lanes::fastDivide(1.F, lanes::max(variance, squared(1e-4F * lanes::max(s0_, faintestSignal))));
    }
    misfit_ = misfitOf(squares, trialResidual_, precision_);
  }

  [[nodiscard]] VOXLOOM_KERNEL float precision() const { return precision_; }
  [[nodiscard]] VOXLOOM_KERNEL float radialRatio() const { return radialRatio_; }

  VOXLOOM_KERNEL void jump(Walk& walk) {
    VOXLOOM_ROLLED
    for (int turn = Extended ? -1 : Sampled::diffusivity; turn <= Sampled::spread; ++turn) {
      updateDiffusivities(walk, turn < 0 ? Sampled::radialRatio(mixture_.fibres) : turn);
    }
    // Afresh once a jump, so that the increments below never add up their rounding.
    forEachSlot([&](int slot) { residual_.set(slot, residualOf(kept_, slot)); });
    updateS0(walk);
    const Response<float> response = responseFor(attenuationFor(diffusivity_, spread_), radialRatio_);
    if constexpr (Extended) {
      updateFibresInTurn(walk, response);
    } else {
      VOXLOOM_UNROLL
      for (int k = 0; k < mixture_.fibres; ++k) {
        updateAngle(walk, response, k, Sampled::theta(k), true);
        updateAngle(walk, response, k, Sampled::phi(k), false);
        updateFraction(walk, Sampled::fraction(k), mixture_.fractions[k],
                       [&](int slot) { return kept_.sticks[k][slot]; });
      }
    }
    if (Extended && settings_.f0 != Floor::None) {
      updateFraction(walk, Sampled::f0(mixture_.fibres), mixture_.f0, [](int) { return V(1); });
    }
    if (isRician()) {
      updatePrecision(walk);
    }
  }

 private:
  /// The sampled model counts a spread under this as none.
  static constexpr float leastSpread = 1e-5F;

  VOXLOOM_KERNEL static Attenuation<float> attenuationFor(float diffusivity, float spread) {
    return Attenuation<float>::withSpread(diffusivity, spread < leastSpread ? 0 : spread);
  }

  VOXLOOM_KERNEL static Response<float> responseFor(const Attenuation<float>& ball, float radialRatio) {
    return Response<float>::of(ball, Extended ? radialRatio : 0);
  }

  [[nodiscard]] VOXLOOM_KERNEL bool isRician() const { return Extended && settings_.isRician; }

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

  VOXLOOM_KERNEL void attenuateStick(Row& row, const Response<float>& response,
                                     const Orientation<float>& orientation) const {
    const Vector3<float> direction = orientation.vector();
    attenuate(row, response.attenuation, [&](int slot) {
      const V along = project(Vector3<V>{gradient_[0][slot], gradient_[1][slot], gradient_[2][slot]}, direction);
      return Extended ? response.weighting(b_[slot], along) : squared(along);
    });
  }

  /// In the padding the signal is 0 and every attenuation 1, so once the residual is 0 no increment moves it.
  [[nodiscard]] VOXLOOM_KERNEL V residualOf(const Compartments& compartments, int slot) const {
    const V decaying = mixture_.weigh(compartments.ball[slot], [&](int k) { return compartments.sticks[k][slot]; });
    const V unit = Extended ? decaying + mixture_.f0 : decaying;
    return lanes::select(beyondLast_ > static_cast<float>(slot * Team::width), lanes::fma(unit, -s0_, signal_[slot]),
                         0.F);
  }

  /// Returns each lane's part of the RSS. Extended, it leaves the residuals in the trial's row.
  VOXLOOM_KERNEL V attenuateAll(const Attenuation<float>& ball, float radialRatio, Compartments& compartments) {
    attenuate(compartments.ball, ball, [&](int slot) { return b_[slot]; });
    const Response<float> response = responseFor(ball, radialRatio);
    VOXLOOM_UNROLL
    for (int k = 0; k < mixture_.fibres; ++k) {
      attenuateStick(compartments.sticks[k], response, orientations_[k]);
    }
    V squares(0);
    forEachSlot([&](int slot) {
      const V residual = residualOf(compartments, slot);
      if constexpr (Extended) {
        trialResidual_.set(slot, residual);
      }
      squares = lanes::fma(residual, residual, squares);
    });
    return squares;
  }

  /// exp(2 E / N) for the likelihood's energy E, which with Gaussian noise is the RSS.
  [[nodiscard]] VOXLOOM_KERNEL float misfitOf(V squares, const Row& residuals, float precision) const {
    if (!isRician()) {
      return team_.sum(squares);
    }
    V bits = squares * (precision * std::numbers::log2e_v<float> / 2);
    forEachSlot([&](int slot) {
      bits -= log2OfScaledBessel(lanes::abs(signal_[slot] - residuals[slot]) * signal_[slot] * precision);
    });
    return lanes::fastExp2(team_.sum(bits) * sharpness_);
  }

  VOXLOOM_KERNEL bool decide(Walk& walk, int parameter, float misfit, bool allowed = true) {
    const float limit = misfit_ * walk.allowance(parameter);
    const bool accepted = allowed && misfit < limit;
    misfit_ = accepted ? misfit : misfit_;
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
    const bool accepted = decide(walk, parameter, misfitOf(squares, trialResidual_, precision_), allowed);
    residual_.adoptIf(accepted, trialResidual_);
    return accepted;
  }

  VOXLOOM_KERNEL void updateDiffusivities(Walk& walk, int parameter) {
    const float diffusivity = parameter == Sampled::diffusivity ? walk.trial(parameter) : diffusivity_;
    const float spread = parameter == Sampled::spread ? walk.trial(parameter) : spread_;
    const float radialRatio = Extended && parameter > Sampled::spread ? walk.trial(parameter) : radialRatio_;
    // On one shell the spread mostly wanders where the likelihood cannot see it, and the prior alone decides.
    const bool unseen = parameter == Sampled::spread && lanes::max(spread, spread_) < leastSpread;
    if (unseen && walk.allowance(parameter) > 1) {
      walk.record(parameter, true);
      spread_ = spread;
    }
    if (!team_.any(!unseen && walk.allowance(parameter) > 0)) {
      return;
    }
    const V squares = attenuateAll(attenuationFor(diffusivity, spread), radialRatio, trial_);
    const bool accepted = decide(walk, parameter, misfitOf(squares, trialResidual_, precision_), !unseen);
    radialRatio_ = accepted ? radialRatio : radialRatio_;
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

  VOXLOOM_KERNEL void updateAngle(Walk& walk, const Response<float>& response, int k, int parameter, bool isTheta) {
    const lanes::SineCosine<float> angle = walk.trialAngle(parameter);
    const Orientation<float> turned{.theta = isTheta ? angle : orientations_[k].theta,
                                    .phi = isTheta ? orientations_[k].phi : angle};
    Row& stick = trial_.sticks[k];
    attenuateStick(stick, response, turned);
    const auto change = [&](int slot) { return stick[slot] - kept_.sticks[k][slot]; };
    const bool accepted = tryAdding(walk, parameter, s0_ * mixture_.fractions[k], change);
    kept_.sticks[k].adoptIf(accepted, stick);
    if (accepted) {
      orientations_[k] = turned;
    }
  }

  /// Unrolled, the extended updates would overflow a GPU's instruction cache. Registers cannot be indexed, so each
  /// fibre is rotated into the first place for its turn.
  VOXLOOM_KERNEL void updateFibresInTurn(Walk& walk, const Response<float>& response) {
    VOXLOOM_ROLLED
    for (int turn = 0; turn < mixture_.fibres; ++turn) {
      if (turn < settings_.fibres) {
        VOXLOOM_ROLLED
        for (int angle = 0; angle < 2; ++angle) {
          updateAngle(walk, response, 0, Sampled::theta(turn) + angle, angle == 0);
        }
        updateFraction(walk, Sampled::fraction(turn), mixture_.fractions[0],
                       [&](int slot) { return kept_.sticks[0][slot]; });
      }
      rotate(kept_.sticks);
      rotate(orientations_);
      rotate(mixture_.fractions);
    }
  }

  template <class T>
  VOXLOOM_KERNEL void rotate(std::array<T, Fibres::capacity>& ofFibres) const {
    const T first = ofFibres[0];
    VOXLOOM_UNROLL
    for (int k = 1; k < mixture_.fibres; ++k) {
      ofFibres[k - 1] = ofFibres[k];
    }
    ofFibres[mixture_.fibres - 1] = first;
  }

  /// A compartment takes its fraction from the ball.
  template <class Compartment>
  VOXLOOM_KERNEL void updateFraction(Walk& walk, int parameter, float& fraction, const Compartment& compartment) {
    const float trial = walk.trial(parameter);
    const float step = trial - fraction;
    const auto gain = [&](int slot) { return compartment(slot) - kept_.ball[slot]; };
    fraction = tryAdding(walk, parameter, s0_ * step, gain, step <= mixture_.ballFraction()) ? trial : fraction;
  }

  VOXLOOM_KERNEL void updatePrecision(Walk& walk) {
    const int parameter = Sampled::precision(mixture_.fibres);
    const float precision = walk.trial(parameter);
    V squares(0);
    forEachSlot([&](int slot) { squares = lanes::fma(residual_[slot], residual_[slot], squares); });
    precision_ = decide(walk, parameter, misfitOf(squares, residual_, precision)) ? precision : precision_;
  }

  Team team_;
  const ChainSettings& settings_;
  float sharpness_;
  Rows rows_;
  V beyondLast_;
  ConstantRow b_;
  Vector3<ConstantRow> gradient_;
  ConstantRow signal_;
  Row residual_;
  Row trialResidual_;
  Compartments kept_;
  Compartments trial_;
  float misfit_ = 0;
  float precision_ = 0;
  float s0_;
  float diffusivity_;
  float spread_;
  float radialRatio_;
  Mixture<float, Fibres> mixture_;
  std::array<Orientation<float>, Fibres::capacity> orientations_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
