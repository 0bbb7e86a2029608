#include "kernels/lensing/curves.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/lensing/curve_mesh.h"

namespace voxloom::lensing {
namespace {

using Corner = CurveMesh::Corner;

/// Where a curve cuts a side of the mesh.
struct Crossing {
  int kind;
  /// The ends of the bracket, with the eigenvalue at each.
  std::array<Place, 2> ends;
  std::array<double, 2> values;
  int lastMoved = -1;
  Place place{};
  Place source{};
  Index next = -1;
  bool isFollowed = false;
  bool isUsed = false;
};

class Crossings {
 public:
  explicit Crossings(const CurveMesh& mesh) : mesh_(mesh) {
    for (const std::vector<Corner>& outline : mesh.crossedOutlines()) {
      link(outline, 0);
      link(outline, 1);
    }
  }

  /// By the Illinois method.
  void polish(const Tracer& tracer) {
    constexpr int mostSteps = 20;
    std::vector<Index> open(all_.size());
    std::iota(open.begin(), open.end(), 0);
    for (int round = 0; round < mostSteps && !open.empty(); ++round) {
      std::vector<Probe> probes(open.size());
      std::ranges::transform(open, probes.begin(), [this](Index index) {
        const auto& [from, to] = all_[index].ends;
        const double share = all_[index].values[0] / (all_[index].values[0] - all_[index].values[1]);
        return Probe{{std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share)}};
      });
      const std::vector<Ray<double>> rays = tracer(probes, Extra::None);
      std::vector<Index> still;
      for (std::size_t i = 0; i < open.size(); ++i) {
        if (!narrow(all_[open[i]], probes[i].place, rays[i])) {
          still.push_back(open[i]);
        }
      }
      open = std::move(still);
    }
  }

  std::vector<Curve> curves() {
    std::vector<Curve> found;
    for (const bool closed : {false, true}) {
      for (Index first = 0; first < std::ssize(all_); ++first) {
        if (!all_[first].isUsed && all_[first].isFollowed == closed) {
          found.push_back(follow(first));
        }
      }
    }
    return found;
  }

 private:
  Index crossingOf(const Corner& from, const Corner& to, int kind) {
    const auto [entry, isNew] =
        indices_.try_emplace({kind, from.node[0] + to.node[0], from.node[1] + to.node[1]}, std::ssize(all_));
    if (isNew) {
      all_.push_back(
          {kind, {mesh_.placeOf(from.node), mesh_.placeOf(to.node)}, {from.values.at(kind), to.values.at(kind)}});
    }
    return entry->second;
  }

  /// A curve runs from where the outline turns negative to where it turns positive, so the next leaf goes on with it.
  void link(const std::vector<Corner>& outline, int kind) {
    std::vector<std::pair<Index, bool>> turns;
    double sum = 0;
    for (std::size_t i = 0; i < outline.size(); ++i) {
      const Corner& next = outline[(i + 1) % outline.size()];
      sum += next.values.at(kind);
      if ((outline[i].values.at(kind) < 0) != (next.values.at(kind) < 0)) {
        turns.emplace_back(crossingOf(outline[i], next, kind), next.values.at(kind) < 0);
      }
    }
    for (std::size_t i = 0; i < turns.size(); ++i) {
      if (turns[i].second) {
        // At a saddle, the prevailing sign stays connected.
        const Index partner = turns[(i + (sum >= 0 ? 1 : turns.size() - 1)) % turns.size()].first;
        all_[turns[i].first].next = partner;
        all_[partner].isFollowed = true;
      }
    }
  }

  /// True when it is on the curve.
  static bool narrow(Crossing& crossing, Place place, const Ray<double>& ray) {
    const double value = eigenvaluesOf(ray).at(crossing.kind);
    const int end = (value < 0) == (crossing.values[0] < 0) ? 0 : 1;
    crossing.values.at(1 - end) /= std::exchange(crossing.lastMoved, end) == end ? 2 : 1;
    crossing.ends.at(end) = crossing.place = place;
    crossing.values.at(end) = value;
    crossing.source = {place[0] - ray.deflection[0], place[1] - ray.deflection[1]};
    return std::abs(value) < 1e-7;
  }

  Curve follow(Index index) {
    Curve curve{.isRadial = all_[index].kind == 1};
    while (index >= 0) {
      Crossing& crossing = all_[index];
      curve.points.push_back(crossing.place);
      curve.caustic.push_back(crossing.source);
      index = std::exchange(crossing.isUsed, true) ? -1 : crossing.next;
    }
    return curve;
  }

  const CurveMesh& mesh_;
  std::map<std::array<std::int32_t, 3>, Index> indices_;
  std::vector<Crossing> all_;
};

double lengthOf(const Curve& curve) {
  return std::transform_reduce(curve.points.begin() + 1, curve.points.end(), curve.points.begin(), 0.0, std::plus(),
                               [](Place a, Place b) { return std::hypot(a[0] - b[0], a[1] - b[1]); });
}

}  // namespace

std::vector<Curve> findCriticalCurves(const Tracer& tracer, const Box& field, double step) {
  const CurveMesh mesh(tracer, field, step);
  Crossings crossings(mesh);
  crossings.polish(tracer);
  std::multimap<std::pair<bool, double>, Curve> sorted;
  for (Curve& curve : crossings.curves()) {
    const std::pair rank{curve.isRadial, -lengthOf(curve)};
    sorted.emplace(rank, std::move(curve));
  }
  std::vector<Curve> curves;
  curves.reserve(sorted.size());
  for (auto& [rank, curve] : sorted) {
    curves.push_back(std::move(curve));
  }
  return curves;
}

}  // namespace voxloom::lensing
