#include "kernels/contours/cumulated.h"

#include "kernels/core/atomics.h"
#include "kernels/core/pointwise.h"

namespace voxloom::contours {
namespace {

template <class Body>
struct Alone {
  Body body;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& /*alone*/, Index row) const {
    body(static_cast<int>(row));
  }
};

/// Rows are few for a GPU, so its blocks must be small to reach all its multiprocessors.
template <class Body>
void forEachRow(Backend& executor, int rows, const Body& body) {
  if constexpr (onGpu) {
    forEachTeam<TeamShape<float, 1>>(executor, roundUp(rows, 32), {}, Alone<Body>{body});
  } else {
    forEach(executor, rows, [&](Index row) { body(static_cast<int>(row)); }, 16);
  }
}

#ifdef __CUDACC__

/// A thread for each row would leave most of a GPU idle. So pieces of rows are summed first, and each then goes on from
/// those before it.
struct CumulatePieces {
  static constexpr int blocks = 32;

  Cumulated table;
  /// [piece][y]
  Cumulated::Record* totals;
  int channel;
  bool hasTotals;

  template <class V>
  VOXLOOM_KERNEL void at(Index piece, Index row) const {
    const auto y = static_cast<int>(row);
    Cumulated::Record total{};
    for (Index before = 0; hasTotals && before < piece; ++before) {
      total += totals[before * table.size.y + y];
    }
    const int first = static_cast<int>(piece) * blocks;
    const int whole = table.size.x / Cumulated::blockWidth;
    table.withAdder(channel, [&](const auto& add) {
      for (int block = first; block < lanes::min(first + blocks, whole + 1); ++block) {
        if (hasTotals) {
          table.record(channel, y, block) = total;
        }
        if (block < whole) {
          add(total, y, block * Cumulated::blockWidth, Cumulated::blockWidth);
        }
      }
    });
    if (!hasTotals) {
      totals[piece * table.size.y + y] = total;
    }
  }
};

#endif

/// How many threads share an edge's rows.
int sharersOf(const std::vector<Edge>& edges) {
  const auto rows = std::transform_reduce(edges.begin(), edges.end(), Index{0}, std::plus(), std::mem_fn(&Edge::down));
  return onGpu ? static_cast<int>(std::min<Index>(rows / (2 * std::ssize(edges) + 1) + 1, 256)) : 1;
}

struct SumEdge {
  Cumulated table;
  const Edge* edges;
  int sharers;
  Sums* sums;

  VOXLOOM_KERNEL void operator()(Index item) const {
    table.sumAlong(edges[item / sharers], static_cast<int>(item % sharers), sharers,
                   [&](int index, std::uint64_t amount) {
                     std::uint64_t& total = sums[item / sharers].values[index];
                     onGpu ? atomics::add(total, amount) : total += amount;
                   });
  }
};

struct FlipBits {
  const Edge* edges;
  int sharers;
  std::uint32_t* bits;
  Index wordsPerRow;

  VOXLOOM_KERNEL void operator()(Index item) const {
    forEachCrossing(edges[item / sharers], static_cast<int>(item % sharers), sharers, [&](int y, int x) {
      atomics::Shared<std::uint32_t>(bits[y * wordsPerRow + x / 32]).fetch_xor(1U << (x % 32), atomics::relaxed);
    });
  }
};

struct FillBits {
  std::uint32_t* bits;
  Index wordsPerRow;
  int rows;

  VOXLOOM_KERNEL void operator()(int y) const {
    std::uint32_t before = 0;
    for (Index word = y * wordsPerRow; word < (y + 1) * wordsPerRow && y < rows; ++word) {
      std::uint32_t own = bits[word];
      for (int shift = 1; shift < 32; shift *= 2) {
        own ^= own << shift;
      }
      bits[word] = own ^= before;
      before = 0 - (own >> 31);
    }
  }
};

struct SpreadBits {
  const std::uint32_t* bits;
  Index wordsPerRow;
  std::uint8_t* mask;
  int width;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const std::uint32_t* row = bits + line[1] * wordsPerRow;
#ifdef __CUDACC__
    fill(mask + line[1] * width, 1,
         [&](Index x) { return static_cast<std::uint8_t>(0 - (row[x >> 5] >> (x & 31) & 1)); });
#else
    std::ignore = fill;
    for (int x = 0; x < width; x += 32) {
      std::uint8_t* bytes = mask + line[1] * width + x;
      const std::uint32_t word = row[x / 32];
      const int count = std::min(width - x, 32);
      std::fill_n(bytes, count, static_cast<std::uint8_t>(word));
      for (int i = 0; i < count && word + 1 > 1; ++i) {
        bytes[i] = static_cast<std::uint8_t>(0 - (word >> i & 1));
      }
    }
#endif
  }
};

struct AddSteps {
  const Edge* edges;
  const std::uint32_t* steps;
  std::uint32_t* labels;
  int width;

  VOXLOOM_KERNEL void operator()(Index edge) const {
    forEachCrossing(edges[edge], 0, 1, [&](int y, int x) {
      if (x < width) {
        atomics::add(labels[Index{y} * width + x], steps[edge]);
      }
    });
  }
};

struct SumSteps {
  std::uint32_t* labels;
  Point size;

  VOXLOOM_KERNEL void operator()(int y) const {
    std::uint32_t label = 0;
    for (Index i = Index{y} * size.x; i < (Index{y} + 1) * size.x && y < size.y; ++i) {
      labels[i] = label += labels[i];
    }
  }
};

}  // namespace

void Cumulate::operator()(Backend& executor) const {
#ifdef __CUDACC__
  const Index pieces = table.size.x / Cumulated::blockWidth / CumulatePieces::blocks + 1;
  const Buffer<Cumulated::Record> totals = executor.allocate<Cumulated::Record>(pieces * table.size.y);
  for (int channel = 0; channel < table.levels.channels; ++channel) {
    forEachInRows<float>(executor, pieces - 1, table.size.y, CumulatePieces{table, totals.data(), channel, false});
    forEachInRows<float>(executor, pieces, table.size.y, CumulatePieces{table, totals.data(), channel, true});
  }
#else
  forEachRow(executor, table.size.y, [this](int y) { table.cumulateRow(y); });
#endif
}

std::vector<Sums> SumEdges::operator()(Backend& executor) const {
  const Buffer<Edge> there = executor.upload(*edges);
  const Buffer<Sums> sums = executor.allocate<Sums>(std::ssize(*edges));
  executor.zeroBytes(sums.data(), sums.size() * sizeof(Sums));
  const int sharers = sharersOf(*edges);
  forEach(executor, std::ssize(*edges) * sharers, SumEdge{table, there.data(), sharers, sums.data()}, 256);
  return executor.download(sums);
}

void PaintRings::operator()(Backend& executor) const {
  const Index wordsPerRow = size.x / 32 + 1;
  const Buffer<Edge> there = executor.upload(*edges);
  const Buffer<std::uint32_t> bits = executor.allocate<std::uint32_t>(wordsPerRow * size.y);
  executor.zeroBytes(bits.data(), bits.size() * sizeof(std::uint32_t));
  const int sharers = sharersOf(*edges);
  forEach(executor, std::ssize(*edges) * sharers, FlipBits{there.data(), sharers, bits.data(), wordsPerRow});
  forEachRow(executor, size.y, FillBits{bits.data(), wordsPerRow, size.y});
  fillLines(executor, size.x, {1, size.y, 1, 1}, SpreadBits{bits.data(), wordsPerRow, mask, size.x});
}

void PaintLabels::operator()(Backend& executor) const {
  const Buffer<Edge> there = executor.upload(*edges);
  const Buffer<std::uint32_t> amounts = executor.upload(*steps);
  executor.zeroBytes(labels, sizeof(std::uint32_t) * size.x * size.y);
  forEach(executor, std::ssize(*edges), AddSteps{there.data(), amounts.data(), labels, size.x});
  forEachRow(executor, size.y, SumSteps{labels, size});
}

}  // namespace voxloom::contours
