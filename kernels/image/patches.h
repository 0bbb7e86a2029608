#pragma once

// One pass of a convolution. The stencil is cut into patches of a few rows, so that any size runs at the same rate. For
// each patch, a tile of the input is staged with its border filled in, and runs of outputs down a column share each
// value that they load. Include this in a kernel's source.

#include "kernels/core/launch.h"
#include "kernels/image/convolution.h"

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {
namespace patches {

inline constexpr int tallest = 9;
/// How many values a patch's last column may lie beyond its first.
inline constexpr int widestReach = 32;

/// Columns count values, and so take in the components.
template <class T>
struct Tile {
  static constexpr int columns = onGpu ? 64 : 256;
  static constexpr int run = onGpu && sizeof(T) == 4 ? 16 : 8;
  static constexpr int rows = 4 * run;
  static constexpr int pitch = columns + widestReach;
  using Staged = std::array<T, std::size_t{rows + tallest - 1} * pitch>;
};

template <class T>
struct alignas(16) Column {
  std::array<T, tallest> weights;
};

struct Patch {
  /// From an output to the pixel under the patch's first weight.
  Vector3<int> offset;
  int width;
  int height;
  int firstColumn;
};

/// If it `Normalises`, it gives the magnitude over the root of the window's summed squares.
template <class T, bool Normalises>
struct Pass {
  /// Of a run: the convolution, and perhaps the squares.
  template <class V>
  using Sums = std::array<std::array<V, Tile<T>::run>, Normalises ? 2 : 1>;

  const T* input;
  T* output;
  Layout layout;
  Border border;
  const Patch* patches;
  int patchCount;
  const Column<T>* columns;

  [[nodiscard]] VOXLOOM_ANYWHERE Index rowLength() const { return layout.size[0] * layout.components; }
  [[nodiscard]] VOXLOOM_ANYWHERE Index tilesAcross() const { return divideUp<Index>(rowLength(), Tile<T>::columns); }
  [[nodiscard]] VOXLOOM_ANYWHERE Index tilesDown() const { return divideUp<Index>(layout.size[1], Tile<T>::rows); }

  /// A tile's first value, as a column, y, z and a volume.
  [[nodiscard]] VOXLOOM_KERNEL std::array<Index, 4> cornerOf(std::uint32_t tile) const {
    const auto across = static_cast<std::uint32_t>(tilesAcross());
    const auto down = static_cast<std::uint32_t>(tilesDown());
    const auto deep = static_cast<std::uint32_t>(layout.size[2]);
    return {Index{tile % across} * Tile<T>::columns, Index{tile / across % down} * Tile<T>::rows,
            tile / across / down % deep, tile / across / down / deep};
  }

  /// The first value that a patch reads for that tile.
  [[nodiscard]] VOXLOOM_KERNEL std::array<Index, 4> underPatch(const std::array<Index, 4>& corner,
                                                               const Patch& patch) const {
    return {corner[0] + patch.offset[0] * layout.components, corner[1] + patch.offset[1],
            sourceOf(corner[2] + patch.offset[2], layout.size[2], border), corner[3]};
  }

  [[nodiscard]] VOXLOOM_KERNEL int reachOf(const Patch& patch) const {
    return (patch.width - 1) * static_cast<int>(layout.components);
  }

  /// Null for a row of zeros.
  [[nodiscard]] VOXLOOM_KERNEL const T* sourceRow(const std::array<Index, 4>& start, int row) const {
    const Index y = sourceOf(start[1] + row, layout.size[1], border);
    return y < 0 || start[2] < 0 ? nullptr : input + layout.startOf({0, y, start[2], start[3]});
  }

  /// Negative for a zero.
  [[nodiscard]] VOXLOOM_KERNEL Index sourceColumn(Index column) const {
    if (layout.components == 1) {
      return sourceOf(column, layout.size[0], border);
    }
    const Index x = (column < 0 ? column + 1 - layout.components : column) / layout.components;
    return column + (sourceOf(x, layout.size[0], border) - x) * layout.components;
  }

  /// `staged` is at the value under the patch's first weight, for the first output of the run.
  template <class V>
  VOXLOOM_KERNEL void add(Sums<V>& sums, const T* staged, const Patch& patch) const {
    addIfHeight<tallest>(sums, staged, patch);
  }

  template <int Height, class V>
  VOXLOOM_KERNEL void addIfHeight(Sums<V>& sums, const T* staged, const Patch& patch) const {
    if constexpr (Height > 1) {
      if (patch.height != Height) {
        addIfHeight<Height - 1>(sums, staged, patch);
        return;
      }
    }
    const auto step = static_cast<int>(layout.components);
    const Column<T>* column = columns + patch.firstColumn;
    constexpr int rows = Tile<T>::run + Height - 1;
    std::array<V, rows> squaresOfRows{};
    VOXLOOM_ROLLED
    for (int x = 0; x < patch.width; ++x, ++column, staged += step) {
      const Column<T> own = *column;
      VOXLOOM_UNROLL_ALL
      for (int row = 0; row < rows; ++row) {
        const V value = lanes::load<V>(staged + row * Tile<T>::pitch);
        VOXLOOM_UNROLL_ALL
        for (int tap = 0; tap < Height; ++tap) {
          if (row >= tap && row - tap < Tile<T>::run) {
            sums[0][row - tap] = lanes::fma(value, V(own.weights[tap]), sums[0][row - tap]);
          }
        }
        if constexpr (Normalises) {
          squaresOfRows[row] = lanes::fma(value, value, squaresOfRows[row]);
        }
      }
    }
    if constexpr (Normalises) {
      VOXLOOM_UNROLL_ALL
      for (int row = 0; row < Tile<T>::run; ++row) {
        VOXLOOM_UNROLL_ALL
        for (int tap = 0; tap < Height; ++tap) {
          sums[1][row] += squaresOfRows[row + tap];
        }
      }
    }
  }

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL static V resultOf(const Sums<V>& sums, int row) {
    if constexpr (Normalises) {
      return lanes::select(sums[1][row] == 0, V(0), lanes::abs(sums[0][row]) / lanes::sqrt(sums[1][row]));
    } else {
      return sums[0][row];
    }
  }
};

#ifdef __CUDACC__

inline constexpr int threads = 256;

template <class T, bool Normalises>
VOXLOOM_KERNEL void stage(const Pass<T, Normalises>& pass, const std::array<Index, 4>& start, const Patch& patch,
                          T* staged) {
  constexpr int rowsAtOnce = threads / Tile<T>::columns;
  const int rows = Tile<T>::rows + patch.height - 1;
  const auto firstRow = static_cast<int>(threadIdx.x / Tile<T>::columns);
  const bool rowsInside = start[2] >= 0 && start[1] >= 0 && start[1] + rows <= pass.layout.size[1];
  VOXLOOM_ROLLED
  for (auto column = static_cast<int>(threadIdx.x % Tile<T>::columns); column < Tile<T>::columns + pass.reachOf(patch);
       column += Tile<T>::columns) {
    const Index source = pass.sourceColumn(start[0] + column);
    T* to = staged + firstRow * Tile<T>::pitch + column;
    if (rowsInside && source >= 0) {
      const T* from = pass.input + pass.layout.startOf({source, start[1] + firstRow, start[2], start[3]});
      VOXLOOM_UNROLL
      for (int row = 0; row < Tile<T>::rows + tallest - 1; row += rowsAtOnce, from += rowsAtOnce * pass.rowLength()) {
        if (row < Tile<T>::rows || firstRow + row < rows) {
          __pipeline_memcpy_async(to + row * Tile<T>::pitch, from, sizeof(T));
        }
      }
    } else {
      VOXLOOM_ROLLED
      for (int row = firstRow; row < rows; row += rowsAtOnce, to += rowsAtOnce * Tile<T>::pitch) {
        if (const T* from = pass.sourceRow(start, row); from != nullptr && source >= 0) {
          __pipeline_memcpy_async(to, from + source, sizeof(T));
        } else {
          *to = 0;
        }
      }
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

template <class T, bool Normalises>
__global__ void __launch_bounds__(threads, Normalises ? 3 : 4) convolveTile(const Pass<T, Normalises> pass) {
  __shared__ typename Tile<T>::Staged staged;  // NOLINT(bugprone-dynamic-static-initializers)
  const std::array<Index, 4> corner = pass.cornerOf(blockIdx.x);
  const auto column = static_cast<int>(threadIdx.x % Tile<T>::columns);
  const int firstRow = static_cast<int>(threadIdx.x / Tile<T>::columns) * Tile<T>::run;
  typename Pass<T, Normalises>::template Sums<T> sums{};
  for (int i = 0; i < pass.patchCount; ++i) {
    const Patch patch = pass.patches[i];
    __syncthreads();
    stage(pass, pass.underPatch(corner, patch), patch, staged.data());
    __syncthreads();
    pass.add(sums, &staged[firstRow * Tile<T>::pitch + column], patch);
  }
  T* to = pass.output + pass.layout.startOf({corner[0] + column, corner[1] + firstRow, corner[2], corner[3]});
  const auto rowsLeft = static_cast<int>(
      corner[0] + column < pass.rowLength() ? lanes::min(pass.layout.size[1] - corner[1] - firstRow, Tile<T>::run) : 0);
  VOXLOOM_UNROLL
  for (int row = 0; row < Tile<T>::run; ++row, to += pass.rowLength()) {
    if (row < rowsLeft) {
      *to = pass.resultOf(sums, row);
    }
  }
}

#else

template <class T, bool Normalises>
void stage(const Pass<T, Normalises>& pass, const std::array<Index, 4>& start, Index columns, int rows, T* staged) {
  const Index insideFrom = std::clamp<Index>(-start[0], 0, columns);
  const Index insideTo = std::clamp(pass.rowLength() - start[0], insideFrom, columns);
  std::array<Index, Tile<T>::pitch> sources;  // NOLINT(*-member-init): only the columns outside are set and used
  const auto forEachOutside = [&](const auto& use) {
    for (Index column = 0; column < insideFrom; ++column) {
      use(column);
    }
    for (Index column = insideTo; column < columns; ++column) {
      use(column);
    }
  };
  forEachOutside([&](Index column) { sources[column] = pass.sourceColumn(start[0] + column); });
  for (int row = 0; row < rows; ++row, staged += Tile<T>::pitch) {
    if (const T* from = pass.sourceRow(start, row)) {
      std::copy_n(from + (start[0] + insideFrom), insideTo - insideFrom, staged + insideFrom);
      forEachOutside([&](Index column) { staged[column] = sources[column] < 0 ? 0 : from[sources[column]]; });
    } else {
      std::fill_n(staged, columns, 0);
    }
  }
}

template <class T, bool Normalises>
void convolveTile(const Pass<T, Normalises>& pass, Index tile) {
  using V = lanes::Widest<T>;
  using Sums = Pass<T, Normalises>::template Sums<V>;
  constexpr int run = Tile<T>::run;
  const std::array<Index, 4> corner = pass.cornerOf(static_cast<std::uint32_t>(tile));
  const Index columns = std::min<Index>(pass.rowLength() - corner[0], Tile<T>::columns);
  const auto rows = static_cast<int>(std::min<Index>(pass.layout.size[1] - corner[1], Tile<T>::rows));
  alignas(V) typename Tile<T>::Staged staged;
  std::array<std::array<Sums, Tile<T>::columns / lanes::width<V>>, Tile<T>::rows / run> totals;
  alignas(V) std::array<std::array<T, Tile<T>::columns>, run> results;
  for (int i = 0; i < pass.patchCount; ++i) {
    const Patch patch = pass.patches[i];
    stage(pass, pass.underPatch(corner, patch), roundUp<Index>(columns, lanes::width<V>) + pass.reachOf(patch),
          roundUp(rows, run) + patch.height - 1, staged.data());
    const bool isLast = i + 1 == pass.patchCount;
    for (int first = 0; first < rows; first += run) {
      for (int column = 0; column < columns; column += lanes::width<V>) {
        Sums& total = totals[first / run][column / lanes::width<V>];
        Sums sums = i == 0 ? Sums{} : total;
        pass.add(sums, &staged[first * Tile<T>::pitch + column], patch);
        if (isLast) {
          VOXLOOM_UNROLL_ALL
          for (int row = 0; row < run; ++row) {
            lanes::store<V>(&results[row][column], pass.resultOf(sums, row));
          }
        } else {
          total = sums;
        }
      }
      for (int row = 0; isLast && row < std::min(run, rows - first); ++row) {
        std::copy_n(results[row].begin(), columns,
                    pass.output + pass.layout.startOf(corner) + (first + row) * pass.rowLength());
      }
    }
  }
}

#endif

/// Flips the stencil and cuts it up.
template <class T>
void cut(const Stencil& stencil, Index components, std::vector<Patch>& patches, std::vector<Column<T>>& columns) {
  const auto [width, height, depth] = stencil.size;
  const Index patchWidth = divideUp(width, divideUp(width, widestReach / components + 1));
  const Index patchHeight = divideUp(height, divideUp<Index>(height, tallest));
  for (Index slab = 0; slab < depth * divideUp(height, patchHeight); ++slab) {
    const Index z = slab % depth;
    const Index top = slab / depth * patchHeight;
    const Index rows = std::min(patchHeight, height - top);
    for (Index x = 0; x < width; ++x) {
      if (x % patchWidth == 0) {
        patches.push_back(
            {.offset = {static_cast<int>(x - stencil.before(0)), static_cast<int>(top - stencil.before(1)),
                        static_cast<int>(z - stencil.before(2))},
             .width = static_cast<int>(std::min(patchWidth, width - x)),
             .height = static_cast<int>(rows),
             .firstColumn = static_cast<int>(columns.size())});
      }
      Column<T>& column = columns.emplace_back();
      for (Index y = 0; y < rows; ++y) {
        column.weights[y] = static_cast<T>(stencil.weights.rbegin()[(z * height + top + y) * width + x]);
      }
    }
  }
}

}  // namespace patches

/// The borders Clean and Mean come out as Zero.
template <bool Normalises = false, class T>
void convolveInPatches(Backend& executor, const T* input, T* output, Layout layout, Stencil stencil, Border border) {
  using namespace patches;
  if (stencil.size[0] * stencil.size[1] == 1 && stencil.size[2] > 1 && layout.size[2] >= Tile<T>::rows / 2) {
    // If they are enough for a tile, whole slices serve as rows, so that a line along z is one patch.
    const auto [width, height, depth, volumes] = layout.size;
    layout = {1, {layout.components * width * height, depth, 1, volumes}};
    std::swap(stencil.size[1], stencil.size[2]);
    std::swap(stencil.anchor[1], stencil.anchor[2]);
  }
  std::vector<Patch> pieces;
  std::vector<Column<T>> columns;
  cut(stencil, layout.components, pieces, columns);
  const Buffer<Patch> piecesThere = executor.upload(pieces);
  const Buffer<Column<T>> columnsThere = executor.upload(columns);
  const Pass<T, Normalises> pass{
      input, output, layout, border, piecesThere.data(), static_cast<int>(pieces.size()), columnsThere.data()};
  const Index tiles = pass.tilesAcross() * pass.tilesDown() * layout.size[2] * layout.size[3];
#ifdef __CUDACC__
  convolveTile<<<static_cast<unsigned>(tiles), threads, 0, executor.stream()>>>(pass);
  checkLaunch();
#else
  forEach(executor, tiles, [&](Index tile) { convolveTile(pass, tile); }, 1);
#endif
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
