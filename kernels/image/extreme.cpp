#include "kernels/image/extreme.h"

#include <limits>
#include <tuple>

#include "kernels/image/extreme_plan.h"
#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// A pass over sheets of rows. Columns count values, and so take in the components.
template <class T, bool Largest>
struct Search {
  using Limits = std::numeric_limits<T>;
  static constexpr T worst = Largest ? Limits::lowest() : Limits::max();
  static constexpr T nothing = Limits::has_quiet_NaN ? Limits::quiet_NaN() : worst;

  struct Source {
    const T* values;
    /// From an output's place among them.
    Index offset;
    int column;
    int row;
    int slice;
  };

  std::array<Source, ExtremePass::mostTaps> sources;
  int count;
  T* output;
  Index columns;
  Index rows;
  /// In a volume, and in all.
  Index slices;
  Index sheets;
  /// Of the farthest taps, in columns, rows and slices.
  Vector3<int> reach{};

  /// Unlike `outdo`, it passes over a NaN on either side.
  template <class V>
  VOXLOOM_KERNEL static V better(V a, V b) {
    if constexpr (std::is_integral_v<T>) {
      return Largest ? lanes::max(a, b) : lanes::min(a, b);
    } else if constexpr (onGpu) {
      return outdo<Largest>(a, b);
    } else {
      return lanes::select(a == a, outdo<Largest>(a, b), b);  // NOLINT(misc-redundant-expression): false for NaN
    }
  }

  VOXLOOM_KERNEL static bool isWithin(Index position, Index length) {
    return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(length);
  }
};

#ifdef __CUDACC__

/// A thread takes a run of rows in one column.
template <class T, bool Largest, int Down>
struct DownColumn : Search<T, Largest> {
  using Pass = Search<T, Largest>;
  static constexpr int run = 16;
  static constexpr int read = run + 2 * Down;
  /// In 32 bits, which spares packing and widening.
  using Held = std::conditional_t<std::is_integral_v<T>, int, T>;

  /// The taps after so many are taken as they are.
  int widened;

  /// Takes the taps from `firstTap` on into `Rows` rows from `top` on.
  template <int Rows>
  VOXLOOM_KERNEL void take(std::array<Held, read>& best, int firstTap, int endTap, Index sheet, Index top,
                           Index column) const {
    const Pass& pass = *this;
    const Index slice = sheet - quotient(sheet, pass.slices) * pass.slices;
    const Index origin = (sheet * pass.rows + top) * pass.columns + column;
    const auto takeRows = [&](const auto& source, const auto& isInside) {
      const T* from = source.values + (origin + source.offset);
      std::array<Held, Rows> values;  // all loads start before the first is used
      VOXLOOM_UNROLL
      for (int i = 0; i < Rows; ++i, from += pass.columns) {
        values[i] = isInside(i) ? __ldg(from) : Pass::nothing;
      }
      VOXLOOM_UNROLL
      for (int i = 0; i < Rows; ++i) {
        best[i] = Pass::better(best[i], values[i]);
      }
    };
    const auto isClear = [&](int axis, Index first, Index count, Index length) {
      return first >= pass.reach[axis] && first + count + pass.reach[axis] <= length;
    };
    const bool rowsAreClear = isClear(1, top, Rows, pass.rows);
    const bool restIsClear = isClear(0, column, 1, pass.columns) && isClear(2, slice, 1, pass.slices);
    VOXLOOM_ROLLED
    for (int tap = firstTap; tap < endTap; ++tap) {
      const auto& source = pass.sources[tap];
      if (restIsClear ||
          (Pass::isWithin(column + source.column, pass.columns) && Pass::isWithin(slice + source.slice, pass.slices))) {
        if (rowsAreClear) {
          takeRows(source, [](int) { return true; });
        } else {
          const auto first = static_cast<int>(lanes::min(lanes::max(-top - source.row, 0), Rows));
          const auto end = static_cast<int>(lanes::min(pass.rows - top - source.row, Rows));
          takeRows(source, [&](int i) { return i >= first && i < end; });
        }
      }
    }
  }

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Pass& pass = *this;
    const auto runs = divideUp<Index>(pass.rows, run);
    const Index sheet = quotient(task, runs);
    const Index top = (task - sheet * runs) * run;
    std::array<Held, read> best;
    VOXLOOM_UNROLL
    for (Held& each : best) {
      each = Pass::nothing;
    }
    take<read>(best, 0, widened, sheet, top - Down, column);
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i) {
      VOXLOOM_UNROLL
      for (int below = 1; below <= 2 * Down; ++below) {
        best[i] = Pass::better(best[i], best[i + below]);
      }
    }
    if (Down == 1 && widened < pass.count) {
      take<run>(best, widened, pass.count, sheet, top, column);
    }
    T* to = pass.output + ((sheet * pass.rows + top) * pass.columns + column);
    const auto left = static_cast<int>(lanes::min(pass.rows - top, run));
    VOXLOOM_UNROLL
    for (int i = 0; i < run; ++i, to += pass.columns) {
      if (i < left) {
        *to = static_cast<T>(best[i]);
      }
    }
  }
};

/// Three taps above one another become one that is to be widened. Returns how many those are; they come first.
template <class Pass>
int joinTapsDown(Pass& pass) {
  using Taps = std::vector<typename Pass::Source>;
  Taps given(pass.sources.begin(), pass.sources.begin() + pass.count);
  const auto lineOf = [](const Pass::Source& tap) { return std::make_tuple(tap.values, tap.slice, tap.column); };
  std::ranges::sort(given, {}, [&](const Pass::Source& tap) { return std::make_pair(lineOf(tap), tap.row); });
  Taps joined;
  Taps single;
  for (std::size_t i = 0; i < given.size();) {
    const bool isThree =
        i + 2 < given.size() && lineOf(given[i]) == lineOf(given[i + 2]) && given[i].row + 2 == given[i + 2].row;
    (isThree ? joined : single).push_back(given[isThree ? i + 1 : i]);
    i += isThree ? 3 : 1;
  }
  std::ranges::copy(single, std::ranges::copy(joined, pass.sources.begin()).out);
  pass.count = static_cast<int>(joined.size() + single.size());
  return static_cast<int>(joined.size());
}

template <class T, bool Largest>
void launch(Backend& executor, Search<T, Largest> pass, int down) {
  const auto run = [&]<class Body>(const Body& body) {
    forEachInRows<T>(executor, pass.sheets * divideUp<Index>(pass.rows, Body::run), pass.columns, body);
  };
  const int widened = down == 0 ? joinTapsDown(pass) : pass.count;
  down <= 1 ? run(DownColumn<T, Largest, 1>{pass, widened})
            : run(DownColumn<T, Largest, ExtremePass::mostDown>{pass, widened});
}

#else

/// A task takes a tile row by row, and keeps the latest few for `down`.
template <class T, bool Largest>
struct OverTile : Search<T, Largest> {
  using Pass = Search<T, Largest>;
  using V = lanes::Widest<T>;
  static constexpr Index widest = 4096 / sizeof(T);
  static constexpr Index tallest = 32;
  using Row = std::array<T, widest>;

  int down;

  [[nodiscard]] Index across() const { return divideUp(this->columns, widest); }
  [[nodiscard]] Index tilesInSheet() const { return across() * divideUp(this->rows, tallest); }

  /// `to` may be `a`. The last batch overlaps the one before, which changes nothing and spares a scalar tail.
  static void join(T* to, const T* a, const T* b, Index length) {
    const auto at = [&]<class Lanes>(Lanes, Index i) {
      lanes::store<Lanes>(to + i, Pass::better(lanes::load<Lanes>(a + i), lanes::load<Lanes>(b + i)));
    };
    if (length < lanes::width<V>) {
      for (Index i = 0; i < length; ++i) {
        at(T{}, i);
      }
      return;
    }
    for (Index i = 0; i < length - lanes::width<V>; i += lanes::width<V>) {
      at(V{}, i);
    }
    at(V{}, length - lanes::width<V>);
  }

  void search(T* best, Index sheet, Index row, Index left, Index width) const {
    const Pass& pass = *this;
    const Index origin = (sheet * pass.rows + row) * pass.columns + left;
    const Index slice = sheet % pass.slices;
    // Where every tap lies within the row, blocks of it stay in registers.
    constexpr Index together = 4;
    constexpr Index block = together * lanes::width<V>;
    Index innerFirst = std::max<Index>(pass.reach[0] - left, 0);
    Index innerEnd = std::min(pass.columns - left - pass.reach[0], width);
    if (innerEnd - innerFirst < block) {
      innerFirst = innerEnd = width;
    }
    std::fill(best, best + innerFirst, Pass::nothing);
    std::fill(best + innerEnd, best + width, Pass::nothing);
    std::array<const T*, ExtremePass::mostTaps> inner;  // NOLINT(*-member-init)
    int count = 0;
    for (const auto& source : std::span(pass.sources).first(pass.count)) {
      if (Pass::isWithin(row + source.row, pass.rows) && Pass::isWithin(slice + source.slice, pass.slices)) {
        const auto take = [&](Index first, Index end) {
          if (first < end) {
            join(best + first, best + first, source.values + (origin + source.offset + first), end - first);
          }
        };
        const Index first = std::max<Index>(-left - source.column, 0);
        const Index end = std::min(pass.columns - left - source.column, width);
        take(first, std::min(innerFirst, end));
        take(innerEnd, end);
        if (innerFirst < innerEnd) {
          inner[count++] = source.values + (origin + source.offset + innerFirst);
        }
      }
    }
    for (Index next = 0; next < innerEnd - innerFirst; next += block) {
      const Index start = std::min(next, innerEnd - innerFirst - block);
      std::array<V, together> found;
      found.fill(V(Pass::nothing));
      for (int tap = 0; tap < count; ++tap) {
        VOXLOOM_UNROLL_ALL
        for (Index i = 0; i < together; ++i) {
          found[i] = Pass::better(found[i], lanes::load<V>(inner[tap] + start + i * lanes::width<V>));
        }
      }
      VOXLOOM_UNROLL_ALL
      for (Index i = 0; i < together; ++i) {
        lanes::store<V>(best + innerFirst + start + i * lanes::width<V>, found[i]);
      }
    }
  }

  void operator()(Index task) const {
    const Index sheet = task / tilesInSheet();
    const Index top = task % tilesInSheet() / across() * tallest;
    const Index left = task % across() * widest;
    const Index width = std::min(widest, this->columns - left);
    std::array<Row, 2 * ExtremePass::mostDown + 1> latest;  // NOLINT(*-member-init)
    for (Index i = -2 * Index{down}; i < std::min(tallest, this->rows - top); ++i) {
      T* to = i < 0 ? nullptr : this->output + (sheet * this->rows + top + i) * this->columns + left;
      search(down == 0 ? to : latest[(i + 2 * Index{down}) % (2 * down + 1)].data(), sheet, top + i + down, left,
             width);
      for (int other = 1; other <= 2 * down && i >= 0; ++other) {
        join(to, other == 1 ? latest[0].data() : to, latest[other].data(), width);
      }
    }
  }
};

template <class T, bool Largest>
void launch(Backend& executor, const Search<T, Largest>& pass, int down) {
  const OverTile<T, Largest> body{pass, down};
  forEach(executor, pass.sheets * body.tilesInSheet(), body, 2);
}

#endif

template <class T, bool Largest>
void search(Backend& executor, const Extreme& job) {
  const ExtremePlan plan(job.radius, job.round);
  const auto* input = static_cast<const T*>(job.input.data);
  const Buffer<T> spare = executor.allocate<T>(plan.passes().size() > 1 ? job.layout.values() : 0);
  const auto [width, height, depth, volumes] = job.layout.size;
  const auto components = static_cast<int>(job.layout.components);
  const T* before = input;
  for (std::size_t left = plan.passes().size(); const ExtremePass& step : plan.passes()) {
    Search<T, Largest> pass{.output = left-- % 2 == 1 ? static_cast<T*>(job.output) : spare.data(),
                            .columns = components * width * (step.isTurned ? height : 1),
                            .rows = step.isTurned ? depth : height,
                            .slices = step.isTurned ? 1 : depth,
                            .sheets = volumes * (step.isTurned ? 1 : depth)};
    for (const auto& [ofInput, offset] : step.taps) {
      const auto [x, y, z] = offset;
      pass.sources.at(pass.count++) = {
          ofInput ? input : before, (z * pass.rows + y) * pass.columns + Index{x} * components, x * components, y, z};
      pass.reach = {std::max(pass.reach[0], std::abs(x) * components), std::max(pass.reach[1], std::abs(y)),
                    std::max(pass.reach[2], std::abs(z))};
    }
    launch(executor, pass, step.down);
    before = pass.output;
  }
}

}  // namespace

void Extreme::operator()(Backend& executor) const {
  const auto inType = [&]<class T>(const T*) { (largest ? search<T, true> : search<T, false>)(executor, *this); };
  input.type == PixelType::Int16 ? inType(static_cast<const std::int16_t*>(input.data)) : visitCommon(input, inType);
}

}  // namespace voxloom::image
