#include "gui/render/contrast.h"

#include <Eigen/Core>
#include <cmath>

namespace voxloom::gui {
namespace {

double quantile(std::span<const double> sample, double share) {
  return sample[std::lround(share * static_cast<double>(sample.size() - 1))];
}

}  // namespace

Pair percentiles(std::span<const double> sample, double clipped) {
  return sample.empty() ? Pair{} : Pair{quantile(sample, clipped), quantile(sample, 1 - clipped)};
}

Pair zscale(std::span<const double> sample) {
  constexpr double contrast = 0.25;
  constexpr double rejectedSigmas = 2.5;
  constexpr Index count = 1000;
  constexpr Index neighbours = count / 200;
  if (sample.empty()) {
    return {};
  }
  const Eigen::ArrayXd rank = Eigen::ArrayXd::LinSpaced(count, 0, 1);
  const Eigen::ArrayXd values = rank.unaryExpr([&](double share) { return quantile(sample, share); });
  Eigen::ArrayXd kept = Eigen::ArrayXd::Ones(count);
  double slope = 0;
  for (int round = 0; round < 5; ++round) {
    const auto mean = [&](const Eigen::ArrayXd& terms) { return (terms * kept).sum() / kept.sum(); };
    const Eigen::ArrayXd across = rank - mean(rank);
    slope = mean(across * values) / mean(across.square());
    const Eigen::ArrayXd misses = (values - mean(values) - slope * across).abs();
    const double limit = rejectedSigmas * std::sqrt(mean(misses.square()));
    for (Index i = 0; i < count; ++i) {
      if (misses[i] > limit) {
        kept(Eigen::seq(std::max<Index>(i - neighbours, 0), std::min(i + neighbours, count - 1))) = 0;
      }
    }
    if (2 * kept.sum() < count) {
      return {sample.front(), sample.back()};
    }
  }
  const double median = quantile(sample, 0.5);
  const double reach = slope / contrast / 2;
  return {std::max(sample.front(), median - reach), std::min(sample.back(), median + reach)};
}

Pair widened(Pair window) {
  if (!std::isfinite(window[1] - window[0]) || window[0] > window[1]) {
    return {0, 1};
  }
  const double half = window[0] == 0 ? 1 : std::abs(window[0]) / 2;
  return window[0] < window[1] ? window : Pair{window[0] - (window[0] == 0 ? 0 : half), window[1] + half};
}

Stretch::Stretch(Pair window, Scale scale, bool symmetric, std::span<const double> sample)
    : lowest_(window[0]),
      perValue_(1 / (window[1] - window[0])),
      scale_(scale),
      symmetric_(symmetric && scale != Scale::Equalised),
      // Above zero this is the true logarithm, even in decibels; otherwise it spans three decades.
      logStrength_(window[0] > 0 ? (window[1] - window[0]) / window[0] : 1000),
      logOfWhole_(std::log1p(logStrength_)) {
  const std::span inside(std::ranges::upper_bound(sample, window[0]), std::ranges::upper_bound(sample, window[1]));
  constexpr int steps = 255;
  for (int step = 0; scale == Scale::Equalised && step < steps; ++step) {
    const double share = (step + 0.5) / steps;
    quantiles_.push_back(inside.empty() ? share : (quantile(inside, share) - lowest_) * perValue_);
  }
}

double Stretch::curve(double linear) const {
  constexpr double asinhStrength = 10;
  switch (scale_) {
    case Scale::Log:
      return std::log1p(logStrength_ * linear) / logOfWhole_;
    case Scale::Sqrt:
      return std::sqrt(linear);
    case Scale::Asinh:
      return std::asinh(asinhStrength * linear) / std::asinh(asinhStrength);
    case Scale::Equalised:
      return static_cast<double>(std::ranges::upper_bound(quantiles_, linear) - quantiles_.begin()) /
             static_cast<double>(quantiles_.size());
    case Scale::Linear:
      break;
  }
  return linear;
}

double Stretch::bent(double linear) const {
  return symmetric_ ? (1 + std::copysign(curve(std::abs(2 * linear - 1)), linear - 0.5)) / 2 : curve(linear);
}

double Stretch::valueAt(double share) const {
  Pair bounds{0, 1};
  for (int halving = 0; halving < 60 && share > 0 && share < 1; ++halving) {
    const double middle = (bounds[0] + bounds[1]) / 2;
    bounds[bent(middle) < share ? 0 : 1] = middle;
  }
  return lowest_ + bounds[share > 0 ? 1 : 0] / perValue_;
}

}  // namespace voxloom::gui
