#include <limits>

#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

template <class V>
VOXLOOM_KERNEL V withoutNan(V value) {
  return outdo<false>(V(std::numeric_limits<lanes::Scalar<V>>::infinity()), value);
}

template <std::size_t First, std::size_t Count, std::size_t Step, class V, std::size_t N>
VOXLOOM_KERNEL std::array<V, Count> every(const std::array<V, N>& values) {
  std::array<V, Count> some{};
  if constexpr (Count > 0) {
    VOXLOOM_UNROLL_ALL
    for (std::size_t i = 0; i < Count; ++i) {
      some[i] = values[First + i * Step];
    }
  }
  return some;
}

/// Batcher's odd-even merge. The compiler drops the comparisons whose results nothing reads.
template <class V, std::size_t M, std::size_t N>
VOXLOOM_KERNEL std::array<V, M + N> merged(const std::array<V, M>& a, const std::array<V, N>& b) {
  if constexpr (M == 0) {
    return b;
  } else if constexpr (N == 0) {
    return a;
  } else if constexpr (M + N == 2) {
    return {outdo<false>(a[0], b[0]), outdo<true>(a[0], b[0])};
  } else {
    const auto even = merged(every<0, (M + 1) / 2, 2>(a), every<0, (N + 1) / 2, 2>(b));
    const auto odd = merged(every<1, M / 2, 2>(a), every<1, N / 2, 2>(b));
    constexpr std::size_t pairs = (M + N - 1) / 2;
    std::array<V, M + N> all;
    all[0] = even[0];
    VOXLOOM_UNROLL_ALL
    for (std::size_t i = 0; i < pairs; ++i) {
      all[2 * i + 1] = outdo<false>(odd[i], even[i + 1]);
      all[2 * i + 2] = outdo<true>(odd[i], even[i + 1]);
    }
    if constexpr ((M + N) % 2 == 0) {
      all[M + N - 1] = M % 2 == 0 ? odd[M / 2 + N / 2 - 1] : even[(M + 1) / 2 + (N + 1) / 2 - 1];
    }
    return all;
  }
}

template <class V, std::size_t N>
VOXLOOM_KERNEL std::array<V, N> sorted(const std::array<V, N>& values) {
  if constexpr (N == 1) {
    return values;
  } else {
    return merged(sorted(every<0, N / 2, 1>(values)), sorted(every<N / 2, N - N / 2, 1>(values)));
  }
}

/// The median of two sorted lists together: the least, over the ways to take the lower half from both, of its greatest.
template <class V, std::size_t M, std::size_t N>
VOXLOOM_KERNEL V middleOf(const std::array<V, M>& longer, const std::array<V, N>& shorter) {
  constexpr std::size_t middle = (M + N) / 2;
  V least = longer[middle];
  VOXLOOM_UNROLL_ALL
  for (std::size_t taken = 1; taken <= N; ++taken) {
    least = outdo<false>(least, outdo<true>(longer[middle - taken], shorter[taken - 1]));
  }
  return least;
}

template <class Step, class... Lists>
[[gnu::noinline]] auto outOfLine(Step step, const Lists&... lists) {
  return step(lists...);
}

/// Inlined at each use, long networks would take the CPU's compiler minutes, and not fit its registers anyway.
template <bool IsLong, class Step, class... Lists>
VOXLOOM_KERNEL auto perform(Step step, const Lists&... lists) {
  if constexpr (IsLong && !onGpu) {
    return outOfLine(step, lists...);
  } else {
    return step(lists...);
  }
}

struct Sort {
  template <class List>
  VOXLOOM_KERNEL List operator()(const List& list) const {
    return sorted(list);
  }
};

struct Merge {
  template <class A, class B>
  VOXLOOM_KERNEL auto operator()(const A& a, const B& b) const {
    return merged(a, b);
  }
};

/// A window is a pile of layers across the run. Each layer is sorted once, and two neighbouring windows share the
/// merging of all but their outer layers.
template <int Radius, int Axis, int Length>
struct ByNetwork {
  static constexpr int axis = Axis;
  static constexpr int run = Length;
  static constexpr int side = 2 * Radius + 1;
  static constexpr int perLayer = Axis == 1 ? side : side * side;
  static constexpr bool isLong = perLayer * side > 27;

  template <int Count, class Layer>
  VOXLOOM_KERNEL static auto pile(const Layer* layers) {
    if constexpr (Count == 1) {
      return *layers;
    } else {
      return perform<isLong>(Merge{}, pile<Count / 2>(layers), pile<Count - Count / 2>(layers + Count / 2));
    }
  }

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    using V = Around::Lanes;
    std::array<std::array<V, perLayer>, run + side - 1> layers;
    std::array<V, run> medians;
    VOXLOOM_UNROLL_ALL
    for (int last = 0; last < run + side - 1; ++last) {
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < perLayer; ++i) {
        layers[last][i] = withoutNan(Axis == 1 ? around(i - Radius, last - Radius, 0)
                                               : around(i % side - Radius, i / side - Radius, last - Radius));
      }
      layers[last] = perform<isLong>(Sort{}, layers[last]);
      if (const int first = last - side; first >= 0 && first % 2 == 0) {
        const auto shared = pile<side - 1>(&layers[first + 1]);
        medians[first] = middleOf(shared, layers[first]);
        medians[first + 1] = middleOf(shared, layers[last]);
      }
    }
    return medians;
  }
};

/// For any window: halves the range of values that holds the median, closing in on values that occur.
template <class T>
struct ByBisection {
  static constexpr int axis = 1;
  static constexpr int run = 1;
  static constexpr T infinity = std::numeric_limits<T>::infinity();

  Vector3<int> radius;

  template <class Around, class Visit>
  VOXLOOM_KERNEL void visitAll(const Around& around, const Visit& visit) const {
    for (int z = -radius[2]; z <= radius[2]; ++z) {
      for (int y = -radius[1]; y <= radius[1]; ++y) {
        for (int x = -radius[0]; x <= radius[0]; ++x) {
          visit(withoutNan(around(x, y, z)));
        }
      }
    }
  }

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    using V = Around::Lanes;
    const int middle = (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1) / 2;
    V low(infinity);
    V high(-infinity);
    visitAll(around, [&](V value) {
      low = outdo<false>(low, value);
      high = outdo<true>(high, value);
    });
    while (lanes::inAnyLane(low < high)) {
      constexpr T largest = std::numeric_limits<T>::max();
      const V mean = outdo<true>(low, V(-largest)) * T(0.5) + outdo<false>(high, V(largest)) * T(0.5);
      const V pivot = lanes::select(mean >= low && mean < high, mean, low);
      V count(0);
      V below = low;
      V above = high;
      visitAll(around, [&](V value) {
        const auto isBelow = value <= pivot;
        count += lanes::select(isBelow, V(1), T(0));
        below = lanes::select(isBelow, outdo<true>(below, value), below);
        above = lanes::select(isBelow, above, outdo<false>(above, value));
      });
      high = lanes::select(count > static_cast<T>(middle), below, high);
      low = lanes::select(count > static_cast<T>(middle), low, above);
    }
    return std::array{low};
  }
};

template <int Radius, int Axis, int Length, class T>
bool tryNetwork(Backend& executor, const Median<T>& job) {
  const bool fits = job.radius == squareOrCube<Radius, Axis>();
  if (fits) {
    pickInRuns(executor, job, ByNetwork<Radius, Axis, Length>{});
  }
  return fits;
}

}  // namespace

template <class T>
void Median<T>::operator()(Backend& executor) const {
  constexpr bool isFloat = std::is_same_v<T, float>;
  if (tryNetwork<1, 1, isFloat ? 8 : 4>(executor, *this) || tryNetwork<2, 1, isFloat ? 4 : 2>(executor, *this) ||
      tryNetwork<1, 2, isFloat ? 6 : 2>(executor, *this)) {
    return;
  }
  if constexpr (isFloat) {
    if (tryNetwork<3, 1, 2>(executor, *this) || tryNetwork<4, 1, 2>(executor, *this) ||
        tryNetwork<5, 1, 2>(executor, *this) || tryNetwork<2, 2, 2>(executor, *this)) {
      return;
    }
  }
  pickInRuns(executor, *this, ByBisection<T>{this->radius});
}

template void Median<float>::operator()(Backend&) const;
template void Median<double>::operator()(Backend&) const;

}  // namespace voxloom::image
