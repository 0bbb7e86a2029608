#include "plugins/contours/regions.h"

#include <algorithm>
#include <format>

namespace voxloom::contours {
namespace {

double meanOf(const Sums& sums, int channel) {
  return static_cast<double>(sums.sum(channel)) / static_cast<double>(sums.count());
}

double varianceOf(const Sums& sums, int channel) {
  return scatterOf(sums, channel) / static_cast<double>(sums.count());
}

/// constant + linear * level + square * level², with levels counted from `centre`.
struct Quadratic {
  double constant;
  double linear;
  double square;
};

Quadratic logLikelihoodOf(Law law, double mean, double variance, double centre) {
  const double rate = std::max(mean, 1e-3);
  switch (law) {
    case Law::Gamma:
      return {-exactLog(rate) - centre / rate, -1 / rate, 0};
    case Law::Poisson:
      return {centre * exactLog(rate) - rate, exactLog(rate), 0};
    case Law::Bernoulli: {
      const double rest = exactLog(std::max(1 - mean, 1e-3));
      return {centre * (exactLog(rate) - rest) + rest, exactLog(rate) - rest, 0};
    }
    default:
      return {-(exactLog(variance) + (mean - centre) * (mean - centre) / variance) / 2, (mean - centre) / variance,
              -0.5 / variance};
  }
}

}  // namespace

bool TwoRegions::isTargetBrighter() const {
  double excess = 0;
  for (int channel = 0; channel < mostChannels; ++channel) {
    excess += meanOf(target, channel) - meanOf(all, channel);
  }
  return excess > 0;
}

Evidence TwoRegions::evidence(const Scene& scene) const {
  const Law law = scene.law;
  const Sums rest = all - target;
  Evidence made;
  for (int channel = 0; channel < scene.levels.channels; ++channel) {
    made.centre.at(channel) = static_cast<float>(meanOf(all, channel));
    const double pooled = (scatterOf(target, channel) + scatterOf(rest, channel)) / static_cast<double>(all.count());
    const auto of = [&](const Sums& region) {
      return logLikelihoodOf(law, meanOf(region, channel),
                             (law == Law::Variance ? varianceOf(region, channel) : pooled) + Criterion::leastVariance,
                             made.centre.at(channel));
    };
    made.constant += static_cast<float>(of(target).constant - of(rest).constant);
    made.linear.at(channel) = static_cast<float>(of(target).linear - of(rest).linear);
    made.square.at(channel) = static_cast<float>(of(target).square - of(rest).square);
  }
  return made;
}

std::array<double, 2> TwoRegions::meansOf(const Evidence& ratio) const {
  const auto in = [&](const Sums& region) {
    double mean = ratio.constant;
    for (int channel = 0; channel < mostChannels; ++channel) {
      const double level = meanOf(region, channel) - ratio.centre.at(channel);
      mean +=
          ratio.linear.at(channel) * level + ratio.square.at(channel) * (level * level + varianceOf(region, channel));
    }
    return mean;
  };
  return {in(target), in(all - target)};
}

double TwoRegions::divergence(const Scene& scene) const {
  const auto [inside, outside] = meansOf(evidence(scene));
  return inside - outside;
}

bool TwoRegions::mayReplace(const TwoRegions& narrower, const Scene& scene) const {
  const Evidence ratio = narrower.evidence(scene);
  const std::array before = narrower.meansOf(ratio);
  const std::array now = meansOf(ratio);
  const double apart = before[0] - before[1];
  const bool areSame = std::max(std::abs(now[0] - before[0]), std::abs(now[1] - before[1])) < 0.1 * apart &&
                       divergence(scene) > 0.8 * apart;
  return areSame || divergence(scene) > 4 * apart;
}

std::vector<Table::Column> statisticsOf(const TwoRegions& regions, const Scene& scene) {
  const auto column = [&](std::string name, const auto& valueOf) {
    return Table::Column{std::move(name),
                         Table::Numbers{valueOf(regions.target), valueOf(regions.all - regions.target)}};
  };
  const ImageInfo& info = scene.storage.info();
  const bool isVolume = info.size[2] > 1;
  const double pixel = info.geometry.spacing[0] * info.geometry.spacing[1] * (isVolume ? info.geometry.spacing[2] : 1);
  std::vector<Table::Column> columns{
      {"region", Table::Texts{"target", "background"}},
      column("pixels", [](const Sums& sums) { return static_cast<double>(sums.count()); }),
      column(isVolume ? "volume" : "area",
             [&](const Sums& sums) { return static_cast<double>(sums.count()) * pixel; })};
  for (int channel = 0; channel < scene.levels.channels; ++channel) {
    const std::string ending = scene.levels.channels == 1 ? "" : std::format("_{}", channel);
    columns.push_back(
        column("mean" + ending, [&](const Sums& sums) { return meanOf(sums, channel) / scene.gain + scene.offset; }));
    columns.push_back(column("deviation" + ending,
                             [&](const Sums& sums) { return std::sqrt(varianceOf(sums, channel)) / scene.gain; }));
  }
  return columns;
}

Region boxWithin(const Region& box, const ImageInfo& image) {
  const Region inside = box.within(image.region());
  if (std::ranges::min(inside.size) <= 0) {
    throw UsageError(std::format("'box' holds no pixel of the image, whose size is {}", image.sizeText()));
  }
  return inside.moved(image.region(), {.size = image.region().size});
}

Region joined(Region first, const Region& second) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index end =
        std::max(first.start.at(axis) + first.size.at(axis), second.start.at(axis) + second.size.at(axis));
    first.start.at(axis) = std::min(first.start.at(axis), second.start.at(axis));
    first.size.at(axis) = end - first.start.at(axis);
  }
  return first;
}

Region widened(const Region& window, const std::optional<Region>& target, const Region& whole) {
  const auto grown = [](const Region& region, Index parts) {
    return region.grownBy({region.size[0] / parts + 2, region.size[1] / parts + 2, region.size[2] / parts + 1});
  };
  // A volume's window soon takes in a third kind of thing, such as the air around a head.
  return whole.size[2] == 1 ? grown(window, 2) : joined(window, grown(target.value_or(window), 5));
}

bool reachesOpenSide(const Region& inner, const Region& window, const Region& whole) {
  const auto endOf = [](const Region& region, int axis) { return region.start.at(axis) + region.size.at(axis); };
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    return (inner.start.at(axis) <= window.start.at(axis) && window.start.at(axis) > whole.start.at(axis)) ||
           (endOf(inner, axis) >= endOf(window, axis) && endOf(window, axis) < endOf(whole, axis));
  });
}

}  // namespace voxloom::contours
