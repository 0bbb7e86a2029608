#include "kernels/image/convolution.h"

#include "kernels/core/pixel_kernels.h"
#include "kernels/core/pointwise.h"
#include "kernels/image/patches.h"

namespace voxloom::image {
namespace {

/// Entry (x, y, z) is the sum of the weights before it on every axis. Each side is one longer than the stencil's.
std::vector<double> runningSums(const Stencil& stencil) {
  const auto [width, height, depth] = stencil.size;
  const Vector3<Index> strides{1, width + 1, (width + 1) * (height + 1)};
  std::vector<double> sums(strides[2] * (depth + 1));
  for (Index i = 0; i < std::ssize(stencil.weights); ++i) {
    sums[dot(strides, {i % width + 1, i / width % height + 1, i / width / height + 1})] = stencil.weights[i];
  }
  for (int axis = 0; axis < 3; ++axis) {
    for (Index i = 0; i < std::ssize(sums); ++i) {
      sums[i] += i / strides[axis] % (stencil.size[axis] + 1) > 0 ? sums[i - strides[axis]] : 0;
    }
  }
  return sums;
}

/// Turns the result for a border of zeros into that for Clean or Mean, in a box of pixels whose windows reach outside.
template <class T>
struct MendRim {
  T* output;
  Layout layout;
  const double* sums;
  Vector3<Index> stencilSize;
  Vector3<Index> anchor;
  double total;
  /// Taps that sum to less than this sum to nothing.
  double negligible;
  Vector3<Index> start{};
  /// The lines run along y, for a narrow box.
  bool goesDown = false;
  /// For Mean, the sums of the windows' pixels in a block around the box; null for Clean.
  const T* windowSums = nullptr;
  Layout block{};
  Vector3<Index> blockStart{};

  [[nodiscard]] VOXLOOM_KERNEL T mended(Index component, const Vector3<Index>& pixel, Index volume) const {
    const auto offsetIn = [&](const Layout& part, const Vector3<Index>& corner) {
      return part.startOf({component, pixel[1] - corner[1], pixel[2] - corner[2], volume}) +
             (pixel[0] - corner[0]) * part.components;
    };
    Vector3<Index> first;
    Vector3<Index> end;
    VOXLOOM_UNROLL_ALL
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = lanes::max(pixel[axis] + anchor[axis] - layout.size[axis] + 1, 0);
      end[axis] = lanes::min(pixel[axis] + anchor[axis] + 1, stencilSize[axis]);
    }
    const auto upTo = [&](Index z) {
      const auto inRow = [&](Index y) {
        const double* row = sums + (z * (stencilSize[1] + 1) + y) * (stencilSize[0] + 1);
        return row[end[0]] - row[first[0]];
      };
      return inRow(end[1]) - inRow(first[1]);
    };
    const double used = upTo(end[2]) - upTo(first[2]);
    const double value = output[offsetIn(layout, {})];
    if (windowSums == nullptr) {
      return static_cast<T>(lanes::abs(used) > negligible ? value * (total / used) : value);
    }
    const auto inside = static_cast<double>((end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]));
    return static_cast<T>(value + windowSums[offsetIn(block, blockStart)] / inside * (total - used));
  }

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Index x = start[0] + (goesDown ? line[1] : 0);
    const Index y = start[1] + (goesDown ? 0 : line[1]);
    const Index z = start[2] + line[2];
    fill(output + layout.startOf({line[0], y, z, line[3]}) + x * layout.components,
         layout.components * (goesDown ? layout.size[0] : 1),
         [&](Index i) { return mended(line[0], {goesDown ? x : x + i, goesDown ? y + i : y, z}, line[3]); });
  }
};

/// Adds up the stencil's window in the block of the input that begins at `start`, as if that were all.
template <class T>
Buffer<T> sumWindows(Backend& executor, const T* input, const Layout& layout, const Vector3<Index>& start,
                     const Layout& block, const Stencil& stencil) {
  const auto axesOf = [](const Layout& of) {
    return CopyBlock::Axes{of.components, of.size[0], of.size[1], of.size[2], of.size[3]};
  };
  const Buffer<T> values = executor.allocate<T>(block.values());
  CopyBlock{.input = input + layout.startOf({start[0] * layout.components, start[1], start[2], 0}),
            .inputStrides = CopyBlock::denseStrides(axesOf(layout)),
            .output = values.data(),
            .outputStrides = CopyBlock::denseStrides(axesOf(block)),
            .size = axesOf(block),
            .type = pixelTypeOf<T>()}(executor);
  std::vector<Stencil> passes;
  for (int axis = 0; axis < 3; ++axis) {
    if (stencil.size[axis] > 1) {
      passes.push_back(Stencil::along(axis, std::vector<double>(stencil.size[axis], 1)));
      passes.back().anchor[axis] = stencil.anchor[axis];
    }
  }
  const Buffer<T> sums = executor.allocate<T>(block.values());
  Convolve{{values.data(), pixelTypeOf<T>()}, sums.data(), block, passes, Border::Zero}(executor);
  return sums;
}

template <class T>
void mendRim(Backend& executor, const T* input, T* output, const Layout& layout, const Stencil& stencil,
             Border border) {
  const std::vector<double> sums = runningSums(stencil);
  const Buffer<double> sumsThere = executor.upload(sums);
  const double largest = std::abs(std::ranges::max(stencil.weights, {}, [](double each) { return std::abs(each); }));
  MendRim<T> mend{output, layout, sumsThere.data(), stencil.size, stencil.anchor, sums.back(), 1e-12 * largest};
  // Slabs are peeled off both ends of each axis in turn, until the interior is left.
  Layout rest = layout;
  for (const int axis : {2, 1, 0}) {
    const auto peel = [&](Index from, Index thickness) {
      Layout slab = rest;
      slab.size[axis] = thickness;
      rest.size[axis] -= thickness;
      mend.start[axis] = from;
      Buffer<T> windowSums;
      if (border == Border::Mean && slab.values() > 0) {
        mend.block = layout;
        mend.blockStart = {};
        mend.blockStart[axis] = std::max<Index>(from - stencil.before(axis), 0);
        mend.block.size[axis] =
            std::min(from + thickness + stencil.anchor[axis], layout.size[axis]) - mend.blockStart[axis];
        windowSums = sumWindows(executor, input, layout, mend.blockStart, mend.block, stencil);
        mend.windowSums = windowSums.data();
      }
      mend.goesDown = slab.size[0] < std::min<Index>(slab.size[1], 32);
      if (mend.goesDown) {
        std::swap(slab.size[0], slab.size[1]);
      }
      fillLines<2>(executor, slab.size[0], slab.rows(), mend);
    };
    const Index before = std::min(stencil.before(axis), layout.size[axis]);
    const Index after = std::min(stencil.anchor[axis], layout.size[axis] - before);
    peel(0, before);
    peel(layout.size[axis] - after, after);
    mend.start[axis] = before;
  }
}

}  // namespace

void Convolve::operator()(Backend& executor) const {
  visitReal(input, [&]<class T>(const T* from) {
    const Buffer<T> spare = executor.allocate<T>(stencils.size() > 1 ? layout.values() : 0);
    for (std::size_t step = 0; step < stencils.size(); ++step) {
      T* to = (stencils.size() - step) % 2 == 1 ? static_cast<T*>(output) : spare.data();
      convolveInPatches(executor, from, to, layout, stencils[step], border);
      if (border == Border::Clean || border == Border::Mean) {
        mendRim(executor, from, to, layout, stencils[step], border);
      }
      from = to;
    }
  });
}

void ConvolveHmax::operator()(Backend& executor) const {
  visitReal(input, [&]<class T>(const T* from) {
    convolveInPatches<true>(executor, from, static_cast<T*>(output), layout, stencil, Border::Zero);
  });
}

}  // namespace voxloom::image
