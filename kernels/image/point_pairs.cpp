#include "kernels/image/point_pairs.h"

#include "kernels/core/launch.h"

namespace voxloom::image {
namespace {

using V = lanes::Widest<double>;

/// A task is one slice of the others, against as many points as there are lanes.
struct CountSlice {
  CountNear job;

  [[nodiscard]] VOXLOOM_ANYWHERE Index groups() const { return divideUp<Index>(job.points.count, lanes::width<V>); }

  VOXLOOM_KERNEL void operator()(Index task) const {
    const Index slice = task / groups();
    const Index first = task % groups() * lanes::width<V>;
    const Vector3<V> point = lanes::fromEachLane<V>([&](int lane) {
      const Index i = lanes::min(first + lane, job.points.count - 1);
      return Vector3<double>{job.points.axes[0][i], job.points.axes[1][i], job.points.axes[2][i]};
    });
    const Vicinity& near = job.vicinity;
    const V depthWeight(near.isSphere ? 1.0 : 0.0);
    V count(0.0);
    const Index end = job.others.count * (slice + 1) / job.slices;
    for (Index other = job.others.count * slice / job.slices; other < end; ++other) {
      const auto offset = [&](int axis) { return job.others.axes[axis][other] - point[axis]; };
      const auto within = [&](int axis) {
        return offset(axis) >= near.lowest[axis] && offset(axis) <= near.highest[axis];
      };
      const V squared =
          lanes::fma(offset(0), offset(0), lanes::fma(offset(1), offset(1), offset(2) * offset(2) * depthWeight));
      count = lanes::select(squared <= near.squaredRadius && within(0) && within(1) && within(2), count + 1.0, count);
    }
    std::array<double, lanes::width<V>> counts{};
    lanes::store<V>(counts.data(), count);
    for (int lane = 0; lane < lanes::width<V> && first + lane < job.points.count; ++lane) {
      job.counts[slice * job.points.count + first + lane] += counts[lane];
    }
  }
};

}  // namespace

void CountNear::operator()(Backend& executor) const {
  const CountSlice body{*this};
  forEach(executor, slices * body.groups(), body, 16);
}

}  // namespace voxloom::image
