#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// Each layer across the run is summed once. A `Fixed` radius is that of a flat square if `Axis` is 1, and of a cube if
/// it is 2; their loads all start together.
template <class T, int Fixed, int Axis>
struct Lee {
  static constexpr int axis = Axis;
  static constexpr int run = 8;

  Vector3<int> radius;
  T perPixel;
  T perLook;

  template <class V>
  struct Sums {
    V values{0};
    V squares{0};
  };

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V estimate(V value, const Sums<V>& box) const {
    const V mean = box.values * perPixel;
    const V variance = lanes::fma(-mean, mean, box.squares * perPixel);
    const V speckle = mean * mean * perLook;
    const V keep = lanes::select(variance > speckle, T(1) - speckle / variance, V(0));
    return lanes::fma(keep, value - mean, mean);
  }

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    using V = Around::Lanes;
    const Vector3<int> reach = Fixed > 0 ? squareOrCube<Fixed, Axis>() : radius;
    const auto at = [&](int x, int across, int along) {
      return Axis == 1 ? around(x, along, across) : around(x, across, along);
    };
    std::array<Sums<V>, run> boxes;
    const auto takeLayer = [&](int along) {
      Sums<V> layer;
      for (int across = -reach[3 - Axis]; across <= reach[3 - Axis]; ++across) {
        for (int x = -reach[0]; x <= reach[0]; ++x) {
          const V value = at(x, across, along);
          layer = {layer.values + value, lanes::fma(value, value, layer.squares)};
        }
      }
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < run; ++i) {
        if (along >= i - reach[Axis] && along <= i + reach[Axis]) {
          boxes[i] = {boxes[i].values + layer.values, boxes[i].squares + layer.squares};
        }
      }
    };
    forEachRowOfRun<run, Fixed>(reach[Axis], takeLayer);
    std::array<V, run> estimates;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < run; ++i) {
      estimates[i] = estimate(at(0, 0, i), boxes[i]);
    }
    return estimates;
  }
};

template <int Fixed, int Axis, class T>
bool tryLee(Backend& executor, const Despeckle<T>& job) {
  const bool fits = Fixed == 0 || job.radius == squareOrCube<Fixed, Axis>();
  if (fits) {
    const auto [x, y, z] = job.radius;
    const auto pixels = static_cast<T>((2 * x + 1) * (2 * y + 1) * (2 * z + 1));
    pickInRuns(executor, job, Lee<T, Fixed, Axis>{job.radius, 1 / pixels, static_cast<T>(1 / job.looks)});
  }
  return fits;
}

}  // namespace

template <class T>
void Despeckle<T>::operator()(Backend& executor) const {
  if constexpr (std::is_same_v<T, float>) {
    if (tryLee<1, 1>(executor, *this) || tryLee<2, 1>(executor, *this) || tryLee<3, 1>(executor, *this) ||
        tryLee<1, 2>(executor, *this) || tryLee<2, 2>(executor, *this)) {
      return;
    }
  }
  tryLee<0, 1>(executor, *this);
}

template void Despeckle<float>::operator()(Backend&) const;
template void Despeckle<double>::operator()(Backend&) const;

}  // namespace voxloom::image
