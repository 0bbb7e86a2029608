#include "kernels/image/point_pairs.h"

#include "kernels/core/launch.h"

namespace voxloom::image {
namespace {

/// A team's lanes lie along the others.
struct CountAround {
  CountNear job;

  /// The first of the others that lies in that band and beyond `x`, or in a later one.
  [[nodiscard]] VOXLOOM_KERNEL Index firstBeyond(double band, double x) const {
    Index low = 0;
    for (Index high = job.others.count; low < high;) {
      const Index middle = (low + high) / 2;
      const double own = job.others.bands[middle];
      if (own > band || (own == band && job.others.axes[0][middle] > x)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /// 1 or 0 for each lane.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V isNear(Index point, Index other) const {
    const Vicinity& near = job.vicinity;
    const auto along = [&](int axis) {
      return lanes::load<V>(job.others.axes[axis] + other) - job.points.axes[axis][point];
    };
    const auto within = [&](int axis) { return along(axis) >= near.lowest[axis] && along(axis) <= near.highest[axis]; };
    const V squared = lanes::fma(along(0), along(0),
                                 lanes::fma(along(1), along(1), along(2) * along(2) * (near.isSphere ? 1.0 : 0.0)));
    return lanes::select(squared <= near.squaredRadius && within(0) && within(1) && within(2), V(1.0), 0.0);
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index point) const {
    using V = Team::Lanes;
    const double x = job.points.axes[0][point];
    V counts(0.0);
    double rest = 0;
    for (int step = -1; step <= 1; ++step) {
      const double band = job.points.bands[point] + step;
      const Index end = firstBeyond(band, x + job.reach);
      Index other = firstBeyond(band, x - job.reach);
      if constexpr (onGpu) {
        other += static_cast<Index>(team.laneIndex());
      }
      for (; other + lanes::width<V> <= end; other += Team::width) {
        counts += isNear<V>(point, other);
      }
      for (; other < end; ++other) {
        rest += isNear<double>(point, other);
      }
    }
    if (const double count = team.sum(counts) + rest; team.leads()) {
      job.counts[point] = count;
    }
  }
};

}  // namespace

void CountNear::operator()(Backend& executor) const {
  forEachTeam<TeamShape<double, 32>>(executor, points.count, {}, CountAround{*this});
}

}  // namespace voxloom::image
