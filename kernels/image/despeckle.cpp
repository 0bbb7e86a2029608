#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// Each row is summed once for a whole run. A `Fixed` radius is that of a flat square, whose loads all start together.
template <class T, int Fixed>
struct Lee {
  static constexpr int axis = 1;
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
    const Vector3<int> reach = Fixed > 0 ? Vector3<int>{Fixed, Fixed, 0} : radius;
    std::array<Sums<V>, run> boxes;
    const auto takeRow = [&](int y) {
      Sums<V> row;
      for (int z = -reach[2]; z <= reach[2]; ++z) {
        for (int x = -reach[0]; x <= reach[0]; ++x) {
          const V value = around(x, y, z);
          row = {row.values + value, lanes::fma(value, value, row.squares)};
        }
      }
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < run; ++i) {
        if (y >= i - reach[1] && y <= i + reach[1]) {
          boxes[i] = {boxes[i].values + row.values, boxes[i].squares + row.squares};
        }
      }
    };
    forEachRowOfRun<run, Fixed>(reach[1], takeRow);
    std::array<V, run> estimates;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < run; ++i) {
      estimates[i] = estimate(around(0, i, 0), boxes[i]);
    }
    return estimates;
  }
};

template <int Fixed, class T>
void despeckle(Backend& executor, const Despeckle<T>& job) {
  if constexpr (Fixed > 0) {
    if (job.radius != Vector3<int>{Fixed, Fixed, 0}) {
      despeckle<Fixed - 1>(executor, job);
      return;
    }
  }
  const auto [x, y, z] = job.radius;
  const int pixels = (2 * x + 1) * (2 * y + 1) * (2 * z + 1);
  pickInRuns(executor, job, Lee<T, Fixed>{job.radius, T(1) / static_cast<T>(pixels), static_cast<T>(1 / job.looks)});
}

}  // namespace

template <class T>
void Despeckle<T>::operator()(Backend& executor) const {
  despeckle<std::is_same_v<T, float> ? 3 : 0>(executor, *this);
}

template void Despeckle<float>::operator()(Backend&) const;
template void Despeckle<double>::operator()(Backend&) const;

}  // namespace voxloom::image
