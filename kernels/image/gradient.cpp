#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

template <class T, int Axis>
struct CentralDifferences {
  static constexpr int axis = Axis;
  static constexpr int run = 8;

  /// One over twice the spacing.
  Vector3<T> scale;

  template <class Around>
  VOXLOOM_KERNEL auto operator()(const Around& around) const {
    using V = Around::Lanes;
    std::array<V, run> magnitudes;
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < run; ++i) {
      const auto at = [&](int x, int y, int z) { return Axis == 1 ? around(x, y + i, 0) : around(x, y, z + i); };
      const V x = (at(1, 0, 0) - at(-1, 0, 0)) * scale[0];
      const V y = (at(0, 1, 0) - at(0, -1, 0)) * scale[1];
      const V z = Axis == 1 ? V(0) : (at(0, 0, 1) - at(0, 0, -1)) * scale[2];
      magnitudes[i] = lanes::fma(x, x, lanes::fma(y, y, z * z));
    }
    // Apart, since a GPU's root has a branch, before which it starts none of the later loads.
    VOXLOOM_UNROLL_ALL
    for (V& magnitude : magnitudes) {
      magnitude = lanes::sqrt(magnitude);
    }
    return magnitudes;
  }
};

}  // namespace

template <class T>
void GradientMagnitude<T>::operator()(Backend& executor) const {
  const Vector3<T> scale{static_cast<T>(0.5 / spacing[0]), static_cast<T>(0.5 / spacing[1]),
                         static_cast<T>(0.5 / spacing[2])};
  auto job = static_cast<const Neighbourhoods<T>&>(*this);
  job.radius = {1, 1, job.size[2] > 1 ? 1 : 0};
  job.size[2] > 1 ? pickInRuns(executor, job, CentralDifferences<T, 2>{scale})
                  : pickInRuns(executor, job, CentralDifferences<T, 1>{scale});
}

template void GradientMagnitude<float>::operator()(Backend&) const;
template void GradientMagnitude<double>::operator()(Backend&) const;

}  // namespace voxloom::image
