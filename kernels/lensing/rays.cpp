#include "kernels/lensing/rays.h"

#include "kernels/core/launch.h"
#include "kernels/lensing/trace.h"

namespace voxloom::lensing {
namespace {

/// Cauchy's estimate of the deflection's second derivative gives both bounds. Where the disc comes near the centre, the
/// deflection's own size gives a better one for the drift.
template <class V>
VOXLOOM_KERNEL void addBounds(const Term<double>& term, const Position<V>& at, V radius,
                              const std::array<V, allFields>& own, PlaneSums<V>& sums) {
  const V gap = lanes::max(lengthOf(at.from(term, 0), at.from(term, 1)) - radius, V(0));
  const auto [distance, deflection] = reachOf(term.envelope, gap * gap);
  const V variation = deflection * inverseOf(distance * distance) * radius * 2.5;
  const V slope = lanes::abs(own[Kappa]) + lanes::abs(own[Gamma1]) + lanes::abs(own[Gamma2]);
  sums.variation += variation;
  sums.drift += lanes::min(variation * radius * 0.5, fma(slope, radius, V(2 * term.envelope.peak)));
}

/// Over every `stride`th term of the plane from `skipped` on.
template <class V>
VOXLOOM_KERNEL PlaneSums<V> sumPlane(const TraceRays& job, const Plane& plane, const Position<V>& at, V radius,
                                     int skipped, int stride) {
  PlaneSums<V> sums{zeros<V, allFields>(), V(0), V(0)};
  VOXLOOM_ROLLED
  for (int index = plane.first + skipped; index < plane.end; index += stride) {
    std::array<std::array<V, allFields>, 1> own{zeros<V, allFields>()};
    addTerm(job.lens.terms[index], std::array<Position<V>, 1>{at}, job.extra == Extra::Delay, own);
    if (job.extra == Extra::Bounds) {
      addBounds(job.lens.terms[index], at, radius, own[0], sums);
    }
    VOXLOOM_UNROLL_ALL
    for (int field = 0; field < allFields; ++field) {
      sums.fields[field] += own[0][field];
    }
  }
  return sums;
}

#ifdef __CUDACC__

/// A round of a search has too few rays to fill a GPU, so several threads share each one's halos.
struct TraceInTeams {
  using Shape = TeamShape<double, 8, 12>;

  TraceRays job;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    const Probe probe = job.probes[item];
    const Ray<double> ray = trace(
        job.lens, Position<double>{probe.place, {}}, probe.radius,
        [&](const Plane& plane, const Position<double>& at, double radius) {
          PlaneSums<double> sums = sumPlane(job, plane, at, radius, static_cast<int>(team.laneIndex()), Team::width);
          VOXLOOM_UNROLL
          for (double& field : sums.fields) {
            field = team.sum(field);
          }
          return PlaneSums<double>{sums.fields, team.sum(sums.drift), team.sum(sums.variation)};
        });
    if (team.leads()) {
      job.rays[item] = ray;
    }
  }
};

#else

void traceBatch(const TraceRays& job, Index first) {
  using V = lanes::Widest<double>;
  const auto probeOf = [&](int lane) { return job.probes[std::min(first + lane, job.count - 1)]; };
  const Ray<V> ray = trace(
      job.lens, Position<V>::of([&](int lane) { return probeOf(lane).place; }),
      lanes::fromEachLane<V>([&](int lane) { return std::array{probeOf(lane).radius}; })[0],
      [&](const Plane& plane, const Position<V>& at, V radius) { return sumPlane(job, plane, at, radius, 0, 1); });
  constexpr std::size_t members = sizeof(Ray<double>) / sizeof(double);
  const auto values = std::bit_cast<std::array<std::array<double, lanes::width<V>>, members>>(ray);
  for (int lane = 0; lane < std::min<Index>(lanes::width<V>, job.count - first); ++lane) {
    std::array<double, members> own;
    std::ranges::transform(values, own.begin(), [&](const auto& member) { return member[lane]; });
    job.rays[first + lane] = std::bit_cast<Ray<double>>(own);
  }
}

#endif

}  // namespace

void TraceRays::operator()(Backend& executor) const {
#ifdef __CUDACC__
  forEachTeam<TraceInTeams::Shape>(executor, count, {}, TraceInTeams{*this});
#else
  constexpr Index width = lanes::width<lanes::Widest<double>>;
  forEach(
      executor, divideUp(count, width), [this](Index batch) { traceBatch(*this, batch * width); },
      1 + 2048 / (lens.termCount + 1));
#endif
}

}  // namespace voxloom::lensing
