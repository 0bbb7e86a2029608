// Squared distances are found along x from the mask's bits. Along y and then z, each position p takes the least of
// (p - j)^2 + height(j), where the heights are the squares so far in pixels of that axis. The best j, p's owner, never
// goes back as p goes on. So the owners of a few marks bound the search between them, level by level, with no stack
// and with neighbouring lines in step.
//
// A pixel has a distance on one side only. A signed transform therefore keeps both in one image, the inside negated.

#include "kernels/image/distance.h"

#include <limits>

#include "kernels/image/bit_rows.h"
#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// Farther than any pixel.
constexpr int nowhere = 1 << 29;

/// An edge lies at each pixel that differs from its left neighbour.
struct alignas(16) Edges {
  Word here;
  Word edges;
  /// The nearest in other words of the row, counted from this word's first bit.
  int before;
  int after;
};

/// A task takes one piece of a row, and first looks outwards from it.
struct FindEdges {
  static constexpr Index pieces = onGpu ? 32 : 1;

  BitRows mask;
  Edges* found;

  VOXLOOM_KERNEL void operator()(Index task) const {
    const Index row = task / pieces * mask.wordsPerRow;
    const auto words = static_cast<int>(mask.wordsPerRow);
    const int first = static_cast<int>(task % pieces * words / pieces);
    const int end = static_cast<int>((task % pieces + 1) * words / pieces);
    if (first == end) {
      return;
    }
    const auto edgesOf = [&](int word) {
      const Bits bits = mask.words[row + word];
      const Word inRow = bitsUpTo(word == words - 1 ? static_cast<int>((mask.width - 1) % wordBits) : wordBits - 1);
      return (bits.here ^ bits.left) & inRow & ~Word{word == 0};
    };
    int word = first;
    while (word > 0 && (word == first || edgesOf(word) == 0)) {
      --word;
    }
    for (int nearest = -nowhere; word < end; ++word) {
      const Word edges = edgesOf(word);
      if (word >= first) {
        found[row + word] = {.here = mask.words[row + word].here, .edges = edges, .before = nearest};
      }
      nearest = (edges != 0 ? highestBit(edges) : nearest) - wordBits;
    }
    word = end - 1;
    while (word < words - 1 && (word < end || edgesOf(word) == 0)) {
      ++word;
    }
    for (int nearest = nowhere; word >= first; --word) {
      const Word edges = edgesOf(word);
      if (word < end) {
        found[row + word].after = nearest;
      }
      nearest = (edges != 0 ? lowestBit(edges) : nearest) + wordBits;
    }
  }
};

struct SquareAlongRow {
  const Edges* words;
  /// For the background and for the mask; 0 where no distance is wanted.
  float outsideFactor;
  float insideFactor;

  VOXLOOM_KERNEL auto operator()(Index word, int within) const {
    const Edges own = words[word];
    const Word before = own.edges & bitsUpTo(within);
    const Word after = own.edges ^ before;
    const int left = (before != 0 ? highestBit(before) : own.before) - 1;
    const int right = after != 0 ? lowestBit(after) : own.after;
    const float wanted = (own.here >> within & 1) != 0 ? insideFactor : outsideFactor;
    const bool noEdge = left < -nowhere && right >= nowhere;
    const float factor = noEdge && wanted != 0 ? wanted * std::numeric_limits<float>::infinity() : wanted;
    return [=](int bit) {
      const auto distance = static_cast<float>(lanes::min(bit - left, right - bit));
      return distance * distance * factor;
    };
  }
};

/// Positions from one mark to the next.
constexpr int band = 8;
/// How much denser each level's marks are.
constexpr int branching = 4;

/// Lines along y or z, laid out as [sheet][position][stride].
struct Lines {
  const float* squares;
  /// [sheet][mark][stride]. The last mark is at the last position.
  float* owners;
  Index stride;
  int length;
  int lastMark;
  /// -1 for the side that is kept negated.
  float sign;

  [[nodiscard]] VOXLOOM_KERNEL Index offsetOf(Index sheet, int position, Index column) const {
    return (sheet * length + position) * stride + column;
  }

  [[nodiscard]] VOXLOOM_KERNEL float* owner(Index sheet, int mark, Index column) const {
    return owners + (sheet * (lastMark + 1) + mark) * stride + column;
  }

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V heightAt(Index offset) const {
    return outdo<true>(lanes::load<V>(squares + offset) * sign, V(0));
  }

  /// The owners of two marks, the lesser first even where rounding has swapped them.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 2> between(Index sheet, int mark, int nextMark, Index column) const {
    const V a = lanes::load<V>(owner(sheet, mark, column));
    const V b = lanes::load<V>(owner(sheet, nextMark, column));
    return {outdo<false>(a, b), outdo<true>(a, b)};
  }

  /// Calls `visit(j, height(j))` for all positions that some lane asks for.
  template <class V, class Visit>
  VOXLOOM_KERNEL void search(Index sheet, Index column, V first, V last, const Visit& visit) const {
    int from = 0;
    int to = 0;
    if constexpr (lanes::Single<V>) {
      from = static_cast<int>(first);
      to = static_cast<int>(last);
    } else {
      from = static_cast<int>(reduce_min(first));
      to = static_cast<int>(reduce_max(last));
    }
    V position(static_cast<float>(from));
    Index offset = offsetOf(sheet, from, column);
    for (int j = from; j <= to; ++j, offset += stride, position += 1) {
      prefetch(squares, offset + 32);  // for the lines that come next
      visit(position, heightAt<V>(offset));
    }
  }
};

/// For every `step`th mark that the level above has left.
struct FindOwners {
  Lines lines;
  int step;
  bool top;

  [[nodiscard]] VOXLOOM_ANYWHERE int tasksPerSheet() const { return divideUp(lines.lastMark, step) + 1; }

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Index sheet = quotient(task, tasksPerSheet());
    const auto number = static_cast<int>(task - sheet * tasksPerSheet());
    const int mark = lanes::min(number * step, lines.lastMark);
    std::array<V, 2> range{V(0), V(static_cast<float>(lines.length - 1))};
    if (!top) {
      if (number % branching == 0 || mark == lines.lastMark) {
        return;
      }
      const int known = number / branching * branching * step;
      range = lines.between<V>(sheet, known, lanes::min(known + branching * step, lines.lastMark), column);
    }
    const int index = lanes::min(mark * band, lines.length - 1);
    const auto position = static_cast<float>(index);
    V least = lines.heightAt<V>(lines.offsetOf(sheet, index, column));
    V owner(position);
    const V reach = lanes::sqrt(least);  // nothing farther can beat the position's own height
    lines.search(sheet, column, outdo<true>(range[0], position - reach), outdo<false>(range[1], position + reach),
                 [&](V j, V height) {
                   const V square = lanes::fma(position - j, position - j, height);
                   owner = lanes::select(square < least, j, owner);
                   least = outdo<false>(least, square);
                 });
    lanes::store<V>(lines.owner(sheet, mark, column), owner);
  }
};

struct FillBands {
  Lines lines;
  float* output;
  bool takesRoot;
  float factor;

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index column) const {
    const Index sheet = quotient(task, lines.lastMark);
    const auto mark = static_cast<int>(task - sheet * lines.lastMark);
    const auto start = static_cast<float>(mark * band);
    std::array<V, band> least;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < band; ++i) {
      least[i] = V(std::numeric_limits<float>::infinity());
    }
    const auto [first, last] = lines.between<V>(sheet, mark, mark + 1, column);
    lines.search(sheet, column, first, last, [&](V j, V height) {
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < band; ++i) {
        const V apart = start - j + static_cast<float>(i);
        least[i] = outdo<false>(least[i], lanes::fma(apart, apart, height));
      }
    });
    float* to = output + lines.offsetOf(sheet, mark * band, column);
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < band; ++i, to += lines.stride) {
      if (mark * band + i < lines.length) {
        const V value = (takesRoot ? lanes::sqrt(least[i]) : least[i]) * factor;
        lanes::store<V>(to, lines.sign < 0 ? lanes::load<V>(to) - value : value);
      }
    }
  }
};

/// Turns squares in pixels of one axis into those of the next.
float toNextAxis(const DistanceTransform& job, int axis) {
  return static_cast<float>(std::pow(job.spacing.at(axis) / job.spacing.at(axis + 1), 2));
}

void measureAlongRows(Backend& executor, const DistanceTransform& job, float* output) {
  const auto [packed, memory] = pack(executor, job.mask, job.size);
  const Buffer<Edges> edges = executor.allocate<Edges>(packed.count());
  forEach(executor, packed.rows * FindEdges::pieces, FindEdges{packed, edges.data()},
          divideUp(wordsPerTask, packed.wordsPerRow));
  const float factor = toNextAxis(job, 0);
  const float inside = job.side == Side::Signed ? -factor : factor;
  unpack(executor, packed, output,
         SquareAlongRow{edges.data(), job.side == Side::Inside ? 0 : factor, job.side == Side::Outside ? 0 : inside});
}

void measureAcrossRows(Backend& executor, const DistanceTransform& job, int axis, const float* squares, float* output) {
  const bool last = output == job.output;
  const auto length = static_cast<int>(job.size.at(axis));
  const int bands = divideUp(length, band);
  const Index sheets = axis == 1 ? job.size[2] : 1;
  const Index stride = axis == 1 ? job.size[0] : job.size[0] * job.size[1];
  const Buffer<float> owners = executor.allocate<float>(sheets * (bands + 1) * stride);
  int widestStep = 1;
  while (widestStep * branching < bands) {
    widestStep *= branching;
  }
  for (int side = 0; side < (job.side == Side::Signed ? 2 : 1); ++side) {
    const Lines lines{squares, owners.data(), stride, length, bands, side == 0 ? 1.F : -1.F};
    for (int step = widestStep; step > 0; step /= branching) {
      const FindOwners level{lines, step, step == widestStep};
      forEachInRows<float>(executor, sheets * level.tasksPerSheet(), stride, level);
    }
    const float factor = last ? static_cast<float>(job.spacing.at(axis)) : toNextAxis(job, axis);
    forEachInRows<float>(executor, sheets * bands, stride, FillBands{lines, output, last, factor});
  }
}

}  // namespace

void DistanceTransform::operator()(Backend& executor) const {
  const Buffer<float> spare = executor.allocate<float>(size[0] * size[1] * size[2]);
  if (size[2] > 1) {
    measureAlongRows(executor, *this, output);
    measureAcrossRows(executor, *this, 1, output, spare.data());
  } else {
    measureAlongRows(executor, *this, spare.data());
  }
  measureAcrossRows(executor, *this, size[2] > 1 ? 2 : 1, spare.data(), output);
}

}  // namespace voxloom::image
