#pragma once

// The ball-and-sticks forward model, shared by the fits, the sampler and the phantom:
//
//   signal = S0 [f0 + (1 - f0 - sum f) A(b) + sum f A(b cos²)]
//   A(x)   = exp(-x d)                     model 1 (Behrens et al. 2007)
//   A(x)   = (1 + x s²/d)^(-d²/s²)         model 2, diffusivities of mean d and deviation s (Jbabdi et al. 2012)
//
// In model 3 the ball is that of model 2, and a fibre is a tensor of mean diffusivity d whose radial diffusivity is R
// times its axial one: exp(-b 3d/(2R + 1) ((1 - R) cos² + R)).

#include <array>
#include <numbers>

#include "kernels/core/count.h"
#include "kernels/core/fast_math.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// A(x), in a form that needs no branch: 2^(t (cx + e)), where t is ax + b or its logarithm.
template <class T>
class Attenuation {
 public:
  VOXLOOM_KERNEL static Attenuation exponential(T diffusivity) { return {diffusivity, 0}; }

  VOXLOOM_KERNEL static Attenuation gamma(T shape, T scale) { return {shape * scale, scale}; }

  VOXLOOM_KERNEL static Attenuation withSpread(T diffusivity, T spread) {
    return {diffusivity, diffusivity > 0 ? lanes::fastDivide(spread * spread, diffusivity) : T{0}};
  }

  [[nodiscard]] VOXLOOM_KERNEL T mean() const { return mean_; }
  [[nodiscard]] VOXLOOM_KERNEL T scale() const { return scale_; }

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V log2Of(V x) const {
    V t = lanes::fma(x, a_, T{1});
    if (logarithmic_) {
      t = lanes::fastLog2(t);
    }
    return t * lanes::fma(x, c_, e_);
  }

  template <class V>
  VOXLOOM_KERNEL V operator()(V x) const {
    return lanes::fastExp2(log2Of(x));
  }

  /// -A'(x) / mean, given A(x).
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V decline(V x, V attenuation) const {
    return lanes::fastDivide(attenuation, lanes::fma(x, scale_, T{1}));
  }

 private:
  /// The shape d²/s² magnifies the logarithm's rounding, so above this two terms of its series take over. Either
  /// way A is within 3e-5 in float and 1e-10 in double.
  static constexpr T largestShape = sizeof(T) == 4 ? 128 : 1e5;

  VOXLOOM_KERNEL Attenuation(T mean, T scale)
      : mean_(mean),
        scale_(scale),
        logarithmic_(mean < largestShape * scale),
        a_(logarithmic_ ? scale : -scale / 2),
        c_(logarithmic_ ? T{0} : -mean * std::numbers::log2e_v<T>),
        e_(logarithmic_ ? -lanes::fastDivide(mean, scale) : T{0}) {}

  T mean_;
  T scale_;
  bool logarithmic_;
  T a_;
  T c_;
  T e_;
};

/// A direction by the sines and cosines of its polar angle theta and azimuth phi.
template <class T>
struct Orientation {
  lanes::SineCosine<T> theta;
  lanes::SineCosine<T> phi;

  VOXLOOM_KERNEL static Orientation of(T theta, T phi) {
    return {lanes::fastSinCos(lanes::wrapAngle(theta)), lanes::fastSinCos(lanes::wrapAngle(phi))};
  }

  [[nodiscard]] VOXLOOM_KERNEL Vector3<T> vector() const {
    return {theta.sine * phi.cosine, theta.sine * phi.sine, theta.cosine};
  }
  /// Unit vectors along growing theta and phi.
  [[nodiscard]] VOXLOOM_KERNEL Vector3<T> alongTheta() const {
    return {theta.cosine * phi.cosine, theta.cosine * phi.sine, -theta.sine};
  }
  [[nodiscard]] VOXLOOM_KERNEL Vector3<T> alongPhi() const { return {-phi.sine, phi.cosine, 0}; }
};

template <class V, class T>
VOXLOOM_KERNEL V project(const Vector3<V>& gradient, const Vector3<T>& direction) {
  return lanes::fma(gradient[0], direction[0], lanes::fma(gradient[1], direction[1], gradient[2] * direction[2]));
}

template <class V>
VOXLOOM_KERNEL V squared(V x) {
  return x * x;
}

/// How a fibre attenuates the signal.
template <class T>
struct Response {
  Attenuation<T> attenuation;
  T axial;
  T radial;

  /// With a ratio of 0 it is a stick.
  VOXLOOM_KERNEL static Response of(const Attenuation<T>& ball, T ratio) {
    if (ratio > 0) {
      const T scale = lanes::fastDivide(T{3}, 2 * ratio + 1);
      return {Attenuation<T>::exponential(ball.mean()), scale * (1 - ratio), scale * ratio};
    }
    return {ball, 1, 0};
  }

  /// What takes the place of b, from the gradient's projection on the fibre.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V weighting(V b, V projection) const {
    return lanes::fma(squared(projection), axial, b * radial);
  }
};

template <class Team, class T>
VOXLOOM_KERNEL Vector3<typename Team::Lanes> loadGradient(const Team& team, const Vector3<const T*>& rows, int first) {
  return {team.load(rows[0] + first), team.load(rows[1] + first), team.load(rows[2] + first)};
}

/// The compartments' shares of the signal. W is a scalar, or lanes when each lane is another voxel.
template <class W, class Fibres>
struct Mixture {
  Fibres fibres;
  W f0;
  std::array<W, Fibres::capacity> fractions;

  [[nodiscard]] VOXLOOM_KERNEL W ballFraction() const {
    W rest = W(1) - f0;
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      rest -= fractions[k];
    }
    return rest;
  }

  /// The ball's and the sticks' part of the signal over S0, or of any derivative of it.
  template <class V, class Stick>
  [[nodiscard]] VOXLOOM_KERNEL V weigh(V ball, const Stick& stick) const {
    V sum = ball * ballFraction();
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      sum = lanes::fma(stick(k), fractions[k], sum);
    }
    return sum;
  }
};

/// A voxel's whole model.
template <class T, class Fibres>
struct VoxelModel {
  T s0;
  Attenuation<T> attenuation;
  Response<T> response;
  Mixture<T, Fibres> mixture;
  std::array<Orientation<T>, Fibres::capacity> orientations;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V signal(V b, const Vector3<V>& gradient) const {
    const auto stick = [&](int k) {
      return response.attenuation(response.weighting(b, project(gradient, orientations[k].vector())));
    };
    return (mixture.weigh(attenuation(b), stick) + mixture.f0) * s0;
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
