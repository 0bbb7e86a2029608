#include "kernels/lensing/light.h"

#include "kernels/core/atomics.h"
#include "kernels/core/fast_math.h"
#include "kernels/core/launch.h"

namespace voxloom::lensing {
namespace {

VOXLOOM_KERNEL Place sourceOf(const SourcePlaces& places, Index row, Index column) {
  const Index node = row * places.window.size[0] + column;
  const Place at = places.lattice.at(static_cast<double>(places.window.first[0] + column),
                                     static_cast<double>(places.window.first[1] + row));
  return {at[0] - places.deflection[0][node], at[1] - places.deflection[1][node]};
}

VOXLOOM_KERNEL Place indexIn(const SourceGrid& grid, Place place) {
  const auto along = [&](const Place& row) {
    return row[0] * (place[0] - grid.origin[0]) + row[1] * (place[1] - grid.origin[1]);
  };
  return {along(grid.toIndex[0]), along(grid.toIndex[1])};
}

/// -1 outside. The index is whole.
VOXLOOM_KERNEL Index pixelAt(const SourceGrid& grid, double x, double y) {
  const bool inside =
      x >= 0 && y >= 0 && x < static_cast<double>(grid.size[0]) && y < static_cast<double>(grid.size[1]);
  return inside ? static_cast<Index>(y) * grid.size[0] + static_cast<Index>(x) : -1;
}

struct ShadeRow {
  Shade job;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index column) const {
    const auto source = lanes::fromEachLane<V>([&](int lane) {
      const Place place = sourceOf(job.places, row, column + lane);
      return std::array{static_cast<float>(place[0]), static_cast<float>(place[1])};
    });
    V sum(0);
    for (int index = 0; index < job.galaxyCount; ++index) {
      const Galaxy& galaxy = job.galaxies[index];
      const auto along = [&](const std::array<float, 2>& axis) {
        return lanes::fma(source[0] - galaxy.centre[0], axis[0], (source[1] - galaxy.centre[1]) * axis[1]);
      };
      const V x = along(galaxy.toUnit[0]);
      const V y = along(galaxy.toUnit[1]);
      const V exponent = lanes::fastExp2(lanes::fastLog2(lanes::fma(x, x, lanes::fma(y, y, 1e-30F))) * galaxy.power);
      // Much less would soon be denormal, which is slow.
      sum = lanes::fma(lanes::select(exponent < 60.F, lanes::fastExp2(-lanes::min(exponent, 60.F)), 0.F), galaxy.peak,
                       sum);
    }
    std::array<float, lanes::width<V>> ofGalaxies;
    lanes::store<V>(ofGalaxies.data(), sum);
    for (int lane = 0; lane < lanes::width<V>; ++lane) {
      finish(row, column + lane, ofGalaxies[lane]);
    }
  }

  VOXLOOM_KERNEL void finish(Index row, Index column, float ofGalaxies) const {
    const int components = job.grid.components;
    float* const pixel = job.output + (row * job.places.window.size[0] + column) * components;
    for (int component = 0; component < components && job.galaxyCount > 0; ++component) {
      pixel[component] += job.share * ofGalaxies;
    }
    const auto [x, y] = indexIn(job.grid, sourceOf(job.places, row, column));
    if (job.picture == nullptr ||
        !(x > -1 && y > -1 && x < static_cast<double>(job.grid.size[0]) && y < static_cast<double>(job.grid.size[1]))) {
      return;
    }
    for (int corner = 0; corner < 4; ++corner) {
      const double left = std::floor(x) + (corner & 1);
      const double top = std::floor(y) + (corner >> 1);
      const Index from = pixelAt(job.grid, left, top);
      const auto weight = static_cast<float>((1 - std::abs(x - left)) * (1 - std::abs(y - top))) * job.share;
      for (int component = 0; component < components && from >= 0; ++component) {
        const float value = job.picture[from * components + component];
        pixel[component] += std::isfinite(value) ? weight * value : 0;
      }
    }
  }
};

struct CollectPixel {
  Collect job;

  VOXLOOM_KERNEL void operator()(Index node) const {
    const int components = job.grid.components;
    const float* values = job.picture + node * components;
    bool counts = job.mask == nullptr || job.mask[node] != 0;
    for (int component = 0; component < components; ++component) {
      counts = counts && std::isfinite(values[component]);
    }
    const Index width = job.places.window.size[0];
    const auto [x, y] = indexIn(job.grid, sourceOf(job.places, node / width, node % width));
    const Index pixel = counts ? pixelAt(job.grid, std::floor(x + 0.5), std::floor(y + 0.5)) : -1;
    for (int component = 0; component <= components && pixel >= 0; ++component) {
      atomics::add<Index>(job.sums[pixel * (components + 1) + component],
                          component < components ? static_cast<Index>(lanes::round(values[component] / job.unit)) : 1);
    }
  }
};

struct AveragePixel {
  Average job;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    const int components = job.grid.components;
    const Index* sums = job.sums + pixel * (components + 1);
    const auto rays = static_cast<double>(sums[components]);
    job.coverage[pixel] = static_cast<float>(rays * job.coveragePerRay);
    for (int component = 0; component < components; ++component) {
      job.means[pixel * components + component] =
          rays > 0 ? static_cast<float>(static_cast<double>(sums[component]) * job.unit / rays) : 0;
    }
  }
};

}  // namespace

void Shade::operator()(Backend& executor) const {
  forEachInRows<float>(executor, places.window.size[1], places.window.size[0], ShadeRow{*this});
}

void Collect::operator()(Backend& executor) const { forEach(executor, places.window.nodes(), CollectPixel{*this}); }

void Average::operator()(Backend& executor) const {
  forEach(executor, grid.size[0] * grid.size[1], AveragePixel{*this});
}

}  // namespace voxloom::lensing
