#pragma once

// The values at a window's nodes. Lanes always come in whole batches that are tied to the lattice, so a node's bits do
// not depend on the window.

#include "kernels/lensing/far_field.h"

namespace voxloom::lensing {
inline namespace VOXLOOM_BACKEND {

/// A batch of lanes in several rows of a tile.
template <class V, int Rows>
class Strip {
  using T = lanes::Scalar<V>;
  static constexpr int across = tileSide / lanes::width<V>;

 public:
  static constexpr int perTile = across * (tileSide / Rows);

  VOXLOOM_KERNEL Strip(const ComputeMaps<T>& job, const Tiles& tiles, Index item)
      : tile(static_cast<int>(item / perTile)),
        x(static_cast<int>(item % across) * lanes::width<V>),
        y(static_cast<int>(item % perTile / across) * Rows),
        job_(job),
        column_(tiles.cornerOf(tile)[0] + x - job.window.first[0]),
        row_(tiles.cornerOf(tile)[1] + y - job.window.first[1]) {}

  [[nodiscard]] VOXLOOM_KERNEL bool isWanted() const {
    return column_ + lanes::width<V> > 0 && column_ < job_.window.size[0] && row_ + Rows > 0 &&
           row_ < job_.window.size[1];
  }

  [[nodiscard]] VOXLOOM_KERNEL Position<V> positionOf(int row) const {
    const auto i = static_cast<double>(job_.window.first[0] + column_);
    const auto j = static_cast<double>(job_.window.first[1] + row_ + row);
    return Position<V>::of([&](int lane) { return job_.lattice.at(i + lane, j); });
  }

  VOXLOOM_KERNEL void store(Map map, int row, V value) const {
    if (job_.of(map) == nullptr || row_ + row < 0 || row_ + row >= job_.window.size[1]) {
      return;
    }
    T* const line = job_.of(map) + (row_ + row) * job_.window.size[0];
    if (lanes::Single<V> || (column_ >= 0 && column_ + lanes::width<V> <= job_.window.size[0])) {
      lanes::store<V>(line + column_, value);
    } else {
      storeInside(line, value);
    }
  }

  VOXLOOM_KERNEL void store(int row, const Ray<V>& ray) const {
    const auto [alphaX, alphaY] = ray.deflection;
    store(Map::DeflectionX, row, alphaX);
    store(Map::DeflectionY, row, alphaY);
    store(Map::Convergence, row, ray.convergence);
    store(Map::Shear1, row, ray.shear1);
    store(Map::Shear2, row, ray.shear2);
    store(Map::Shear, row, lanes::sqrt(fma(ray.shear1, ray.shear1, ray.shear2 * ray.shear2)));
    store(Map::Magnification, row, V(1) / ray.determinant());
    store(Map::Potential, row, ray.well);
    store(Map::TimeDelay, row, (ray.path - ray.well) * static_cast<T>(job_.days));
    store(Map::Mass, row, ray.convergence * static_cast<T>(job_.massPerConvergence));
    if (job_.of(Map::ArrivalTime) != nullptr) {
      const Position<V> at = positionOf(row);
      const V dx = at.value[0] - static_cast<T>(job_.source[0]);
      const V dy = at.value[1] - static_cast<T>(job_.source[1]);
      store(Map::ArrivalTime, row, (fma(dx, dx, dy * dy) * T(0.5) - ray.well) * static_cast<T>(job_.days));
    }
  }

  int tile;
  /// Within the tile.
  int x;
  int y;

 private:
  VOXLOOM_KERNEL void storeInside(T* line, V value) const {
    std::array<T, lanes::width<V>> values;
    lanes::store<V>(values.data(), value);
    for (Index i = lanes::max(column_, 0); i < lanes::min(column_ + lanes::width<V>, job_.window.size[0]); ++i) {
      line[i] = values[i - column_];
    }
  }

  const ComputeMaps<T>& job_;
  /// Within the window.
  Index column_;
  Index row_;
};

/// The near halos' sum, and what the far field adds.
template <class V, int N>
struct OnePlane {
  using T = lanes::Scalar<V>;
  static constexpr int rows = N == allFields || (onGpu && !isSingle<V>) ? 2 : 4;
  using Nodes = Strip<V, rows>;
  using Sums = std::array<std::array<V, N>, rows>;

  ComputeMaps<T> job;
  LensView<T> lens;
  FarField<T> far;
  bool withPotential;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& /*alone*/, Index item) const {
    (*this)(item);
  }

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Nodes strip(job, far.tiles, item);
    if (!strip.isWanted()) {
      return;
    }
    const bool interpolates = far.near != nullptr && far.failed[strip.tile] == 0;
    Sums sums = sumNear(strip, interpolates ? far.near + Index{strip.tile} * far.words : nullptr);
    VOXLOOM_UNROLL_ALL
    for (int field = 0; field < N; ++field) {
      if (interpolates && (field != Psi || withPotential)) {
        const Patch<T>& patch = far.patches[Index{strip.tile} * N + field];
        const auto values = far.interpolation->template at<V, rows>(
            strip.x, strip.y, [&](int line) -> decltype(auto) { return loaded(patch.nodes[line]); });
        VOXLOOM_UNROLL_ALL
        for (int row = 0; row < rows; ++row) {
          sums[row][field] = (sums[row][field] + values[row]) + patch.base;
        }
      }
    }
    VOXLOOM_UNROLL_ALL
    for (int row = 0; row < rows; ++row) {
      const std::array<V, N>& own = sums[row];
      if constexpr (N == allFields) {
        const V path = fma(own[AlphaX], own[AlphaX], own[AlphaY] * own[AlphaY]) * T(0.5);
        strip.store(row, {{own[AlphaX], own[AlphaY]}, own[Kappa], own[Gamma1], own[Gamma2], V(0), path, own[Psi]});
      } else {
        strip.store(Map::DeflectionX, row, own[AlphaX]);
        strip.store(Map::DeflectionY, row, own[AlphaY]);
      }
    }
  }

  /// Without `near`, over all terms.
  [[nodiscard]] VOXLOOM_KERNEL Sums sumNear(const Nodes& strip, const std::uint32_t* near) const {
    Sums sums;
    VOXLOOM_UNROLL_ALL
    for (int row = 0; row < rows; ++row) {
      sums[row] = zeros<V, N>();
    }
    std::uint32_t any = near == nullptr ? 1 : 0;
    for (int word = 0; word < far.words && near != nullptr; ++word) {
      any |= near[word];
    }
    if (any == 0) {
      return sums;
    }
    std::array<Position<V>, rows> at;
    VOXLOOM_UNROLL_ALL
    for (int row = 0; row < rows; ++row) {
      at[row] = strip.positionOf(row);
    }
    forEachChosen(
        0, lens.termCount, [&](int word) { return near == nullptr ? ~0U : near[word]; },
        [&](int term) { addTerm(lens.terms[term], at, withPotential, sums); });
    return sums;
  }
};

template <class V>
struct SeveralPlanes {
  using T = lanes::Scalar<V>;
  using Nodes = Strip<V, 1>;

  ComputeMaps<T> job;
  LensView<T> lens;
  Tiles tiles;
  bool withPotential;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Nodes strip(job, tiles, item);
    if (!strip.isWanted()) {
      return;
    }
    strip.store(0, trace(lens, strip.positionOf(0), V(0), [&](const Plane& plane, const Position<V>& at, V) {
                  std::array<std::array<V, allFields>, 1> sums{zeros<V, allFields>()};
                  VOXLOOM_ROLLED
                  for (int term = plane.first; term < plane.end; ++term) {
                    addTerm(lens.terms[term], std::array<Position<V>, 1>{at}, withPotential, sums);
                  }
                  return PlaneSums<V>{sums[0], V(0), V(0)};
                }));
  }
};

template <class V, int N>
void computeOnePlane(Backend& executor, const ComputeMaps<lanes::Scalar<V>>& job,
                     const LensView<lanes::Scalar<V>>& lens, bool withPotential) {
  const FarFieldOf<lanes::Scalar<V>, N> far(executor, job, lens, withPotential);
  const OnePlane<V, N> step{job, lens, far.view(), withPotential};
  const Index strips = far.view().tiles.count() * OnePlane<V, N>::Nodes::perTile;
  if constexpr (onGpu) {
    // Teams of one, for their cap on registers: the compiler would else load all of a tile's nodes at once.
    constexpr int resident = (isSingle<V> ? 20 : 16) - (N == allFields ? 4 : 0);
    forEachTeam<TeamShape<V, 1, resident>>(executor, strips, {}, step);
  } else {
    forEach(executor, strips, step, 32);
  }
}

template <class T>
void computeMaps(Backend& executor, const ComputeMaps<T>& job) {
  using V = lanes::Widest<T>;
  const LoadedLens<T> lens(executor, *job.lens);
  const bool withPotential =
      job.of(Map::Potential) != nullptr || job.of(Map::TimeDelay) != nullptr || job.of(Map::ArrivalTime) != nullptr;
  if (job.lens->planes.size() > 1) {
    const Tiles tiles(job.window);
    forEach(executor, tiles.count() * SeveralPlanes<V>::Nodes::perTile,
            SeveralPlanes<V>{job, lens.view(), tiles, withPotential}, 32);
  } else if (std::any_of(job.maps.begin() + 2, job.maps.end(), [](const T* map) { return map != nullptr; })) {
    computeOnePlane<V, allFields>(executor, job, lens.view(), withPotential);
#ifndef __CUDACC__
  } else if (executor.lanes() == CpuExecutor::Lanes::One) {
    computeOnePlane<T, 2>(executor, job, lens.view(), false);
#endif
  } else {
    computeOnePlane<V, 2>(executor, job, lens.view(), false);
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lensing
