#pragma once

// What one halo adds to the deflection, its derivatives and the potential. No formula takes the difference of two
// nearly equal terms, so float serves for any core, cut and ellipticity.

#include "kernels/lensing/arithmetic.h"
#include "kernels/lensing/term.h"

namespace voxloom::lensing {
inline namespace VOXLOOM_BACKEND {

/// Sums over halos hold the first two of these, or all.
enum Field : std::uint8_t { AlphaX, AlphaY, Kappa, Gamma1, Gamma2, Psi };
inline constexpr int allFields = 6;

/// In float it takes two numbers, since a galaxy's deflection turns within a thousand roundings of its position.
template <class V>
struct Position {
  std::array<V, 2> value;
  std::array<V, 2> rest;

  [[nodiscard]] VOXLOOM_KERNEL V from(const Term<lanes::Scalar<V>>& term, int axis) const {
    const V offset = value[axis] - term.centre[axis];
    if constexpr (isSingle<V>) {
      return offset + (rest[axis] - term.rest[axis]);
    } else {
      return offset;
    }
  }

  [[nodiscard]] VOXLOOM_KERNEL Position less(V x, V y) const {
    Position moved = *this;
    std::array<V, 2>& part = isSingle<V> ? moved.rest : moved.value;
    part = {part[0] - x, part[1] - y};
    return moved;
  }

  /// From `exact(lane)`, an array of two doubles.
  template <class Exact>
  VOXLOOM_KERNEL static Position of(const Exact& exact) {
    using T = lanes::Scalar<V>;
    const auto parts = lanes::fromEachLane<V>([&](int lane) {
      const std::array<double, 2> at = exact(lane);
      const auto x = static_cast<T>(at[0]);
      const auto y = static_cast<T>(at[1]);
      return std::array{held(x), held(y), held(static_cast<T>(at[0] - x)), held(static_cast<T>(at[1] - y))};
    });
    return {{parts[0], parts[1]}, {parts[2], parts[3]}};
  }
};

/// An offset in a halo's frame.
template <class V>
struct Local {
  V x;
  V y;

  [[nodiscard]] VOXLOOM_KERNEL static V softSquare(V value) {
    return fma(value, value, V(static_cast<lanes::Scalar<V>>(softening * softening / 2)));
  }
};

/// A dPIE's deflection, before the strength and the axes' scales, is `plain` times the arc ratios of the other two.
template <class V>
struct Arcs {
  Local<V> plain;
  V tangent;
  V hyperbolic;
};

/// A dPIE is the difference of two PIEMDs over the difference of their radii. That quotient is worked out by the rules
/// for divided differences, so that it also holds for equal radii. Its frame is scaled to make the ellipse round.
template <class V>
class Dpie {
  using T = lanes::Scalar<V>;

 public:
  VOXLOOM_KERNEL Dpie(const Term<T>& term, Local<V> at)
      : term_(term),
        at_(at),
        xx_(at.softSquare(at.x)),
        yy_(at.softSquare(at.y)),
        inner_(root(xx_ + yy_ + term.coreSquared)),
        outer_(root(xx_ + yy_ + term.cutSquared)),
        slope_(inverseOf(inner_ + outer_) * term.radiiSum) {}

  [[nodiscard]] VOXLOOM_KERNEL Arcs<V> arcs() const {
    const V alongX = fma(inner_ + term_.coreByQ, outer_ + term_.cutByQ, xx_ * term_.gSquared);
    const V alongY = fma(inner_ + term_.coreTimesQ, outer_ + term_.cutTimesQ, yy_ * -term_.fSquared);
    const V u = at_.x * (slope_ + term_.inverseQ) * inverseOf(alongX);
    const V v = at_.y * (slope_ + term_.q) * inverseOf(alongY);
    return {{u, v}, u * u * term_.arcGain[0], v * v * term_.arcGain[1]};
  }

  /// Convergence and the two shears, before the strength.
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> curvature() const {
    const auto [atCore, atCut, between] = denominators();
    const V perInner = inverseOf(inner_ * atCore);
    const V perOuter = inverseOf(outer_ * atCut);
    const V change = fma(slope_, atCut, inner_ * between) * perOuter;
    const V ofCore = fma(inner_, V(term_.coreByQ), yy_ + term_.coreSquared) * perInner;
    const V numeratorChange = fma(fma(slope_, V(term_.core), outer_), V(term_.inverseQ), V(term_.radiiSum));
    const V convergence = slope_ * (perInner * atCore) * (perOuter * atCut) * T(0.5);
    return {convergence, fma(ofCore, change, -numeratorChange * perOuter) - convergence,
            at_.x * at_.y * perInner * change * -term_.inverseQ};
  }

  /// What the potential has beside offset times deflection, before `logGain`.
  [[nodiscard]] VOXLOOM_KERNEL V logarithms() const {
    const auto [atCore, atCut, between] = denominators();
    // The denominator at radius w is (4 w² + beyond) / minor², and at the centre only `beyond` changes.
    const V across = xx_ * (term_.gSquared * term_.minor * term_.minor);
    const V innerExcess = (xx_ + yy_) * inverseOf(inner_ + term_.core) * term_.minor;
    const V outerExcess = (xx_ + yy_) * inverseOf(outer_ + term_.cut) * term_.minor;
    const V beyondCore = fma(innerExcess, innerExcess + 4 * term_.core, across);
    const V beyondCut = fma(outerExcess, outerExcess + 4 * term_.cut, across);
    const V excesses = innerExcess + outerExcess;
    const V beyondChange = fma(excesses * -inverseOf(inner_ + outer_), excesses + 4 * term_.core, outerExcess * T(4));
    const V above = atCut * (term_.coreSquared + T(softening * softening));
    const V below = atCore * term_.cutSquared;
    const V halfChange = fma(beyondChange, V(term_.coreSquared), beyondCore * -term_.radiiSum) *
                         inverseOf((above + below) * (term_.minor * term_.minor));
    const V half = halfChange * (term_.cut - term_.core);
    const V change = select(half * half > V(seriesLimit<V>), logarithm(above * inverseOf(below)) * term_.perGap,
                            (halfChange + halfChange) * arcSeries(half * half));
    return fma(change, V(term_.core), logOfOnePlus(beyondCut * (term_.perCutSquared / 4)));
  }

 private:
  /// At both radii, and their divided difference.
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> denominators() const {
    const V near = inner_ + term_.coreByQ;
    const V far = outer_ + term_.cutByQ;
    const V across = xx_ * term_.gSquared;
    return {fma(near, near, across), fma(far, far, across), (slope_ + term_.inverseQ) * (near + far)};
  }

  const Term<T>& term_;
  Local<V> at_;
  V xx_;
  V yy_;
  V inner_;
  V outer_;
  V slope_;
};

/// A round profile at a radius, before the strength.
template <class V>
struct Radial {
  /// The deflection over the radius.
  V meanConvergence;
  V convergence;
  V potential;
};

template <class V>
VOXLOOM_SELDOM Radial<V> nfwAt(V radiusSquared, lanes::Scalar<V> scale) {
  using T = lanes::Scalar<V>;
  using std::log;
  const V zz = radiusSquared * (1 / (scale * scale));
  const V t = V(1) - zz;
  const V logHalf = log(zz * T(0.25)) * T(0.5);
  // Near z = 1 a series serves, since the closed forms divide by a small t.
  constexpr T near = 0.25;
  const auto nearOne = lanes::abs(t) <= V(near);
  const V series = arcSeriesTail<V, isSingle<V> ? 11 : 25>(select(nearOne, t, V(0)));
  // Inside, the terms in ln(z / 2) are cancelled by hand.
  const auto inside = t > V(near);
  const V c = root(lanes::max(t, V(near)));
  const V lack = lanes::min(zz, V(1)) * inverseOf(c + T(1));
  const V logMean = logOfOnePlus(lack * T(-0.5));
  const V arc = select(nearOne, fma(series, t, V(1)), select(inside, (logMean - logHalf) * inverseOf(c), atanRatio(t)));
  const V mass = select(inside, fma(-logHalf, lack, logMean) * inverseOf(c), logHalf + arc);
  const V tail = select(nearOne, series, (arc - T(1)) * inverseOf(select(nearOne, V(1), t)));
  return {mass * inverseOf(zz * scale), tail * (T(0.5) / scale),
          select(inside, logMean * (logHalf + logHalf - logMean), logHalf * logHalf - t * arc * arc) * (scale / 2)};
}

/// Deflection, convergence, shears and potential in the halo's frame, before the strength and the weights of the first.
template <class V>
VOXLOOM_KERNEL std::array<V, allFields> radialAt(const Term<lanes::Scalar<V>>& term, Local<V> at) {
  using T = lanes::Scalar<V>;
  const auto [weightX, weightY] = term.weights;
  const V squared = fma(at.softSquare(at.x), V(weightX), at.softSquare(at.y) * weightY);
  Radial<V> radial{V(1), V(1), squared * T(0.5)};
  V bend(0);
  if (term.law != Law::Quadratic) {
    const V inverse = inverseOf(squared);
    if (term.law == Law::Isothermal) {
      const V radius = root(squared);
      radial = {radius * inverse, radius * inverse * T(0.5), radius};
    } else {
      radial = term.law == Law::Nfw ? nfwAt(squared, term.core) : Radial<V>{inverse, V(0), logarithm(squared) * T(0.5)};
    }
    bend = inverse;
  }
  const V x = at.x * weightX;
  const V y = at.y * weightY;
  const V excess = radial.convergence - radial.meanConvergence;
  const V halfMean = radial.meanConvergence * T(0.5);
  return {radial.meanConvergence * at.x,
          radial.meanConvergence * at.y,
          fma(fma(x, x, y * y) * bend, excess, halfMean * (weightX + weightY)),
          fma((x - y) * (x + y) * bend, excess, halfMean * (weightX - weightY)),
          (x + x) * y * bend * excess,
          radial.potential};
}

template <class V>
VOXLOOM_KERNEL Local<V> localOf(const Term<lanes::Scalar<V>>& term, const Position<V>& at) {
  const V dx = at.from(term, 0);
  const V dy = at.from(term, 1);
  return {fma(dy, V(term.toX[1]), dx * term.toX[0]), fma(dy, V(term.toY[1]), dx * term.toY[0])};
}

template <class V, std::size_t N>
VOXLOOM_KERNEL void addDeflection(const Term<lanes::Scalar<V>>& term, Local<V> own, std::array<V, N>& sums) {
  sums[AlphaX] = fma(own.x, V(term.fromX[0]), fma(own.y, V(term.fromY[0]), sums[AlphaX]));
  sums[AlphaY] = fma(own.x, V(term.fromX[1]), fma(own.y, V(term.fromY[1]), sums[AlphaY]));
}

template <class V>
VOXLOOM_KERNEL void addCurvature(const Term<lanes::Scalar<V>>& term, const std::array<V, 3>& own,
                                 std::array<V, allFields>& sums) {
  sums[Kappa] = fma(own[0], V(term.strength), sums[Kappa]);
  sums[Gamma1] = fma(own[1], V(term.cosine2), fma(own[2], V(-term.sine2), sums[Gamma1]));
  sums[Gamma2] = fma(own[1], V(term.sine2), fma(own[2], V(term.cosine2), sums[Gamma2]));
}

template <class V, std::size_t Rows, std::size_t N>
VOXLOOM_KERNEL void addDpie(const Term<lanes::Scalar<V>>& term, const std::array<Position<V>, Rows>& at,
                            bool withPotential, std::array<std::array<V, N>, Rows>& sums) {
  std::array<Local<V>, Rows> locals;
  std::array<Arcs<V>, Rows> arcs;
  V largest(0);
  VOXLOOM_UNROLL_ALL
  for (std::size_t row = 0; row < Rows; ++row) {
    const Dpie<V> halo(term, locals[row] = localOf(term, at[row]));
    arcs[row] = halo.arcs();
    largest = greaterOf(largest, greaterOf(-arcs[row].tangent, arcs[row].hyperbolic));
    if constexpr (N == allFields) {
      addCurvature(term, halo.curvature(), sums[row]);
      if (withPotential) {
        sums[row][Psi] = fma(halo.logarithms(), V(term.logGain), sums[row][Psi]);
      }
    }
  }
  const auto finish = [&](const auto& ratioOfX, const auto& ratioOfY) {
    VOXLOOM_UNROLL_ALL
    for (std::size_t row = 0; row < Rows; ++row) {
      const auto& [plain, tangent, hyperbolic] = arcs[row];
      const Local<V> own{plain.x * ratioOfX(tangent), plain.y * ratioOfY(hyperbolic)};
      addDeflection(term, own, sums[row]);
      if constexpr (N == allFields) {
        sums[row][Psi] = fma(locals[row].x * own.x, V(term.weights[0]),
                             fma(locals[row].y * own.y, V(term.weights[1]), sums[row][Psi]));
      }
    }
  };
  // Far from a truncated halo both arcs are small, which is 99% of a cluster's work.
  if (lanes::inAnyLane(largest > V(seriesLimit<V>))) [[unlikely]] {  // NOLINT(readability-inconsistent-ifelse-braces)
    finish([](V t) { return atanRatio(t); }, [](V t) { return atanhRatio(t); });
  } else {
    finish([](V t) { return arcSeries(t); }, [](V t) { return arcSeries(t); });
  }
}

/// At several positions, which share the term's loads. Without `withPotential`, that sum is meaningless.
template <class V, std::size_t Rows, std::size_t N>
VOXLOOM_KERNEL void addTerm(const Term<lanes::Scalar<V>>& stored, const std::array<Position<V>, Rows>& at,
                            bool withPotential, std::array<std::array<V, N>, Rows>& sums) {
  const auto& term = loaded(stored);
  if (term.law == Law::Dpie) [[likely]] {
    addDpie(term, at, withPotential, sums);
    return;
  }
  VOXLOOM_UNROLL_ALL
  for (std::size_t row = 0; row < Rows; ++row) {
    const std::array<V, allFields> own = radialAt(stored, localOf(stored, at[row]));
    addDeflection(stored, Local<V>{own[AlphaX], own[AlphaY]}, sums[row]);
    if constexpr (N == allFields) {
      addCurvature<V>(stored, {own[Kappa], own[Gamma1], own[Gamma2]}, sums[row]);
      sums[row][Psi] = fma(own[Psi], V(stored.strength), sums[row][Psi]);
    }
  }
}

template <class V>
struct Reach {
  /// To the nearest singularity.
  V distance;
  V deflection;
};

template <class V>
VOXLOOM_KERNEL Reach<V> reachOf(const Envelope<lanes::Scalar<V>>& envelope, V gapSquared) {
  const V distance = root(fma(gapSquared, V(envelope.squeezeSquared), V(envelope.innerSquared)));
  const V share = lanes::min(inverseOf(distance) * envelope.fadesBeyond, distance * envelope.growth);
  return {distance, lanes::min(share, V(1)) * envelope.peak};
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lensing
