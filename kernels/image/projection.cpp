// A fold keeps a `State` of a few numbers in each lane. Two states join number by number: as sums if the fold `adds`,
// and otherwise by keeping the larger.

#include "kernels/image/projection.h"

#include <limits>

#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

template <class V>
VOXLOOM_KERNEL auto isNumber(V value) {
  return value == value;  // NOLINT(misc-redundant-expression): false for NaN
}

/// The largest of the values times `sign`, and 1 once there has been a number.
template <class T>
struct Extremes {
  using Scalar = ExactReal<T>;
  using Result = T;
  template <class V>
  using State = std::array<V, 2>;
  static constexpr bool adds = false;
  static constexpr Scalar initial = -std::numeric_limits<Scalar>::infinity();

  Scalar sign;

  template <class V>
  VOXLOOM_KERNEL void add(State<V>& state, V value, V /*first*/) const {
    state = {outdo<true>(state[0], value * sign), lanes::select(isNumber(value), V(1), state[1])};
  }

  [[nodiscard]] VOXLOOM_KERNEL Result finish(const State<Scalar>& state) const {
    return state[1] > 0 ? static_cast<T>(state[0] * sign) : std::numeric_limits<T>::quiet_NaN();
  }
};

/// The count, the sum and the sum of squares.
template <class T>
struct Moments {
  using Scalar = double;
  using Result = ExactReal<T>;
  template <class V>
  using State = std::array<V, 3>;
  static constexpr bool adds = true;
  static constexpr Scalar initial = 0;

  Projected statistic;

  /// A deviation is taken about the line's first value, so that a large mean does not drown it.
  template <class V>
  VOXLOOM_KERNEL void add(State<V>& state, V value, V first) const {
    const V centre = statistic == Projected::Deviation ? lanes::select(isNumber(first), first, V(0)) : V(0);
    const V offset = lanes::select(isNumber(value), value - centre, V(0));
    state = {state[0] + lanes::select(isNumber(value), V(1), V(0)), state[1] + offset,
             lanes::fma(offset, offset, state[2])};
  }

  [[nodiscard]] VOXLOOM_KERNEL Result finish(const State<Scalar>& state) const {
    const auto [count, sum, squares] = state;
    if (statistic != Projected::Deviation) {
      return static_cast<Result>(statistic == Projected::Sum ? sum : sum / count);
    }
    return static_cast<Result>(lanes::sqrt(lanes::max(squares - sum * sum / count, 0) / count));
  }
};

template <class Fold, class V>
VOXLOOM_KERNEL auto initialState() {
  typename Fold::template State<V> state;
  VOXLOOM_UNROLL_ALL
  for (V& number : state) {
    number = V(Fold::initial);
  }
  return state;
}

template <class Fold, class State>
VOXLOOM_KERNEL void join(State& total, const State& part) {
  VOXLOOM_UNROLL_ALL
  for (std::size_t i = 0; i < total.size(); ++i) {
    total[i] = Fold::adds ? total[i] + part[i] : lanes::max(total[i], part[i]);
  }
}

/// Values that a GPU's thread loads before it uses one.
constexpr int together = onGpu ? 16 : 1;

/// Calls `use(load(i))` for each i below `count`.
template <class Load, class Use>
VOXLOOM_KERNEL void inBatches(Index count, const Load& load, const Use& use) {
  Index i = 0;
  for (; i + together <= count; i += together) {
    std::array<decltype(load(0)), together> values;
    VOXLOOM_UNROLL
    for (int k = 0; k < together; ++k) {
      values[k] = load(i + k);
    }
    VOXLOOM_UNROLL
    for (int k = 0; k < together; ++k) {
      use(values[k]);
    }
  }
  for (; i < count; ++i) {
    use(load(i));
  }
}

/// For a stride of 1: a team takes each line.
template <class T, class Fold>
struct AlongLines {
  using Scalar = Fold::Scalar;

  Fold fold;
  const T* input;
  Fold::Result* output;
  Index length;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index line) const {
    using V = Team::Lanes;
    const T* values = input + line * length;
    const V first(static_cast<Scalar>(values[0]));
    const Index whole = length / Team::width;
    const auto load = [&](Index i) { return team.load(values + i * Team::width); };
    // The CPU would otherwise wait for each step's result before the next.
    constexpr int apart = onGpu ? 1 : 4;
    std::array<decltype(initialState<Fold, V>()), apart> states;
    VOXLOOM_UNROLL_ALL
    for (auto& each : states) {
      each = initialState<Fold, V>();
    }
    Index done = 0;
    for (; apart > 1 && done + apart <= whole; done += apart) {
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < apart; ++i) {
        fold.add(states[i], load(done + i), first);
      }
    }
    auto state = states[0];
    VOXLOOM_UNROLL_ALL
    for (int i = 1; i < apart; ++i) {
      join<Fold>(state, states[i]);
    }
    inBatches(whole - done, [&](Index i) { return load(done + i); }, [&](V value) { fold.add(state, value, first); });
    const auto rest = [&](int lane) {
      const Index i = whole * Team::width + lane;
      return std::array{i < length ? static_cast<Scalar>(values[i]) : std::numeric_limits<Scalar>::quiet_NaN()};
    };
    fold.add(state, team.fromEachLane(rest)[0], first);
    auto total = initialState<Fold, Scalar>();
    VOXLOOM_UNROLL_ALL
    for (std::size_t i = 0; i < total.size(); ++i) {
      total[i] = Fold::adds ? team.sum(state[i]) : team.largest(state[i]);
    }
    if (team.leads()) {
      output[line] = fold.finish(total);
    }
  }
};

/// For other strides: a task takes a piece of each of some neighbouring lines. Lines are cut only if they are too few
/// to fill the device.
template <class T, class Fold>
struct AcrossLines {
  using Scalar = Fold::Scalar;
  using State = Fold::template State<Scalar>;
  static constexpr Index span = onGpu ? 1 : 1024;

  Fold fold;
  Project job;
  Index piece;
  Index pieces;
  /// [piece][sheet][stride]
  State* partials;

  template <class V>
  VOXLOOM_KERNEL void foldColumns(Index sheet, Index number, Index column, Index batches) const {
    constexpr int width = lanes::width<V>;
    const T* first = static_cast<const T*>(job.input.data) + sheet * job.length * job.stride + column;
    const T* from = first + number * piece * job.stride;
    const Index rows = lanes::min(piece, job.length - number * piece);
    std::array<typename Fold::template State<V>, span / lanes::width<lanes::Widest<Scalar>>> states;
    for (Index batch = 0; batch < batches; ++batch) {
      states[batch] = initialState<Fold, V>();
    }
    // The CPU reads a few rows at a time from end to end, which its prefetcher can follow.
    const Index rowsAtOnce = onGpu ? rows : 8;
    for (Index row = 0; row < rows; row += rowsAtOnce) {
      for (Index batch = 0; batch < batches; ++batch) {
        const V start = lanes::load<V>(first + batch * width);
        auto state = states[batch];
        inBatches(
            lanes::min(rowsAtOnce, rows - row),
            [&](Index i) { return lanes::load<V>(from + (row + i) * job.stride + batch * width); },
            [&](V value) { fold.add(state, value, start); });
        states[batch] = state;
      }
    }
    for (Index batch = 0; batch < batches; ++batch) {
      store(states[batch], number, sheet * job.stride + column + batch * width);
    }
  }

  template <class V, std::size_t Count>
  VOXLOOM_KERNEL void store(const std::array<V, Count>& inLanes, Index number, Index line) const {
    std::array<std::array<Scalar, lanes::width<V>>, Count> numbers;
    VOXLOOM_UNROLL_ALL
    for (std::size_t i = 0; i < Count; ++i) {
      lanes::store<V>(numbers[i].data(), inLanes[i]);
    }
    for (int lane = 0; lane < lanes::width<V>; ++lane) {
      State state;
      VOXLOOM_UNROLL_ALL
      for (std::size_t i = 0; i < Count; ++i) {
        state[i] = numbers[i][lane];
      }
      if (pieces == 1) {
        static_cast<Fold::Result*>(job.output)[line + lane] = fold.finish(state);
      } else {
        partials[number * job.sheets * job.stride + line + lane] = state;
      }
    }
  }

  VOXLOOM_KERNEL void operator()(Index task) const {
    using V = lanes::Widest<Scalar>;
    const Index spans = divideUp(job.stride, Index{span});
    const Index rest = quotient(task, spans);
    const Index column = (task - rest * spans) * span;
    const Index sheet = quotient(rest, pieces);
    const Index columns = onGpu ? 1 : lanes::min(job.stride - column, span);
    const Index left = columns % lanes::width<V>;
    foldColumns<V>(sheet, rest - sheet * pieces, column, columns / lanes::width<V>);
    if (left > 0) {
      foldColumns<Scalar>(sheet, rest - sheet * pieces, column + columns - left, left);
    }
  }
};

template <class Fold>
struct JoinPieces {
  Fold fold;
  const Fold::template State<typename Fold::Scalar>* partials;
  Fold::Result* output;
  Index lines;
  Index pieces;

  VOXLOOM_KERNEL void operator()(Index line) const {
    auto total = initialState<Fold, typename Fold::Scalar>();
    inBatches(
        pieces, [&](Index number) { return partials[number * lines + line]; },
        [&](const auto& part) { join<Fold>(total, part); });
    output[line] = fold.finish(total);
  }
};

template <class T, class Fold>
void project(Backend& executor, const Project& job, const T* input, const Fold& fold) {
  auto* output = static_cast<Fold::Result*>(job.output);
  if (job.stride == 1) {
    forEachTeam<TeamShape<typename Fold::Scalar, 16, 32>>(executor, job.sheets, {},
                                                          AlongLines<T, Fold>{fold, input, output, job.length});
    return;
  }
  using Across = AcrossLines<T, Fold>;
  // More pieces keep a GPU full to the end, which repays their trip through memory only for small states.
  constexpr Index enoughOnGpu = Fold::adds ? 1 << 18 : 1 << 19;
  constexpr Index enoughTasks = onGpu ? enoughOnGpu : 64;
  constexpr Index shortestPiece = 128;
  const Index tasks = job.sheets * divideUp(job.stride, Across::span);
  const auto piece =
      roundUp<Index>(std::max(divideUp(job.length, divideUp(enoughTasks, tasks)), shortestPiece), together);
  const Index pieces = divideUp(job.length, piece);
  const Index lines = job.sheets * job.stride;
  const auto partials = executor.allocate<typename Across::State>(pieces > 1 ? pieces * lines : 0);
  forEach(executor, tasks * pieces, Across{fold, job, piece, pieces, partials.data()}, 1);
  if (pieces > 1) {
    forEach(executor, lines, JoinPieces<Fold>{fold, partials.data(), output, lines, pieces});
  }
}

}  // namespace

void Project::operator()(Backend& executor) const {
  input.visit([&]<class T>(const T* values) {
    if (statistic <= Projected::Minimum) {
      project(executor, *this, values, Extremes<T>{statistic == Projected::Maximum ? 1.F : -1.F});
    } else {
      project(executor, *this, values, Moments<T>{statistic});
    }
  });
}

}  // namespace voxloom::image
