#include "kernels/lensing/term.h"

#include <algorithm>
#include <cmath>

namespace voxloom::lensing {
namespace {

template <class T>
std::array<T, 2> pairOf(double first, double second) {
  return {static_cast<T>(first), static_cast<T>(second)};
}

template <class T>
void setFrame(Term<T>& term, const Clump& clump, double strength, std::array<double, 2> into,
              std::array<double, 2> back) {
  const double cosine = std::cos(clump.radians);
  const double sine = std::sin(clump.radians);
  term.toX = pairOf<T>(cosine * into[0], sine * into[0]);
  term.toY = pairOf<T>(-sine * into[1], cosine * into[1]);
  term.fromX = pairOf<T>(cosine * back[0] * strength, sine * back[0] * strength);
  term.fromY = pairOf<T>(-sine * back[1] * strength, cosine * back[1] * strength);
  term.strength = static_cast<T>(strength);
  term.cosine2 = static_cast<T>((cosine - sine) * (cosine + sine) * strength);
  term.sine2 = static_cast<T>(2 * sine * cosine * strength);
}

template <class T>
void setEnvelope(Term<T>& term, const Envelope<double>& bounds) {
  term.envelope = {static_cast<T>(bounds.innerSquared + softening * softening), static_cast<T>(bounds.squeezeSquared),
                   static_cast<T>(std::abs(bounds.peak)), static_cast<T>(bounds.fadesBeyond),
                   static_cast<T>(bounds.growth)};
}

template <class T>
void setDpie(Term<T>& term, const Clump& clump) {
  // A cut this far away changes less than rounding does, and its cube still fits.
  const double cut = std::min(clump.cut, sizeof(T) == sizeof(float) ? 1e9 : 1e18);
  const auto [a, s] = std::minmax(clump.core, cut);
  const double m = 1 - clump.epsilon;
  const double p = 1 + clump.epsilon;
  const double q = m / p;
  const double fSquared = 4 * clump.epsilon / (p * p);
  const double arcGain = fSquared * (s - a) * (s - a);
  setFrame(term, clump, clump.strength * cut, {1 / p, 1 / m}, {p, m});
  const auto set = [](T& member, double value) { member = static_cast<T>(value); };
  set(term.coreSquared, a * a);
  set(term.cutSquared, s * s);
  set(term.radiiSum, a + s);
  set(term.q, q);
  set(term.inverseQ, 1 / q);
  set(term.gSquared, fSquared / (q * q));
  set(term.fSquared, fSquared);
  set(term.coreByQ, a / q);
  set(term.cutByQ, s / q);
  set(term.coreTimesQ, a * q);
  set(term.cutTimesQ, s * q);
  term.arcGain = pairOf<T>(-arcGain / (q * q), arcGain);
  term.weights = pairOf<T>(clump.strength * cut * p * p, clump.strength * cut * m * m);
  set(term.core, a);
  set(term.cut, s);
  set(term.minor, m);
  set(term.perGap, s > a ? 1 / (s - a) : 0);
  set(term.perCutSquared, 1 / (s * s));
  set(term.logGain, clump.strength * cut * m * p / 2);
  setEnvelope(term, {m * m * a * a, q * q, clump.strength * cut / s, s, 1 / softening});
}

template <class T>
void setRadial(Term<T>& term, const Clump& clump) {
  setFrame(term, clump, clump.strength, {1, 1}, clump.weights);
  term.weights = pairOf<T>(clump.weights[0], clump.weights[1]);
  term.core = static_cast<T>(clump.core);
  const auto [least, most] = std::ranges::minmax(clump.weights);
  Envelope<double> bounds{0, least / most, clump.strength * std::sqrt(most), 1 / softening, 1 / softening};
  if (clump.law == Law::Nfw) {
    bounds.growth = std::sqrt(most) / clump.core;
  } else if (clump.law == Law::Point) {
    bounds.peak /= softening;
    bounds.fadesBeyond = softening;
  } else if (clump.law == Law::Quadratic) {
    bounds = {1, 1, 0, 1, 1};
  }
  setEnvelope(term, bounds);
}

}  // namespace

template <class T>
Term<T> termOf(const Clump& clump) {
  Term<T> term{};
  term.law = clump.law;
  term.centre = pairOf<T>(clump.x, clump.y);
  term.rest = pairOf<T>(clump.x - term.centre[0], clump.y - term.centre[1]);
  clump.law == Law::Dpie ? setDpie(term, clump) : setRadial(term, clump);
  return term;
}

template Term<float> termOf(const Clump&);
template Term<double> termOf(const Clump&);

}  // namespace voxloom::lensing
