#pragma once

// Oriented energy is the magnitude of LP9(image * carrier). That does not depend on the carrier's phase, so the carrier
// can ride on the nine taps instead of the image, which makes a separable Gabor filter.

#include <cmath>

#include "kernels/image/binomial.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

template <class V>
struct Quadrature {
  V even;
  V odd;

  [[nodiscard]] VOXLOOM_KERNEL V magnitude() const { return lanes::sqrt(lanes::fma(even, even, odd * odd)); }
};

/// Along one axis.
class Wave {
 public:
  explicit Wave(double radiansPerCell) {
    for (int offset = 0; offset <= widestRadius; ++offset) {
      cosines_.at(offset) = static_cast<float>(Binomial<9>::at(offset) * std::cos(radiansPerCell * offset));
      sines_.at(offset) = static_cast<float>(Binomial<9>::at(offset) * std::sin(radiansPerCell * offset));
    }
  }

  template <class V, class ValueAt>
  [[nodiscard]] VOXLOOM_KERNEL Quadrature<V> weigh(const ValueAt& valueAt) const {
    Quadrature<V> sums{valueAt(0) * cosines_[0], V(0)};
    VOXLOOM_UNROLL_ALL
    for (int offset = 1; offset <= widestRadius; ++offset) {
      const V before = valueAt(-offset);
      const V after = valueAt(offset);
      sums = {lanes::fma(after + before, V(cosines_[offset]), sums.even),
              lanes::fma(after - before, V(sines_[offset]), sums.odd)};
    }
    return sums;
  }

 private:
  std::array<float, widestRadius + 1> cosines_{};
  std::array<float, widestRadius + 1> sines_{};
};

/// From the pass along x over the even and the odd result of the pass along y. A sign of -1 mirrors the wave along x.
template <class V>
VOXLOOM_KERNEL V energyOf(const Quadrature<V>& ofEven, const Quadrature<V>& ofOdd, float sign = 1) {
  return Quadrature<V>{ofEven.even - ofOdd.odd * sign, ofOdd.even + ofEven.odd * sign}.magnitude();
}

/// The energy of a Laplacian level at 0, 45, 90 and 135 degrees, which share most of their passes.
class FourOrientations {
  static constexpr int widest = onGpu ? 56 : 120;
  static constexpr int tallest = onGpu ? 16 : 32;
  static constexpr int pitch = widest + 2 * widestRadius;
  static constexpr int laplacianFloats = pitch * (tallest + 2 * widestRadius);
  static constexpr int layer = pitch * tallest;

 public:
  static constexpr int floats = laplacianFloats + 5 * layer;

  static Tiling tilesOf(const Planes& planes) { return {planes, widest, tallest}; }

  explicit FourOrientations(double radiansPerCell)
      : straight_(radiansPerCell), slanted_(radiansPerCell / std::numbers::sqrt2) {}

  /// Calls `use(y, x, energies)` for the Laplacian that `Taps` makes of a plane of that size.
  template <int Taps, class Crew, class Use>
  VOXLOOM_KERNEL void of(const Crew& crew, Plane input, int width, int height, Tile tile, const Use& use) const {
    float* const downed = crew.scratch() + laplacianFloats;
    storeLaplacian<Taps>(crew, input, width, height, tile);
    crew.fill(tile.height, tile.width + 2 * widestRadius, [&]<class V>(V, int row, int column) {
      const float* centre = crew.scratch() + ((row + widestRadius) * pitch + column);
      const auto down = [&](int offset) { return lanes::load<V>(centre + Index{offset} * pitch); };
      const Quadrature<V> straight = straight_.weigh<V>(down);
      const Quadrature<V> slanted = slanted_.weigh<V>(down);
      const std::array<V, 5> sums{straight.even, straight.odd, slanted.even, slanted.odd, Binomial<9>::weigh<V>(down)};
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < 5; ++i) {
        lanes::store<V>(downed + (i * layer + row * pitch + column), sums[i]);
      }
    });
    crew.fill(tile.height, tile.width, [&]<class V>(V, int row, int column) {
      const auto along = [&](int which) {
        const float* centre = downed + (which * layer + row * pitch + column + widestRadius);
        return [centre](int offset) { return lanes::load<V>(centre + offset); };
      };
      const Quadrature<V> level{Binomial<9>::weigh<V>(along(0)), Binomial<9>::weigh<V>(along(1))};
      const Quadrature<V> ofEven = slanted_.weigh<V>(along(2));
      const Quadrature<V> ofOdd = slanted_.weigh<V>(along(3));
      const int x = tile.left + column;
      const int y = tile.top + row;
      const V gain = Binomial<9>::borderGain<V>(x, width) * Binomial<9>::borderGain<float>(y, height);
      use(y, x,
          std::array<V, 4>{level.magnitude() * gain, energyOf(ofEven, ofOdd, -1) * gain,
                           straight_.weigh<V>(along(4)).magnitude() * gain, energyOf(ofEven, ofOdd) * gain});
    });
  }

 private:
  /// Around the tile too, with 0 beyond the plane's edge.
  template <int Taps, class Crew>
  VOXLOOM_KERNEL static void storeLaplacian(const Crew& crew, Plane input, int width, int height, Tile tile) {
    const Tile around{tile.left - widestRadius, tile.top - widestRadius, tile.width + 2 * widestRadius,
                      tile.height + 2 * widestRadius};
    Tile inside{.left = lanes::max(around.left, 0), .top = lanes::max(around.top, 0)};
    inside.width = lanes::min(around.left + around.width, width) - inside.left;
    inside.height = lanes::min(around.top + around.height, height) - inside.top;
    const auto store = [&](int row, int column, auto value) {
      lanes::store(crew.scratch() + (row * pitch + column), value);
    };
    if (inside.width < around.width || inside.height < around.height) {
      crew.fill(around.height, around.width, [&]<class V>(V, int row, int column) { store(row, column, V(0)); });
    }
    Band<1, pitch, tallest + 2 * widestRadius>(crew.scratch() + laplacianFloats, inside, width, height)
        .lowPass<Taps>(crew, input, [&](int y, int x, auto smooth) {
          store(y - around.top, x - around.left, input(smooth, y, x) - smooth);
        });
  }

  Wave straight_;
  Wave slanted_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
