#pragma once

// Ball and sticks as an unconstrained least-squares problem. The three models differ only in how free parameters
// map to natural ones, so one Jacobian serves all; a parameter that a model lacks has a column of zeros.

#include "kernels/core/least_squares.h"
#include "kernels/diffusion/signal_model.h"
#include "kernels/diffusion/sticks.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// Where each free parameter lies.
struct Free {
  static constexpr int s0 = 0;
  /// Single: d. Constrained: sqrt(d). Multi: the gamma distribution's scale.
  static constexpr int rate = 1;
  static constexpr int shape = 2;
  static constexpr int f0 = 3;
  VOXLOOM_ANYWHERE static constexpr int fraction(int fibre) { return 4 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int theta(int fibre) { return 5 + 3 * fibre; }
  VOXLOOM_ANYWHERE static constexpr int phi(int fibre) { return 6 + 3 * fibre; }

  template <int Fibres>
  VOXLOOM_ANYWHERE static auto count(Exactly<Fibres> /*fibres*/) {
    return Exactly<fraction(Fibres)>{};
  }
  template <int Capacity>
  VOXLOOM_ANYWHERE static auto count(AtMost<Capacity> fibres) {
    return AtMost<fraction(Capacity)>{fraction(fibres)};
  }
};

template <class T, class Fibres>
struct SticksProblem {
  using Size = decltype(Free::count(Fibres{}));
  using Vector = std::array<T, Size::capacity>;

  ProtocolView<T> protocol;
  const T* signal;
  SticksModel model;
  Fibres fibres;
  bool withF0;
  T radialRatio;

  /// A fraction and its slope. A constrained one takes the part `ratio` of what earlier ones left.
  struct Share {
    T fraction;
    T slope;
    T ratio;
  };

  /// The natural parameters, and their slopes with respect to the free ones.
  struct Decoded {
    VoxelModel<T, Fibres> voxel;
    T s0Slope;
    T rateSlope;
    T shapeSlope;
    std::array<Share, Fibres::capacity> shares;
    Share f0;
  };

  [[nodiscard]] VOXLOOM_ANYWHERE Size size() const { return Free::count(fibres); }

  VOXLOOM_KERNEL static T sign(T x) { return x < 0 ? -1 : 1; }

  [[nodiscard]] VOXLOOM_KERNEL Share decodeShare(T x, T left) const {
    if (model == SticksModel::Constrained) {
      const auto [sine, cosine] = lanes::fastSinCos(lanes::wrapAngle(x));
      return {.fraction = left * sine * sine, .slope = 2 * left * sine * cosine, .ratio = sine * sine};
    }
    constexpr T scale = 2 * std::numbers::inv_pi_v<T>;
    return {.fraction = scale * std::atan(lanes::abs(x)),
            .slope = lanes::fastDivide(sign(x) * scale, 1 + x * x),
            .ratio = 0};
  }

  [[nodiscard]] VOXLOOM_KERNEL T encodeShare(T fraction, T left) const {
    if (model == SticksModel::Constrained) {
      return std::asin(lanes::sqrt(fraction < left ? fraction / left : T{1}));
    }
    const auto [sine, cosine] = lanes::fastSinCos(lanes::min(fraction, T(0.999)) * std::numbers::pi_v<T> / 2);
    return sine / cosine;
  }

  [[nodiscard]] VOXLOOM_KERNEL Decoded decode(const Vector& x) const {
    const bool multi = model == SticksModel::Multi;
    const bool constrained = model == SticksModel::Constrained;
    const T rate = constrained ? squared(x[Free::rate]) : lanes::abs(x[Free::rate]);
    const T shape = lanes::abs(x[Free::shape]);
    const auto ball = multi ? Attenuation<T>::gamma(shape, rate) : Attenuation<T>::exponential(rate);
    Decoded decoded{.voxel = {.s0 = multi ? lanes::abs(x[Free::s0]) : x[Free::s0],
                              .attenuation = ball,
                              .response = Response<T>::of(ball, multi ? radialRatio : 0),
                              .mixture = {.fibres = fibres, .f0 = 0, .fractions = {}},
                              .orientations = {}},
                    .s0Slope = multi ? sign(x[Free::s0]) : 1,
                    .rateSlope = constrained ? 2 * x[Free::rate] : sign(x[Free::rate]) * (multi ? shape : 1),
                    .shapeSlope = multi && shape > 0 ? lanes::fastDivide(std::numbers::ln2_v<T>, x[Free::shape]) : 0,
                    .shares = {},
                    .f0 = {}};
    T left = 1;
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      decoded.shares[k] = decodeShare(x[Free::fraction(k)], left);
      decoded.voxel.mixture.fractions[k] = decoded.shares[k].fraction;
      decoded.voxel.orientations[k] = Orientation<T>::of(x[Free::theta(k)], x[Free::phi(k)]);
      left -= decoded.shares[k].fraction;
    }
    if (withF0) {
      decoded.f0 = decodeShare(x[Free::f0], left);
      decoded.voxel.mixture.f0 = decoded.f0.fraction;
    }
    return decoded;
  }

  /// Multi always starts at a shape of one.
  [[nodiscard]] VOXLOOM_KERNEL Vector encode(const SticksFit<T>& fit) const {
    Vector x{};
    x[Free::s0] = fit.s0;
    x[Free::rate] = model == SticksModel::Constrained ? lanes::sqrt(fit.diffusivity) : fit.diffusivity;
    x[Free::shape] = 1;
    T left = 1;
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      x[Free::fraction(k)] = encodeShare(fit.sticks[k].fraction, left);
      x[Free::theta(k)] = fit.sticks[k].theta;
      x[Free::phi(k)] = fit.sticks[k].phi;
      left -= fit.sticks[k].fraction;
    }
    x[Free::f0] = withF0 ? encodeShare(fit.f0, left) : 0;
    return x;
  }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL T rss(const Team& team, const Vector& x) const {
    using V = Team::Lanes;
    const VoxelModel<T, Fibres> voxel = decode(x).voxel;
    V sum(0);
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V predicted = voxel.signal(team.load(protocol.b + i), loadGradient(team, protocol.gradient, i));
      const V residual = lanes::fma(-predicted, team.load(protocol.used + i), team.load(signal + i));
      sum = lanes::fma(residual, residual, sum);
    }
    return team.sum(sum);
  }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL NormalEquations<T, Size> normalEquations(const Team& team, const Vector& x) const {
    using V = Team::Lanes;
    const Decoded decoded = decode(x);
    NormalEquations<V, Size> equations(size());
    for (int i = 0; i < protocol.count; i += Team::width) {
      std::array<V, Size::capacity> row;
      const V predicted =
          differentiate(decoded, team.load(protocol.b + i), loadGradient(team, protocol.gradient, i), row);
      // In the padding b is zero, and of all the slopes only that of S0 is not.
      const V used = team.load(protocol.used + i);
      row[Free::s0] *= used;
      equations.add(row, lanes::fma(-predicted, used, team.load(signal + i)));
    }
    return equations.summedOver(team);
  }

  /// Fills a row of the Jacobian and returns the predicted signal.
  template <class V>
  VOXLOOM_KERNEL V differentiate(const Decoded& decoded, V b, const Vector3<V>& gradient,
                                 std::array<V, Size::capacity>& row) const {
    const auto& [s0, attenuation, response, mixture, orientations] = decoded.voxel;
    struct Compartment {
      V value;
      V decline;
      V byRate;
      V byShape;
    };
    const auto compartment = [](const Attenuation<T>& law, V x) {
      const V logarithm = law.log2Of(x);
      const V value = lanes::fastExp2(logarithm);
      const V decline = law.decline(x, value);
      return Compartment{.value = value, .decline = decline, .byRate = x * decline, .byShape = value * logarithm};
    };
    const Compartment ball = compartment(attenuation, b);
    std::array<Compartment, Fibres::capacity> sticks;

    // Raising a constrained fraction lowers all later ones, f0 last: `later` is what those contribute.
    const V floorGain = V(1) - ball.value;
    row[Free::f0] = floorGain * (s0 * decoded.f0.slope);
    V later = floorGain * decoded.f0.ratio;
    VOXLOOM_UNROLL
    for (int k = fibres - 1; k >= 0; --k) {
      const V along = project(gradient, orientations[k].vector());
      sticks[k] = compartment(response.attenuation, response.weighting(b, along));
      const V gain = sticks[k].value - ball.value - later;
      row[Free::fraction(k)] = gain * (s0 * decoded.shares[k].slope);
      later = lanes::fma(gain, decoded.shares[k].ratio, later);

      const V byProjection =
          sticks[k].decline * along * (-2 * s0 * mixture.fractions[k] * attenuation.mean() * response.axial);
      const Vector3<T> direction = orientations[k].vector();
      row[Free::theta(k)] = byProjection * project(gradient, orientations[k].alongTheta());
      row[Free::phi(k)] = byProjection * lanes::fma(gradient[1], direction[0], gradient[0] * -direction[1]);
    }
    const V unit = mixture.weigh(ball.value, [&](int k) { return sticks[k].value; }) + mixture.f0;
    row[Free::s0] = unit * decoded.s0Slope;
    row[Free::rate] = mixture.weigh(ball.byRate, [&](int k) { return sticks[k].byRate; }) * (-s0 * decoded.rateSlope);
    row[Free::shape] =
        mixture.weigh(ball.byShape, [&](int k) { return sticks[k].byShape; }) * (s0 * decoded.shapeSlope);
    return unit * s0;
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
