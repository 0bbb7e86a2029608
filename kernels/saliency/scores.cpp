#include "kernels/saliency/scores.h"

#include <limits>
#include <numeric>

#include "kernels/core/pixel_kernels.h"
#include "kernels/core/reduce.h"
#include "kernels/image/planes.h"

namespace voxloom::saliency {
namespace {

using image::Planes;
using image::Workspace;

struct Spread {
  const Fixation* fixations;
  Index count;
  /// By signed distance.
  const float* gaussian;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index /*plane*/, int y, int x) const {
    V sum(0);
    for (Index i = 0; i < count; ++i) {
      if (const float down = gaussian[y - fixations[i].y]; down > 0) {
        sum = lanes::fma(lanes::load<V>(gaussian + (x - fixations[i].x)), V(down), sum);
      }
    }
    return sum;
  }
};

struct Pick {
  Planes map;
  const Fixation* fixations;
  float* values;

  VOXLOOM_KERNEL void operator()(Index i) const { values[i] = map.row(0, fixations[i].y)[fixations[i].x]; }
};

/// The share of the sorted values that beat this one, with ties as halves.
VOXLOOM_ANYWHERE double shareAbove(const float* sorted, Index count, float value) {
  Index beaten = 0;
  for (int orEqual = 0; orEqual < 2; ++orEqual) {
    Index first = 0;
    for (Index left = count; left > 0;) {
      const Index half = left / 2;
      const bool below = orEqual == 1 ? sorted[first + half] <= value : sorted[first + half] < value;
      first += below ? half + 1 : 0;
      left = below ? left - half - 1 : half;
    }
    beaten += first;
  }
  return 1 - static_cast<double>(beaten) / static_cast<double>(2 * count);
}

using Sums = std::array<double, 5>;

struct Add {
  VOXLOOM_ANYWHERE Sums operator()(const Sums& a, const Sums& b) const {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]};
  }
};

struct Totals {
  const float* map;
  const float* density;
  const float* fixated;
  Index fixations;

  VOXLOOM_ANYWHERE Sums operator()(Index i) const {
    return {map[i], density[i], shareAbove(fixated, fixations, map[i]), 0, 0};
  }
};

struct Comparison {
  const float* map;
  const float* density;
  double mapMean;
  double densityMean;
  /// As a distribution the map is (value - floor) * share + even.
  double floor;
  double share;
  double even;
  double densityShare;

  VOXLOOM_ANYWHERE Sums operator()(Index i) const {
    constexpr double tiny = std::numeric_limits<double>::epsilon();
    const double a = map[i] - mapMean;
    const double b = density[i] - densityMean;
    const double predicted = (map[i] - floor) * share + even;
    const double seen = density[i] * densityShare;
    return {a * a, b * b, a * b, std::min(predicted, seen), seen * std::log(tiny + seen / (predicted + tiny))};
  }
};

std::vector<float> valuesAt(Workspace& space, const Planes& map, const std::vector<Fixation>& fixations) {
  if (fixations.empty()) {
    return {};
  }
  const Buffer<float> values = space.executor().allocate<float>(std::ssize(fixations));
  forEach(space.executor(), std::ssize(fixations), Pick{map, space.upload(fixations), values.data()});
  return space.executor().download(values);
}

}  // namespace

void SpreadFixations::operator()(Backend& executor) const {
  Workspace space(executor);
  const int reach = std::max(width, height);
  std::vector<float> gaussian;
  for (int distance = -reach; distance <= reach; ++distance) {
    const double sigmas = distance / sigma;
    gaussian.push_back(std::abs(sigmas) > 6 ? 0 : static_cast<float>(std::exp(-sigmas * sigmas / 2)));
  }
  fill(space, {output, width, height, 1},
       Spread{space.upload(*fixations), std::ssize(*fixations), space.upload(gaussian) + reach});
}

Scores ScoreMap::operator()(Backend& executor) const {
  Workspace space(executor);
  const Planes resized = space.planes(width, height, 1);
  fill(space, resized, image::Bilinear({const_cast<float*>(map), mapWidth, mapHeight, 1}, resized));
  std::vector<float> fixated = valuesAt(space, resized, *fixations);
  std::ranges::sort(fixated);
  const auto sum = [&](const auto& terms) {
    return executor.download(reduce(executor, resized.cells(), Sums{}, terms, Add{})).front();
  };
  const auto pixels = static_cast<double>(resized.cells());
  const ValueRange range = FindFiniteRange{{resized.data}, resized.cells()}(executor);

  const Sums totals = sum(Totals{resized.data, density, space.upload(fixated), std::ssize(fixated)});
  const bool flat = range.lowest == range.highest && std::isfinite(totals[0]);
  const double floor = std::min(range.lowest, 0.0);
  const double mean = totals[0] / pixels;
  const auto [mapSquares, densitySquares, products, similarity, divergence] =
      sum(Comparison{resized.data, density, mean, totals[1] / pixels, floor,
                     flat ? 0 : 1 / (totals[0] - floor * pixels), flat ? 1 / pixels : 0, 1 / totals[1]});
  double shuffled = 0;
  for (const float value : valuesAt(space, resized, *others)) {
    shuffled += shareAbove(fixated.data(), std::ssize(fixated), value);
  }
  const double fixatedMean = std::accumulate(fixated.begin(), fixated.end(), 0.0) / static_cast<double>(fixated.size());
  return {.auc = totals[2] / pixels,
          .shuffledAuc = others->empty() ? std::numeric_limits<double>::quiet_NaN()
                                         : shuffled / static_cast<double>(others->size()),
          .nss = flat ? 0 : (fixatedMean - mean) / std::sqrt(mapSquares / pixels),
          .correlation = flat || densitySquares == 0 ? 0 : products / std::sqrt(mapSquares * densitySquares),
          .similarity = similarity,
          .divergence = divergence};
}

}  // namespace voxloom::saliency
