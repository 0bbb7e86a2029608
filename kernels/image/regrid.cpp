#include "kernels/image/regrid.h"

#include <limits>

#include "kernels/core/pointwise.h"

namespace voxloom::image {
namespace {

struct Span {
  Index first;
  Index length;
};

/// With a `Depth`, each window is 2 x 2 x Depth single values, 2 apart along x. Those loops unroll and vectorise.
template <class From, bool Largest, int Depth>
struct PoolLine {
  using T = ExactReal<From>;
  /// Any other window may be the whole image, so its sum is double.
  using Result = std::conditional_t<Largest || (Depth > 0), T, double>;

  Pool job;

  [[nodiscard]] VOXLOOM_KERNEL Span spanOf(int axis, Index index) const {
    const Windows& windows = job.windows[axis];
    const Index first = index * (Depth > 0 && axis == 0 ? 2 : windows.step);
    if constexpr (Depth > 0) {
      return {first, axis < 2 ? 2 : Depth};
    } else {
      return {first, lanes::min(index + 1 == job.to.size[axis] ? windows.lengthOfLast : windows.length,
                                job.from.size[axis] - first)};
    }
  }

  VOXLOOM_KERNEL static Result joined(Result result, T value) {
    if constexpr (Largest) {
      return std::isnan(result) ? value : lanes::max(result, value);
    } else {
      return result + value;
    }
  }

  /// `corner` is the window's first value.
  [[nodiscard]] VOXLOOM_KERNEL Result over(const From* corner, const Vector3<Index>& size) const {
    const Index rowStride = job.from.size[0] * job.from.components;
    const auto rowAt = [&](Index y, Index z) { return corner + (z * job.from.size[1] + y) * rowStride; };
    Result result = Largest ? std::numeric_limits<T>::quiet_NaN() : 0;
    if constexpr (Depth > 0) {
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < 2 * Depth; ++i) {
        const From* row = rowAt(i % 2, i / 2);
        result = joined(joined(result, row[0]), row[1]);
      }
    } else {
      VOXLOOM_ROLLED
      for (Index z = 0; z < size[2]; ++z) {
        VOXLOOM_ROLLED
        for (Index y = 0; y < size[1]; ++y) {
          const From* row = rowAt(y, z);
          VOXLOOM_ROLLED
          for (Index x = 0; x < size[0]; ++x) {
            result = joined(result, row[x * job.from.components]);
          }
        }
      }
    }
    return result;
  }

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Index components = Depth > 0 ? 1 : job.from.components;
    const Span down = spanOf(1, line[1]);
    const Span deep = spanOf(2, line[2]);
    const From* row =
        static_cast<const From*>(job.input.data) + job.from.startOf({line[0], down.first, deep.first, line[3]});
    fill(static_cast<T*>(job.output) + job.to.startOf(line), components, [&](Index i) {
      const Span across = spanOf(0, i);
      const Result result = over(row + across.first * components, {across.length, down.length, deep.length});
      const auto pixels = static_cast<Result>(across.length * down.length * deep.length);
      return static_cast<T>(
          Largest ? result
                  : result / (Depth > 0 || job.pooling == Pooling::Mean ? pixels : static_cast<Result>(job.divisor)));
    });
  }
};

/// PoolLine's `Depth`.
Index depthOfPairs(const Pool& job) {
  const auto allAre = [&](int axis, Index length) {
    const Windows& windows = job.windows[axis];
    const Index left = job.from.size[axis] - (job.to.size[axis] - 1) * windows.step;
    return windows.length == length && std::min(windows.lengthOfLast, left) == length;
  };
  const Index depth = job.windows[2].length;
  const bool pairs = job.from.components == 1 && job.windows[0].step == 2 && allAre(0, 2) && allAre(1, 2);
  return pairs && depth <= 2 && allAre(2, depth) && job.pooling != Pooling::ScaledSum ? depth : 0;
}

template <class From, bool Largest>
void pool(Backend& executor, const Pool& job) {
  const auto launch = [&](const auto& body) { fillLines(executor, job.to.size[0], job.to.rows(), body); };
  if (const Index depth = depthOfPairs(job); depth == 0) {
    launch(PoolLine<From, Largest, 0>{job});
  } else {
    depth == 1 ? launch(PoolLine<From, Largest, 1>{job}) : launch(PoolLine<From, Largest, 2>{job});
  }
}

/// A position between two pixels, as offsets in the input. `share` is the second's, and is negative outside the image.
template <class T>
struct Between {
  Index first;
  Index second;
  T share;

  [[nodiscard]] VOXLOOM_KERNEL T mix(T a, T b) const {
    // Exact where they are equal, also if they are infinite.
    return a == b ? a : lanes::fma(b, share, lanes::fma(-a, share, a));
  }
};

template <class T>
Between<T> between(Position position, Index length, Index stride) {
  const Index next = position.pixel + (position.share > 0 ? 1 : 0);
  if (position.pixel < 0 || next >= length) {
    return {0, 0, -1};
  }
  return {position.pixel * stride, next * stride, static_cast<T>(position.share)};
}

template <class From>
struct InterpolateLine {
  using T = ExactReal<From>;

  Regridding job;
  Vector3<const Between<T>*> axes;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const From* volume = static_cast<const From*>(job.input.data) + job.from.startOf({line[0], 0, 0, line[3]});
    const Between<T> down = axes[1][line[1]];
    const Between<T> deep = axes[2][line[2]];
    fill(static_cast<T*>(job.output) + job.to.startOf(line), job.to.components, [&](Index i) {
      const Between<T> across = axes[0][i];
      const auto inRow = [&](const From* row) { return across.mix(row[across.first], row[across.second]); };
      const auto inSlice = [&](const From* slice) {
        return down.mix(inRow(slice + down.first), inRow(slice + down.second));
      };
      const T front = inSlice(volume + deep.first);
      const T value = deep.first == deep.second ? front : deep.mix(front, inSlice(volume + deep.second));
      return across.share < 0 || down.share < 0 || deep.share < 0 ? 0 : value;
    });
  }
};

}  // namespace

void Pool::operator()(Backend& executor) const {
  visitCommon(input, [&]<class T>(const T*) {
    pooling == Pooling::Maximum ? pool<T, true>(executor, *this) : pool<T, false>(executor, *this);
  });
}

void Interpolate::operator()(Backend& executor) const {
  visitCommon(input, [&]<class From>(const From*) {
    std::vector<Between<ExactReal<From>>> table;
    Index stride = from.components;
    for (int axis = 0; axis < 3; ++axis) {
      for (const Position position : positions[axis]) {
        table.push_back(between<ExactReal<From>>(position, from.size[axis], stride));
      }
      stride *= from.size[axis];
    }
    const auto uploaded = executor.upload(table);
    const auto* first = uploaded.data();
    fillLines(
        executor, to.size[0], to.rows(),
        InterpolateLine<From>{{input, from, output, to}, {first, first + to.size[0], first + to.size[0] + to.size[1]}});
  });
}

}  // namespace voxloom::image
