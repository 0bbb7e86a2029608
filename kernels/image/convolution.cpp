#include "kernels/image/convolution.h"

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
  /// Of the window's pixels, for Mean; null for Clean.
  const T* windowSums;
  Layout layout;
  const double* sums;
  Vector3<Index> stencilSize;
  Vector3<Index> anchor;
  double total;
  /// Taps that sum to less than this sum to nothing.
  double negligible;
  Vector3<Index> start{};

  [[nodiscard]] VOXLOOM_KERNEL T mended(Index offset, const Vector3<Index>& pixel) const {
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
    const double value = output[offset];
    if (windowSums == nullptr) {
      return static_cast<T>(lanes::abs(used) > negligible ? value * (total / used) : value);
    }
    const auto inside = static_cast<double>((end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]));
    return static_cast<T>(value + windowSums[offset] / inside * (total - used));
  }

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const Index y = start[1] + line[1];
    const Index z = start[2] + line[2];
    const Index offset = layout.startOf({line[0], y, z, line[3]}) + start[0] * layout.components;
    fill(output + offset, layout.components,
         [&](Index i) { return mended(offset + i * layout.components, {start[0] + i, y, z}); });
  }
};

template <class T>
void mendRim(Backend& executor, T* output, const T* windowSums, const Layout& layout, const Stencil& stencil) {
  const std::vector<double> sums = runningSums(stencil);
  const Buffer<double> sumsThere = executor.upload(sums);
  const double largest = std::abs(std::ranges::max(stencil.weights, {}, [](double each) { return std::abs(each); }));
  MendRim<T> mend{output,       windowSums,     layout,      sumsThere.data(),
                  stencil.size, stencil.anchor, sums.back(), 1e-12 * largest};
  // Slabs are peeled off both ends of each axis in turn, until the interior is left.
  Layout rest = layout;
  for (const int axis : {2, 1, 0}) {
    const auto peel = [&](Index from, Index thickness) {
      Layout slab = rest;
      slab.size[axis] = thickness;
      mend.start[axis] = from;
      fillLines(executor, slab.size[0], slab.rows(), mend);
      rest.size[axis] -= thickness;
    };
    const Index before = std::min(stencil.before(axis), layout.size[axis]);
    const Index after = std::min(stencil.anchor[axis], layout.size[axis] - before);
    peel(0, before);
    peel(layout.size[axis] - after, after);
    mend.start[axis] = before;
  }
}

/// The passes that add up the stencil's window.
std::vector<Stencil> windowOf(const Stencil& stencil) {
  std::vector<Stencil> passes;
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == 0 || stencil.size[axis] > 1) {
      passes.push_back(Stencil::along(axis, std::vector<double>(stencil.size[axis], 1)));
      passes.back().anchor[axis] = stencil.anchor[axis];
    }
  }
  return passes;
}

template <class T>
Buffer<T> sumWindows(Backend& executor, const T* input, const Layout& layout, const Stencil& stencil) {
  const Buffer<T> sums = executor.allocate<T>(layout.values());
  Convolve{{input, pixelTypeOf<T>()}, sums.data(), layout, windowOf(stencil), Border::Zero}(executor);
  return sums;
}

struct Square {
  template <class T>
  VOXLOOM_KERNEL void operator()(T value, T& square) const {
    square = value * value;
  }
};

struct OverEnergy {
  template <class T>
  VOXLOOM_KERNEL void operator()(T response, T squares, T& result) const {
    result = squares == 0 ? 0 : lanes::abs(response) / lanes::sqrt(squares);
  }
};

}  // namespace

void Convolve::operator()(Backend& executor) const {
  visitReal(input, [&]<class T>(const T* from) {
    const Buffer<T> spare = executor.allocate<T>(stencils.size() > 1 ? layout.values() : 0);
    for (std::size_t step = 0; step < stencils.size(); ++step) {
      T* to = (stencils.size() - step) % 2 == 1 ? static_cast<T*>(output) : spare.data();
      convolveInPatches(executor, from, to, layout, stencils[step], border);
      if (border == Border::Clean || border == Border::Mean) {
        const Buffer<T> sums =
            border == Border::Mean ? sumWindows(executor, from, layout, stencils[step]) : Buffer<T>();
        mendRim<T>(executor, to, sums.data(), layout, stencils[step]);
      }
      from = to;
    }
  });
}

void ConvolveHmax::operator()(Backend& executor) const {
  visitReal(input, [&]<class T>(const T* from) {
    const Buffer<T> spare = executor.allocate<T>(layout.values());
    forEachValue(executor, layout.values(), Square{}, from, spare.data());
    const Buffer<T> squares = sumWindows<T>(executor, spare.data(), layout, stencil);
    convolveInPatches(executor, from, spare.data(), layout, stencil, Border::Zero);
    forEachValue(executor, layout.values(), OverEnergy{}, static_cast<const T*>(spare.data()),
                 static_cast<const T*>(squares.data()), static_cast<T*>(output));
  });
}

}  // namespace voxloom::image
