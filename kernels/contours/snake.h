#pragma once

// The region snake's state. It lies in the device's memory, where whole rounds of the search run.

#include "kernels/contours/criterion.h"
#include "kernels/contours/cumulated.h"

namespace voxloom::contours {

/// Nodes lie ring by ring.
struct Node {
  Point at;
  int ringStart;
  int ringSize;
  /// A bit for each direction in which it would cross an edge.
  std::uint8_t barred = 0;
  /// Whether it had nowhere better to go, and its neighbours have not moved since.
  bool isQuiet = false;
  bool isRemoved = false;
};

enum class Stage : std::uint8_t { Starting, Growing, Pruning, Settled, OutOfRounds, Impossible };

struct Progress {
  Stage stage = Stage::Starting;
  int count;
  /// How far a node moves.
  int step;
  /// Longer edges are split.
  int longestEdge;
  int rounds = 0;
  /// Of moving and pruning; and of those and counting.
  int turns = 0;
  int phases = 0;
  bool wasCalm = false;
  bool hasNewStep = false;
  bool isPolishing = false;
  /// Which half of the memory for nodes is in use.
  int side = 0;
  /// The cost of one region.
  double plain = 0;
  Sums all{};
  Sums target{};
  Description description{};

  [[nodiscard]] VOXLOOM_ANYWHERE bool isOver() const { return stage > Stage::Pruning; }
};

/// The nats by which two regions and their outline describe the pixels better than one region does.
VOXLOOM_ANYWHERE double gainOf(const Progress& progress, const Criterion& criterion) {
  return progress.plain - criterion.ofTwo(progress.target, progress.all) -
         progress.description.nats(progress.all.count());
}

/// For a target of about that width. Noise hides detail that is much finer.
VOXLOOM_ANYWHERE int longestEdgeFor(int side) {
  const auto length = static_cast<int>(std::sqrt(static_cast<double>(side)) / 2);
  return length < 3 ? 3 : length;
}

/// The wish to put the path from `from` through `via` to `to` in place of that through `old`.
struct Change {
  Point from;
  Point old;
  Point via;
  Point to;
  /// 0 for none.
  int option;
  /// 1 if it would cross another's wish, and 2 if the polygon as it is.
  int blocked;
  bool matters;
  double lengthGained;
  Sums gained;
};

/// What all threads add to in one phase.
struct Tally {
  Sums sums;
  Sums all;
  /// In 1/1024 of a pixel, then how many wished a change and how many got it; or a Description.
  std::array<Index, 4> counts;
};

/// Where one snake's memory lies, from a base that is aligned to 8 bytes.
struct SnakeMemory {
  static constexpr int options = 9;

  std::byte* base;
  /// Of nodes; even.
  int capacity;

  [[nodiscard]] VOXLOOM_ANYWHERE Progress* progress() const { return reinterpret_cast<Progress*>(base); }
  [[nodiscard]] VOXLOOM_ANYWHERE Node* nodes(int side) const {
    return reinterpret_cast<Node*>(progress() + 1) + Index{side} * capacity;
  }
  [[nodiscard]] VOXLOOM_ANYWHERE Tally* tallies() const { return reinterpret_cast<Tally*>(nodes(2)); }
  [[nodiscard]] VOXLOOM_ANYWHERE Change* changes() const { return reinterpret_cast<Change*>(tallies() + 2); }
  [[nodiscard]] VOXLOOM_ANYWHERE Sums* trials() const { return reinterpret_cast<Sums*>(changes() + capacity); }
  [[nodiscard]] VOXLOOM_ANYWHERE double* costs() const {
    return reinterpret_cast<double*>(trials() + Index{capacity} / 2 * options);
  }
  [[nodiscard]] VOXLOOM_ANYWHERE int* places() const {
    return reinterpret_cast<int*>(costs() + Index{capacity} / 2 * options);
  }

  static std::size_t bytesFor(int capacity) {
    return sizeof(Progress) + 2 * sizeof(Tally) + capacity * (2 * sizeof(Node) + sizeof(Change)) +
           capacity / 2 * (options * (sizeof(Sums) + sizeof(double))) + (capacity + 2) * sizeof(int);
  }
};

/// The memory starts with its Progress and its nodes set. Both devices give the same polygon.
struct RunRound {
  Cumulated table;
  Criterion criterion;
  SnakeMemory memory;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// For each rectangle of cells from column x0 and row y0 to before column x1, the best last row.
struct ScoreRectangles {
  struct Best {
    float gain;
    int endRow;
  };

  /// [y][x] over all cells above and to the left, with one more row and column than there are cells.
  const std::vector<Sums>* summed;
  Point cells;
  Criterion criterion;
  Sums all;

  /// As [y0][x0][x1 - 1].
  std::vector<Best> operator()(CpuExecutor& executor) const;
  std::vector<Best> operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
