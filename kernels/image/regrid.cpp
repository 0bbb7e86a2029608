// Each output folds some of the input's rows into one, and then some columns of that row.

#include "kernels/image/regrid.h"

#include <limits>

#include "kernels/core/count.h"
#include "kernels/core/pointwise.h"

namespace voxloom::image {
namespace {

using Line = std::array<Index, 4>;

/// `rule.rows(line)` gives `fold(V{}, offset)`, the lanes of the folded row from that value on.
/// `rule.columns(line)` gives `fold(i, valueAt)`, output i from the folded row's pixels.
template <class Rule>
struct Regrid {
  using T = Rule::Output;
  using Folded = Rule::Folded;

  Rule rule;

  /// A GPU's thread folds only the columns that it needs.
  template <class Fill>
  VOXLOOM_KERNEL void operator()(const Line& line, const Fill& fill) const {
    const Index components = rule.job.to.components;
    const auto fold = rule.rows(line);
    const auto columns = rule.columns(line);
    fill(static_cast<T*>(rule.job.output) + rule.job.to.startOf(line), components,
         [&](Index i) { return columns(i, [&](Index x) { return fold(Folded{}, x * components + line[0]); }); });
  }

  void launch(Backend& executor) const {
    const Layout& to = rule.job.to;
#ifdef __CUDACC__
    fillLines<Rule::together>(executor, to.size[0], to.rows(), *this);
#else
    // The CPU folds a whole row first, since that vectorises.
    using V = lanes::Widest<Folded>;
    const Index length = rule.job.from.size[0] * to.components;
    executor.parallelFor(to.size[1] * to.size[2] * to.size[3], itemsPerTask / length, [&](Index begin, Index end) {
      const Buffer<Folded> buffer = executor.allocate<Folded>(length);
      const Rule local = rule;
      Folded* __restrict const folded = buffer.data();
      for (Index row = begin; row < end; ++row) {
        const Line line{0, row % to.size[1], row / to.size[1] % to.size[2], row / to.size[1] / to.size[2]};
        const auto fold = local.rows(line);
        Index x = 0;
        for (; x + lanes::width<V> <= length; x += lanes::width<V>) {
          lanes::store<V>(folded + x, fold(V{}, x));
        }
        for (; x < length; ++x) {
          folded[x] = fold(Folded{}, x);
        }
        const auto columns = local.columns(line);
        T* __restrict const output = static_cast<T*>(local.job.output) + to.startOf(line);
        const auto foldColumns = [&, width = to.size[0]](auto components) {
          for (Index c = 0; c < components; ++c) {
            for (Index i = 0; i < width; ++i) {
              output[i * components + c] = columns(i, [&](Index pixel) { return folded[pixel * components + c]; });
            }
          }
        };
        to.components == 1 ? foldColumns(Exactly<1>{}) : foldColumns(to.components);
      }
    });
#endif
  }
};

struct Span {
  Index first;
  int length;
};

/// With a `Depth`, each window is 2 x 2 x Depth pixels, 2 apart along x. Those loops unroll.
template <class From, bool Largest, int Depth>
struct PoolWindows {
  using Output = ExactReal<From>;
  /// Any other window may be the whole image, so its sum is double.
  using Folded = std::conditional_t<Largest || (Depth > 0), Output, double>;
  static constexpr int together = Depth > 0 ? 8 : 1;

  Pool job;

  [[nodiscard]] VOXLOOM_KERNEL Span spanOf(int axis, Index index) const {
    const Windows& windows = job.windows[axis];
    const Index first = index * (Depth > 0 && axis == 0 ? 2 : windows.step);
    if constexpr (Depth > 0) {
      return {first, axis < 2 ? 2 : Depth};
    } else {
      return {first, static_cast<int>(lanes::min(index + 1 == job.to.size[axis] ? windows.lengthOfLast : windows.length,
                                                 job.from.size[axis] - first))};
    }
  }

  template <class V>
  VOXLOOM_KERNEL static V joined(V result, V value) {
    if constexpr (!Largest) {
      return result + value;
    } else if constexpr (std::is_integral_v<From>) {
      return lanes::max(result, value);
    } else if constexpr (onGpu) {
      return std::fmax(result, value);
    } else {
      // NOLINTNEXTLINE(misc-redundant-expression): false for NaN
      return lanes::select(result == result, lanes::max(result, value), value);
    }
  }

  template <class ValueAt>
  VOXLOOM_KERNEL static auto overAll(int count, const ValueAt& valueAt) {
    auto result = valueAt(0);
    for (int i = 1; i < count; ++i) {
      result = joined(result, valueAt(i));
    }
    return result;
  }

  /// A value taken twice leaves a maximum as it is, so a GPU starts three loads at once whatever the count.
  template <class ValueAt>
  VOXLOOM_KERNEL static auto overSide(int count, const ValueAt& valueAt) {
    if constexpr (onGpu && Largest && Depth == 0) {
      return overAll(divideUp(count, 3), [&](int three) {
        return overAll(3, [&](int i) { return valueAt(lanes::min(3 * three + i, count - 1)); });
      });
    } else {
      return overAll(count, valueAt);
    }
  }

  [[nodiscard]] VOXLOOM_KERNEL auto rows(const Line& line) const {
    const Span down = spanOf(1, line[1]);
    const Span deep = spanOf(2, line[2]);
    const From* corner =
        static_cast<const From*>(job.input.data) + job.from.startOf({0, down.first, deep.first, line[3]});
    const Index row = job.from.size[0] * job.from.components;
    return [=, slice = row * job.from.size[1]]<class V>(V, Index offset) {
      return overAll(Depth > 0 ? Depth : deep.length, [&](int z) {
        return overSide(Depth > 0 ? 2 : down.length,
                        [&](int y) { return lanes::load<V>(corner + (z * slice + y * row + offset)); });
      });
    };
  }

  [[nodiscard]] VOXLOOM_KERNEL auto columns(const Line& line) const {
    const Folded rowsInWindow =
        static_cast<Folded>(spanOf(1, line[1]).length) * static_cast<Folded>(spanOf(2, line[2]).length);
    return [this, rowsInWindow](Index i, const auto& valueAt) {
      const Span across = spanOf(0, i);
      const Folded result = overSide(across.length, [&](int x) { return valueAt(across.first + x); });
      const Folded pixels = Depth > 0 ? 4 * Depth : rowsInWindow * static_cast<Folded>(across.length);
      return static_cast<Output>(
          Largest ? result
                  : result / (Depth > 0 || job.pooling == Pooling::Mean ? pixels : static_cast<Folded>(job.divisor)));
    };
  }
};

/// PoolWindows' `Depth`.
Index depthOfPairs(const Pool& job) {
  const auto allAre = [&](int axis, Index length) {
    const Windows& windows = job.windows[axis];
    const Index left = job.from.size[axis] - (job.to.size[axis] - 1) * windows.step;
    return windows.length == length && std::min(windows.lengthOfLast, left) == length;
  };
  const Index depth = job.windows[2].length;
  const bool pairs = job.windows[0].step == 2 && allAre(0, 2) && allAre(1, 2);
  return pairs && depth <= 2 && allAre(2, depth) && job.pooling != Pooling::ScaledSum ? depth : 0;
}

template <class From, bool Largest>
void pool(Backend& executor, const Pool& job) {
  const auto launch = [&]<class Rule>(const Rule& rule) { Regrid<Rule>{rule}.launch(executor); };
  if (const Index depth = depthOfPairs(job); depth == 0) {
    launch(PoolWindows<From, Largest, 0>{job});
  } else {
    depth == 1 ? launch(PoolWindows<From, Largest, 1>{job}) : launch(PoolWindows<From, Largest, 2>{job});
  }
}

/// A position from a pixel towards the next, whose share is negative outside the image.
template <class T>
struct alignas(2 * sizeof(T)) Between {
  int pixel;
  T share;

  [[nodiscard]] VOXLOOM_KERNEL int step() const { return share > 0 ? 1 : 0; }

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V mix(V a, V b) const {
    // Exact where they are equal, also if they are infinite.
    return lanes::select(a == b, a, lanes::fma(b, V(share), lanes::fma(-a, V(share), a)));
  }
};

/// For each of the output's indices along x, then y, then z.
template <class T>
struct FindPositions {
  Between<T>* table;
  Vector3<Index> from;
  Vector3<Index> to;
  bool shifts;
  Vector3<double> shift;

  [[nodiscard]] VOXLOOM_KERNEL Between<T> along(int axis, Index index) const {
    const auto length = static_cast<double>(from[axis]);
    const double centre = (static_cast<double>(index) + 0.5) * length / static_cast<double>(to[axis]);
    // A shift's share is the same wherever a tile begins.
    const double offset = shifts ? -shift[axis] : lanes::min(lanes::max(centre - 0.5, 0.0), length - 1);
    const Index pixel = (shifts ? index : 0) + static_cast<Index>(std::floor(offset));
    const double share = offset - std::floor(offset);
    return pixel < 0 || pixel + (share > 0 ? 1 : 0) >= from[axis]
               ? Between<T>{0, -1}
               : Between<T>{static_cast<int>(pixel), static_cast<T>(share)};
  }

  VOXLOOM_KERNEL void operator()(Index i) const {
    if (const Index afterX = i - to[0]; afterX < 0) {
      table[i] = along(0, i);
    } else {
      table[i] = afterX < to[1] ? along(1, afterX) : along(2, afterX - to[1]);
    }
  }
};

/// Without `Deep`, every position lies in a slice.
template <class From, bool Deep>
struct Blend {
  using Output = ExactReal<From>;
  using Folded = Output;
  static constexpr int together = Deep ? 4 : 8;

  Regridding job;
  Vector3<const Between<Output>*> axes;

  [[nodiscard]] VOXLOOM_KERNEL auto rows(const Line& line) const {
    const Between<Output> down = axes[1][line[1]];
    const Between<Output> deep = axes[2][line[2]];
    const From* corner =
        static_cast<const From*>(job.input.data) + job.from.startOf({0, down.pixel, deep.pixel, line[3]});
    const Index row = job.from.size[0] * job.from.components;
    return [=, below = down.step() * row, behind = deep.step() * row * job.from.size[1]]<class V>(V, Index offset) {
      const auto inSlice = [&](const From* at) { return down.mix(lanes::load<V>(at), lanes::load<V>(at + below)); };
      const V front = inSlice(corner + offset);
      return Deep ? deep.mix(front, inSlice(corner + offset + behind)) : front;
    };
  }

  [[nodiscard]] VOXLOOM_KERNEL auto columns(const Line& line) const {
    const bool isOutside = axes[1][line[1]].share < 0 || axes[2][line[2]].share < 0;
    return [table = axes[0], isOutside](Index i, const auto& valueAt) {
      const Between<Output> across = table[i];
      const Output value = across.mix(valueAt(across.pixel), valueAt(across.pixel + across.step()));
      return across.share < 0 || isOutside ? 0 : value;
    };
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
    using T = ExactReal<From>;
    const auto [width, height, depth, volumes] = to.size;
    const Buffer<Between<T>> table = executor.allocate<Between<T>>(width + height + depth);
    const Vector3<double> by = shift.value_or(Vector3<double>{});
    forEach(
        executor, std::ssize(table),
        FindPositions<T>{
            table.data(), {from.size[0], from.size[1], from.size[2]}, {width, height, depth}, shift.has_value(), by});
    const Vector3<const Between<T>*> axes{table.data(), table.data() + width, table.data() + width + height};
    const Regridding job{input, from, output, to};
    if (from.size[2] > 1 && (depth != from.size[2] || by[2] != std::floor(by[2]))) {
      Regrid<Blend<From, true>>{{job, axes}}.launch(executor);
    } else {
      Regrid<Blend<From, false>>{{job, axes}}.launch(executor);
    }
  });
}

}  // namespace voxloom::image
