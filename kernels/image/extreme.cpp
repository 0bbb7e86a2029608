#include <limits>

#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// Unlike `outdo`, it passes over a NaN on either side.
template <bool Largest, class V>
VOXLOOM_KERNEL V better(V a, V b) {
  if constexpr (onGpu) {
    return outdo<Largest>(a, b);
  } else {
    return lanes::select(a == a, outdo<Largest>(a, b), b);  // NOLINT(misc-redundant-expression): false for NaN
  }
}

/// A box that is flat across one of y and z, run along the other. Each row is searched once for the whole run.
/// A `Fixed` radius along the run, and along x if that is y, lets all loads start together.
template <bool Largest, int Axis, int Fixed>
struct InBox {
  static constexpr int axis = Axis;
  static constexpr int run = 8;

  Vector3<int> radius;

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    using V = Around::Lanes;
    const int along = Fixed > 0 ? Fixed : radius[Axis];
    const int wide = Fixed > 0 ? Fixed : radius[0];
    std::array<V, run> found;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < run; ++i) {
      found[i] = V(std::numeric_limits<lanes::Scalar<V>>::quiet_NaN());
    }
    const auto takeRow = [&](int row) {
      V best = Axis == 1 ? around(0, row, 0) : around(0, 0, row);
      for (int x = 1; Axis == 1 && x <= wide; ++x) {
        best = better<Largest>(best, better<Largest>(around(-x, row, 0), around(x, row, 0)));
      }
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < run; ++i) {
        found[i] = row >= i - along && row <= i + along ? better<Largest>(found[i], best) : found[i];
      }
    };
    forEachRowOfRun<run, Fixed>(along, takeRow);
    return found;
  }
};

template <bool Largest>
struct InBall {
  static constexpr int axis = 1;
  static constexpr int run = 1;

  /// For each row of the ball: y, z, and how far it reaches along x.
  const Vector3<int>* rows;
  Index count;

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    auto best = around(0, 0, 0);
    for (Index i = 0; i < count; ++i) {
      const auto [y, z, reach] = rows[i];
      auto inRow = around(0, y, z);
      for (int x = 1; x <= reach; ++x) {
        inRow = better<Largest>(inRow, better<Largest>(around(-x, y, z), around(x, y, z)));
      }
      best = better<Largest>(best, inRow);
    }
    return std::array{best};
  }
};

std::vector<Vector3<int>> rowsOfBall(const Vector3<int>& radius) {
  const auto share = [&](int offset, int axis) { return std::pow(offset / (radius.at(axis) + 0.5), 2); };
  std::vector<Vector3<int>> rows;
  for (int z = -radius[2]; z <= radius[2]; ++z) {
    for (int y = -radius[1]; y <= radius[1]; ++y) {
      if (const double rest = 1 - share(y, 1) - share(z, 2); rest >= 0) {
        rows.push_back({y, z, static_cast<int>(std::sqrt(rest) * (radius[0] + 0.5))});
      }
    }
  }
  return rows;
}

template <bool Largest, int Axis, class T>
void searchBoxes(Backend& executor, const Neighbourhoods<T>& job) {
  const int fixed = Axis == 2 || job.radius[0] == job.radius[1] ? job.radius[Axis] : 0;
  if constexpr (std::is_same_v<T, float>) {
    if (fixed == 1 || fixed == 2) {
      fixed == 1 ? pickInRuns(executor, job, InBox<Largest, Axis, 1>{})
                 : pickInRuns(executor, job, InBox<Largest, Axis, 2>{});
      return;
    }
  }
  pickInRuns(executor, job, InBox<Largest, Axis, 0>{job.radius});
}

template <bool Largest, class T>
void search(Backend& executor, const Extreme<T>& job) {
  if (job.round) {
    const Buffer<Vector3<int>> rows = executor.upload(rowsOfBall(job.radius));
    pickInRuns(executor, job, InBall<Largest>{rows.data(), std::ssize(rows)});
  } else if (job.radius[2] == 0) {
    searchBoxes<Largest, 1>(executor, job);
  } else {
    const Buffer<T> flat = executor.allocate<T>(job.size[0] * job.size[1] * job.size[2] * job.size[3]);
    searchBoxes<Largest, 1, T>(executor, {job.input, flat.data(), job.size, job.radius});
    searchBoxes<Largest, 2, T>(executor, {flat.data(), job.output, job.size, {0, 0, job.radius[2]}});
  }
}

}  // namespace

template <class T>
void Extreme<T>::operator()(Backend& executor) const {
  largest ? search<true>(executor, *this) : search<false>(executor, *this);
}

template void Extreme<float>::operator()(Backend&) const;
template void Extreme<double>::operator()(Backend&) const;

}  // namespace voxloom::image
