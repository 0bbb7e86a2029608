#pragma once

// Small linear least-squares problems, one to a team: its lanes share out the measurements. Launch a batch of them with
// forEachTeam.

#include <array>
#include <limits>

#include "kernels/core/count.h"
#include "kernels/core/fast_math.h"
#include "kernels/core/launch.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

/// J'J x = J'r, accumulated row by row. With V a lane type, each lane holds the sums of its own rows.
template <class V, class Size>
struct NormalEquations {
  using Vector = std::array<V, Size::capacity>;

  Size size;
  std::array<V, Size::capacity*(Size::capacity + 1) / 2> lower;
  Vector right;
  /// r'r
  V squares{0};

  VOXLOOM_KERNEL static constexpr int at(int row, int column) { return row * (row + 1) / 2 + column; }

  VOXLOOM_KERNEL explicit NormalEquations(Size unknowns) : size(unknowns) {
    VOXLOOM_UNROLL
    for (int i = 0; i < size; ++i) {
      right[i] = V(0);
      VOXLOOM_UNROLL
      for (int j = 0; j <= i; ++j) {
        lower[at(i, j)] = V(0);
      }
    }
  }

  VOXLOOM_KERNEL void add(const Vector& row, V target) {
    squares = lanes::fma(target, target, squares);
    VOXLOOM_UNROLL
    for (int i = 0; i < size; ++i) {
      right[i] = lanes::fma(row[i], target, right[i]);
      VOXLOOM_UNROLL
      for (int j = 0; j <= i; ++j) {
        lower[at(i, j)] = lanes::fma(row[i], row[j], lower[at(i, j)]);
      }
    }
  }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL auto summedOver(const Team& team) const {
    NormalEquations<typename Team::Scalar, Size> total(size);
    total.squares = team.sum(squares);
    VOXLOOM_UNROLL
    for (int i = 0; i < size; ++i) {
      total.right[i] = team.sum(right[i]);
      VOXLOOM_UNROLL
      for (int j = 0; j <= i; ++j) {
        total.lower[at(i, j)] = team.sum(lower[at(i, j)]);
      }
    }
    return total;
  }

  /// Solves (J'J + damping I) x = J'r by L D L' factoring. False if the matrix is not positive definite.
  [[nodiscard]] VOXLOOM_KERNEL bool solve(V damping, Vector& x) const {
    auto factor = lower;
    Vector inversePivot;
    bool definite = true;
    VOXLOOM_UNROLL
    for (int i = 0; i < size; ++i) {
      // Row i first holds L D, and is divided by D as the pivot is formed.
      VOXLOOM_UNROLL
      for (int j = 0; j < i; ++j) {
        VOXLOOM_UNROLL
        for (int k = 0; k < j; ++k) {
          factor[at(i, j)] = lanes::fma(-factor[at(i, k)], factor[at(j, k)], factor[at(i, j)]);
        }
      }
      V pivot = factor[at(i, i)] + damping;
      x[i] = right[i];
      VOXLOOM_UNROLL
      for (int j = 0; j < i; ++j) {
        const V scaled = factor[at(i, j)] * inversePivot[j];
        pivot = lanes::fma(-scaled, factor[at(i, j)], pivot);
        factor[at(i, j)] = scaled;
        x[i] = lanes::fma(-scaled, x[j], x[i]);
      }
      definite = definite && pivot > 0;
      inversePivot[i] = lanes::fastDivide(V(1), pivot);
    }
    VOXLOOM_UNROLL
    for (int i = size - 1; i >= 0; --i) {
      x[i] *= inversePivot[i];
      VOXLOOM_UNROLL
      for (int j = i + 1; j < size; ++j) {
        x[i] = lanes::fma(-factor[at(j, i)], x[j], x[i]);
      }
    }
    return definite;
  }

  [[nodiscard]] VOXLOOM_KERNEL V smallestUsedDiagonal() const {
    V smallest = std::numeric_limits<V>::max();
    VOXLOOM_UNROLL
    for (int i = 0; i < size; ++i) {
      smallest = lower[at(i, i)] > 0 ? lanes::min(smallest, lower[at(i, i)]) : smallest;
    }
    return smallest;
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
