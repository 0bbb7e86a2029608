#pragma once

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {

struct Measurement {
  /// Which volume of the image holds it.
  int volume = 0;
  /// In s/mm².
  double b = 0;
  /// Of length one, or zero.
  Vector3<double> direction{};
  /// Further regressors of the tensor fit.
  std::vector<double> confounds;
};

/// Measurements as arrays on a device, padded with zeros so that any team can load whole slots.
template <class T>
struct ProtocolView {
  int count;
  int padded;
  const T* b;
  /// sqrt(b) times the direction, so that b cos² is one squared dot product.
  Vector3<const T*> gradient;
  /// 1, and 0 in the padding.
  const T* used;
  /// From one voxel's rows to the next's; 0 if all share them.
  Index voxelStride;

  [[nodiscard]] VOXLOOM_ANYWHERE const T* confound(int which) const { return used + Index{which + 1} * padded; }

  /// That of one voxel of a batch.
  [[nodiscard]] VOXLOOM_ANYWHERE ProtocolView of(Index item) const {
    const Index offset = item * voxelStride;
    return {count,         padded, b + offset, {gradient[0] + offset, gradient[1] + offset, gradient[2] + offset},
            used + offset, 0};
  }
};

class Protocol {
 public:
  Protocol(Executor& executor, const std::vector<Measurement>& measurements);

  /// With rows for each of so many voxels, which BendGradients fills.
  [[nodiscard]] Protocol forEachVoxel(Executor& executor, Index voxels) const;

  [[nodiscard]] int confounds() const { return confounds_; }
  [[nodiscard]] int rows() const { return 5 + confounds_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int padded() const { return roundUp(count_, 32); }
  [[nodiscard]] double largestB() const { return largestB_; }
  [[nodiscard]] const int* volumes() const { return volumes_.data(); }

  template <class T>
  [[nodiscard]] T* data() const {
    return std::get<Buffer<T>>(rows_).data();
  }

  template <class T>
  [[nodiscard]] ProtocolView<T> view() const {
    const auto row = [&](Index index) { return data<T>() + index * padded(); };
    return {.count = count_,
            .padded = padded(),
            .b = row(0),
            .gradient = {row(1), row(2), row(3)},
            .used = row(4),
            .voxelStride = voxelStride_};
  }

 private:
  int count_;
  int confounds_;
  Index voxelStride_ = 0;
  double largestB_ = 0;
  Buffer<int> volumes_;
  std::tuple<Buffer<float>, Buffer<double>> rows_;
};

}  // namespace voxloom::diffusion
