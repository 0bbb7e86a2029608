#include "kernels/diffusion/voxels.h"

#include "kernels/core/reduce.h"

namespace voxloom::diffusion {
namespace {

constexpr std::uint8_t hasSignal = 1;
constexpr std::uint8_t notFinite = 2;

template <class Stored>
struct Inspect {
  /// The CPU streams through a run of voxels one volume at a time.
  static constexpr Index run = onGpu ? 1 : 2048;

  SignalImage image;
  const std::uint8_t* mask;
  const int* volumes;
  int count;
  Deviations deviations;
  std::uint8_t* verdicts;

  VOXLOOM_KERNEL void operator()(Index task) const {
    const Index first = task * run;
    const Index length = lanes::min(image.voxels - first, run);
    std::array<std::uint8_t, run> found{};
    for (int i = 0; i < count; ++i) {
      const Stored* values =
          static_cast<const Stored*>(image.pixels.data) + volumes[i] * image.volumeStride + first * image.voxelStride;
      for (Index j = 0; j < length; ++j) {
        const auto value = static_cast<float>(values[j * image.voxelStride]);
        const bool finite = lanes::abs(value) <= strongestSignal;
        found[j] |= (value > faintestSignal ? hasSignal : 0) | (finite ? 0 : notFinite);
      }
    }
    for (int entry = 0; deviations.data != nullptr && entry < 9; ++entry) {
      for (Index j = 0; j < length; ++j) {
        found[j] |= lanes::abs(deviations.at(first + j, entry)) <= strongestSignal ? 0 : notFinite;
      }
    }
    for (Index j = 0; j < length; ++j) {
      verdicts[first + j] = mask == nullptr || mask[first + j] != 0 ? found[j] : 0;
    }
  }
};

struct IsUsable {
  const std::uint8_t* verdicts;
  VOXLOOM_ANYWHERE Index operator()(Index voxel) const { return verdicts[voxel] == hasSignal ? 1 : 0; }
};

struct IsNotFinite {
  const std::uint8_t* verdicts;
  VOXLOOM_ANYWHERE Index operator()(Index voxel) const { return (verdicts[voxel] & notFinite) != 0 ? 1 : 0; }
};

struct Compact {
  IsUsable usable;
  const Index* positions;
  Index* voxels;

  VOXLOOM_KERNEL void operator()(Index voxel) const {
    if (usable(voxel) != 0) {
      voxels[positions[voxel]] = voxel;
    }
  }
};

template <class Stored, class T>
struct Gather {
  SignalImage image;
  const int* volumes;
  int count;
  int padded;
  VoxelBatch<T> batch;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Stored* values = static_cast<const Stored*>(image.pixels.data) + batch.voxels[item] * image.voxelStride;
    T* signal = batch.signals + item * padded;
    for (int i = 0; i < padded; ++i) {
      signal[i] = i < count ? static_cast<T>(values[volumes[i] * image.volumeStride]) : T{0};
    }
  }
};

struct Bend {
  BendGradients job;
  ProtocolView<double> nominal;
  int rows;
  float* floats;
  double* doubles;

  VOXLOOM_KERNEL void operator()(Index task) const {
    const Index item = task / nominal.padded;
    const Index i = task % nominal.padded;
    const auto set = [&](int row, double value) {
      const Index at = (item * rows + row) * nominal.padded + i;
      floats[at] = static_cast<float>(value);
      doubles[at] = value;
    };
    const Vector3<double> gradient{nominal.gradient[0][i], nominal.gradient[1][i], nominal.gradient[2][i]};
    Vector3<double> bent = gradient;
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto entry = [&](int column) { return job.deviations.at(job.voxels[item], 3 * column + axis); };
      bent[axis] += dot({entry(0), entry(1), entry(2)}, gradient);
      set(1 + axis, bent[axis]);
    }
    set(0, dot(gradient, gradient) > 0 ? dot(bent, bent) : nominal.b[i]);
    for (int row = 4; row < rows; ++row) {
      set(row, nominal.b[Index{row} * nominal.padded + i]);
    }
  }
};

template <class T>
struct Scatter {
  WriteResiduals<T> job;
  int count;
  int padded;

  VOXLOOM_KERNEL void operator()(Index item) const {
    for (int i = 0; i < count; ++i) {
      const Index at = item * padded + i;
      job.residuals.set(job.batch.voxels[item], i, job.rows[at]);
      job.predicted.set(job.batch.voxels[item], i, job.batch.signals[at] - job.rows[at]);
    }
  }
};

}  // namespace

Selection SelectVoxels::operator()(Backend& executor) const {
  const Buffer<std::uint8_t> verdicts = executor.allocate<std::uint8_t>(image.voxels);
  withPixelType(image.pixels.type, [&]<class Stored>(Stored) {
    const Inspect<Stored> inspect{image, mask, protocol->volumes(), protocol->count(), deviations, verdicts.data()};
    forEach(executor, divideUp(image.voxels, Inspect<Stored>::run), inspect, 1);
  });
  const auto total = [&](const auto& counter) {
    return executor.download(reduce(executor, image.voxels, Index{0}, counter, std::plus<Index>())).front();
  };
  const IsUsable usable{verdicts.data()};
  const Selection selection{.voxels = executor.allocate<Index>(total(usable)),
                            .withNonFiniteSignal = total(IsNotFinite{verdicts.data()})};
  const Buffer<Index> positions = executor.allocate<Index>(image.voxels);
  exclusiveSum(executor, image.voxels, usable, positions.data());
  forEach(executor, image.voxels, Compact{usable, positions.data(), selection.voxels.data()});
  return selection;
}

template <class T>
void GatherSignals<T>::operator()(Backend& executor) const {
  withPixelType(image.pixels.type, [&]<class Stored>(Stored) {
    const Gather<Stored, T> gather{image, protocol->volumes(), protocol->count(), protocol->padded(), batch};
    forEach(executor, batch.count, gather, 256);
  });
}

void BendGradients::operator()(Backend& executor) const {
  forEach(executor, count * nominal->padded(),
          Bend{*this, nominal->view<double>(), nominal->rows(), bent->data<float>(), bent->data<double>()});
}

template <class T>
void WriteResiduals<T>::operator()(Backend& executor) const {
  if (predicted.data != nullptr || residuals.data != nullptr) {
    forEach(executor, batch.count, Scatter<T>{*this, protocol->count(), protocol->padded()}, 256);
  }
}

template void WriteResiduals<float>::operator()(Backend&) const;
template void WriteResiduals<double>::operator()(Backend&) const;
template void GatherSignals<float>::operator()(Backend&) const;
template void GatherSignals<double>::operator()(Backend&) const;

}  // namespace voxloom::diffusion
