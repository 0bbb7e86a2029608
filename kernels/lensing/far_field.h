#pragma once

// Within a tile, distant halos are smooth. Their sum is taken at 8 x 8 Chebyshev nodes and interpolated, and is checked
// at 32 more places on the tile's edge, where the error of such an interpolation peaks.

#include <bit>
#include <cmath>
#include <limits>

#include "kernels/core/atomics.h"
#include "kernels/lensing/maps.h"
#include "kernels/lensing/trace.h"

namespace voxloom::lensing {
inline namespace VOXLOOM_BACKEND {

inline constexpr int order = 8;
inline constexpr int nodesPerTile = order * order;
inline constexpr int samplesPerTile = nodesPerTile + 4 * order;
inline constexpr int wordBits = 32;

VOXLOOM_KERNEL int lowestBitOf(std::uint32_t bits) {
#ifdef __CUDACC__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

/// Calls `use(term)` in order for those from `first` to before `end` whose bit is set in `wordAt(word)`.
template <class WordAt, class Use>
VOXLOOM_KERNEL void forEachChosen(int first, int end, const WordAt& wordAt, const Use& use) {
  VOXLOOM_ROLLED
  for (int base = first & -wordBits; base < end; base += wordBits) {
    std::uint32_t bits =
        wordAt(base / wordBits) & ~0U << lanes::max(first - base, 0) & ~0U >> lanes::max(base + wordBits - end, 0);
    VOXLOOM_ROLLED
    for (; bits != 0; bits &= bits - 1) {
      use(base + lowestBitOf(bits));
    }
  }
}

/// Those that cover a window.
class Tiles {
 public:
  explicit Tiles(const Window& window)
      : first_{floorOf(window.first[0]), floorOf(window.first[1])},
        across_(static_cast<int>(divideUp<Index>(window.first[0] + window.size[0] - first_[0], tileSide))),
        count_(across_ * divideUp<Index>(window.first[1] + window.size[1] - first_[1], tileSide)) {}

  [[nodiscard]] Index count() const { return count_; }

  [[nodiscard]] VOXLOOM_KERNEL std::array<Index, 2> cornerOf(int tile) const {
    return {first_[0] + Index{tile % across_} * tileSide, first_[1] + Index{tile / across_} * tileSide};
  }

 private:
  static Index floorOf(Index node) { return node & -Index{tileSide}; }

  std::array<Index, 2> first_;
  int across_;
  Index count_;
};

/// A value for each node along one axis.
template <class T>
struct alignas(16) Line : std::array<T, order> {};

template <class T>
struct alignas(64) Interpolation {
  /// The same weights, as [node][position in the tile] and as [position][node].
  std::array<std::array<T, tileSide>, order> weights;
  std::array<Line<T>, tileSide> weightsAt;
  /// In the tile: the nodes row by row, and then the checks.
  std::array<Place, samplesPerTile> samples;

  static Interpolation make() {
    const auto place = [](double step) { return (tileSide - 1) * (1 - std::cos(std::numbers::pi * step / order)) / 2; };
    Interpolation made{};
    for (int node = 0; node < order; ++node) {
      for (int position = 0; position < tileSide; ++position) {
        double weight = 1;
        for (int other = 0; other < order; ++other) {
          weight *= other == node ? 1 : (position - place(other + 0.5)) / (place(node + 0.5) - place(other + 0.5));
        }
        made.weightsAt[position][node] = made.weights[node][position] = static_cast<T>(weight);
      }
      for (int column = 0; column < order; ++column) {
        made.samples[node * order + column] = {place(column + 0.5), place(node + 0.5)};
      }
      constexpr double last = tileSide - 1;
      const double along = std::round(place(node));
      const std::array<Place, 4> checks{{{along, 0}, {last, along}, {last - along, last}, {0, last - along}}};
      std::ranges::copy(checks, made.samples.begin() + nodesPerTile + Index{4} * node);
    }
    return made;
  }

  /// For the lanes from x on, in that many rows from y on. `lineAt(index)` gives the nodes.
  template <class V, int Rows, class LineAt>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, Rows> at(int x, int y, const LineAt& lineAt) const {
    std::array<V, order> across = zeros<V, order>();
    VOXLOOM_UNROLL_ALL
    for (int line = 0; line < order; ++line) {
      const auto& nodes = lineAt(line);
      VOXLOOM_UNROLL_ALL
      for (int column = 0; column < order; ++column) {
        across[line] = fma(lanes::load<V>(&weights[column][x]), V(static_cast<T>(nodes[column])), across[line]);
      }
    }
    std::array<V, Rows> values = zeros<V, Rows>();
    VOXLOOM_UNROLL_ALL
    for (int row = 0; row < Rows; ++row) {
      const Line<T>& down = loaded(weightsAt[y + row]);
      VOXLOOM_UNROLL_ALL
      for (int line = 0; line < order; ++line) {
        values[row] = fma(across[line], V(down[line]), values[row]);
      }
    }
    return values;
  }
};

/// One field of one tile. The nodes are counted from their first, which keeps the interpolation's rounding small.
template <class T>
struct alignas(16) Patch {
  std::array<Line<T>, order> nodes;
  T base;
};

template <class T>
struct FarField {
  Tiles tiles;
  /// For each tile, a bit for each term that is summed directly. Null if all are.
  std::uint32_t* near = nullptr;
  int words = 0;
  /// Not 0 for a tile whose terms are all summed directly after all.
  int* failed = nullptr;
  Patch<T>* patches = nullptr;
  const Interpolation<T>* interpolation = nullptr;
};

/// By Chebyshev's remainder and Cauchy's estimate.
template <class T>
struct ChooseNear {
  LensView<T> lens;
  Lattice lattice;
  Tiles tiles;
  std::uint32_t* near;
  int words;
  /// The most error that one distant halo may cause.
  T share;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const auto [left, top] = tiles.cornerOf(static_cast<int>(item / words));
    const auto cornerAt = [&](int x, int y) {
      return lattice.at(static_cast<double>(left + x * Index{tileSide - 1}),
                        static_cast<double>(top + y * Index{tileSide - 1}));
    };
    const Place first = cornerAt(0, 0);
    const Place right = cornerAt(1, 0);
    const Place up = cornerAt(0, 1);
    const auto halfSide = static_cast<T>(
        lanes::max(lengthOf(right[0] - first[0], right[1] - first[1]), lengthOf(up[0] - first[0], up[1] - first[1])) /
        2);
    const auto gapTo = [&](const Term<T>& term, int axis) {
      const double extent = std::abs(right[axis] - first[axis]) + std::abs(up[axis] - first[axis]);
      return lanes::max(
          std::abs(term.centre[axis] - static_cast<T>((right[axis] + up[axis]) / 2)) - static_cast<T>(extent / 2), 0);
    };
    const int skipped = static_cast<int>(item % words) * wordBits;
    std::uint32_t bits = 0;
    for (int bit = 0; bit < lanes::min(wordBits, lens.termCount - skipped); ++bit) {
      const Term<T>& term = loaded(lens.terms[skipped + bit]);
      const auto [distance, deflection] =
          reachOf(term.envelope, gapTo(term, 0) * gapTo(term, 0) + gapTo(term, 1) * gapTo(term, 1));
      const T inverse = inverseOf(distance);
      T power = halfSide * inverse / 2;
      for (int exponent = 1; exponent < order; exponent *= 2) {
        power *= power;
      }
      constexpr T lebesgue = 2.33F;
      // The derivatives and the potential are held to the same number.
      const T worst = lanes::max(lanes::max((order + 1) * inverse, distance * (T(1) / order)), 1);
      bits |= 2 * (1 + lebesgue) * deflection * power * worst > share ? 1U << bit : 0;
    }
    near[item] = bits;
  }
};

/// Adds the distant ones of some terms to each tile's samples.
template <class Math, class T, int N>
struct SampleFar {
  using V = lanes::Widest<Math>;
  static constexpr int rows = N == allFields || !isSingle<V> ? 1 : 3;
  static constexpr int perRow = samplesPerTile / rows;
  static constexpr int perTile = perRow / lanes::width<V>;

  /// From the first on.
  const Term<Math>* terms;
  int first;
  int end;
  Lattice lattice;
  FarField<T> far;
  bool withPotential;
  double* samples;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const auto tile = static_cast<int>(item / perTile);
    const int sample = static_cast<int>(item % perTile) * lanes::width<V>;
    const auto [left, top] = far.tiles.cornerOf(tile);
    std::array<Position<V>, rows> at;
    std::array<std::array<V, N>, rows> sums;
    VOXLOOM_UNROLL_ALL
    for (int row = 0; row < rows; ++row) {
      at[row] = Position<V>::of([&](int lane) {
        const Place& inTile = far.interpolation->samples[row * perRow + sample + lane];
        return lattice.at(static_cast<double>(left) + inTile[0], static_cast<double>(top) + inTile[1]);
      });
      sums[row] = zeros<V, N>();
    }
    forEachChosen(
        first, end, [&](int word) { return ~far.near[Index{tile} * far.words + word]; },
        [&](int term) { addTerm(terms[term - first], at, withPotential, sums); });
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < N * rows; ++i) {
      std::array<Math, lanes::width<V>> own;
      lanes::store<V>(own.data(), sums[i % rows][i / rows]);
      for (int lane = 0; lane < lanes::width<V>; ++lane) {
        samples[(Index{tile} * N * rows + i) * perRow + sample + lane] += own[lane];
      }
    }
  }
};

/// Stores the nodes, and compares the other samples with what the nodes give.
template <class T>
struct CheckFar {
  FarField<T> far;
  int fields;
  const double* samples;
  double tolerance;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Index patch = item / samplesPerTile;
    const auto sample = static_cast<int>(item % samplesPerTile);
    const double* own = samples + patch * samplesPerTile;
    if (sample == 0) {
      far.patches[patch].base = static_cast<T>(own[0]);
    }
    if (sample < nodesPerTile) {
      far.patches[patch].nodes[sample / order][sample % order] = static_cast<T>(own[sample] - static_cast<T>(own[0]));
      return;
    }
    const Place& place = far.interpolation->samples[sample];
    const double found = far.interpolation->template at<T, 1>(static_cast<int>(place[0]), static_cast<int>(place[1]),
                                                              [&](Index line) { return own + line * order; })[0];
    const double rounding = (patch % fields == Psi ? 64 : 8) * std::numeric_limits<T>::epsilon() *
                            lanes::max(std::abs(own[0]), std::abs(own[nodesPerTile - 1]));
    if (!(std::abs(found - own[sample]) <= tolerance / 2 + rounding)) {
      atomics::poke(far.failed[patch / fields], 1);
    }
  }
};

/// Holds the memory of a FarField of the first N fields.
template <class T, int N>
class FarFieldOf {
 public:
  FarFieldOf(Backend& executor, const ComputeMaps<T>& job, const LensView<T>& lens, bool withPotential)
      : field_{Tiles(job.window)} {
    if (job.tolerance == 0 || lens.termCount == 0) {
      return;
    }
    static const std::vector table{Interpolation<T>::make()};
    const Index tiles = field_.tiles.count();
    field_.words = divideUp(lens.termCount, wordBits);
    field_.near = (near_ = executor.allocate<std::uint32_t>(tiles * field_.words)).data();
    field_.failed = (failed_ = executor.allocate<int>(tiles)).data();
    field_.patches = (patches_ = executor.allocate<Patch<T>>(tiles * N)).data();
    field_.interpolation = (interpolation_ = executor.upload(table)).data();
    const Buffer<double> samples = executor.allocate<double>(tiles * N * samplesPerTile);
    executor.zeroBytes(samples.data(), samples.size() * sizeof(double));
    executor.zeroBytes(field_.failed, tiles * sizeof(int));

    // The error falls so fast with distance that only a few halos come near their share.
    const double share = job.optimism * job.tolerance / std::max(8, lens.termCount / 32);
    forEach(executor, tiles * field_.words,
            ChooseNear<T>{lens, job.lattice, field_.tiles, field_.near, field_.words, static_cast<T>(share)}, 64);
    const auto sample = [&]<class Math>(const Term<Math>* terms, int first, int end) {
      using Step = SampleFar<Math, T, N>;
      forEach(executor, first < end ? tiles * Step::perTile : 0,
              Step{terms, first, end, job.lattice, field_, withPotential, samples.data()}, Step::perTile);
    };
    // Interpolation multiplies rounding, most of which would come from the few strongest halos.
    const int weak = isSingle<T> ? std::max(lens.termCount - 12, 0) : lens.termCount;
    sample(lens.terms, 0, weak);
    const Lens strong{{job.lens->clumps.begin() + weak, job.lens->clumps.end()}};
    sample(LoadedLens<double>(executor, strong).view().terms, weak, lens.termCount);
    forEach(executor, std::ssize(samples), CheckFar<T>{field_, N, samples.data(), job.tolerance}, 4096);
    if (job.failures != nullptr) {
      *job.failures += static_cast<int>(std::ranges::count(executor.download(failed_), 1));
    }
  }

  [[nodiscard]] const FarField<T>& view() const { return field_; }

 private:
  FarField<T> field_;
  Buffer<std::uint32_t> near_;
  Buffer<int> failed_;
  Buffer<Patch<T>> patches_;
  Buffer<Interpolation<T>> interpolation_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::lensing
