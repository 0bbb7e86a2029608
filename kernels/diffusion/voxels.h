#pragma once

// From images to batches of voxels, whose signals lie side by side, and back.

#include <array>

#include "kernels/core/pixel_type.h"
#include "kernels/diffusion/protocol.h"

namespace voxloom::diffusion {

/// A diffusion-weighted image, with its measurements along the fourth axis or in the components.
struct SignalImage {
  AnyPixels pixels;
  Index voxels;
  Index voxelStride;
  Index volumeStride;
};

template <class T>
struct VoxelBatch {
  Index count;
  /// Offsets into a volume.
  const Index* voxels;
  /// [voxel][Protocol::padded()], padded with zeros.
  T* signals;
};

/// An output image of one or more volumes; null when nobody asked for it.
template <class T>
struct Map {
  T* data = nullptr;
  Index volumeStride = 0;

  VOXLOOM_ANYWHERE void set(Index voxel, int volume, double value) const {
    if (data != nullptr) {
      data[volume * volumeStride + voxel] = static_cast<T>(value);
    }
  }

  VOXLOOM_ANYWHERE void setVector(Index voxel, int which, const Vector3<double>& vector) const {
    for (int axis = 0; axis < 3; ++axis) {
      set(voxel, 3 * which + axis, vector[axis]);
    }
  }
};

/// Gradient non-linearity: nine volumes that fill a matrix L column by column. A gradient g becomes (I + L) g.
struct Deviations {
  /// Null for none.
  const float* data = nullptr;
  Index volumeStride = 0;

  [[nodiscard]] VOXLOOM_ANYWHERE double at(Index voxel, int entry) const { return data[entry * volumeStride + voxel]; }
};

struct Selection {
  Buffer<Index> voxels;
  Index withNonFiniteSignal = 0;
};

/// The squares of signals beyond these limits leave the range of a float.
inline constexpr float faintestSignal = 1e-12F;
inline constexpr float strongestSignal = 1e12F;

/// Lists the voxels inside the mask in which all values are within the upper limit, and some signal above the lower.
struct SelectVoxels {
  SignalImage image;
  /// Null for the whole image.
  const std::uint8_t* mask;
  const Protocol* protocol;
  Deviations deviations;

  Selection operator()(CpuExecutor& executor) const;
  Selection operator()(CudaExecutor& executor) const;
};

template <class T>
struct GatherSignals {
  SignalImage image;
  const Protocol* protocol;
  VoxelBatch<T> batch;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Fills in the protocol of each voxel.
struct BendGradients {
  const Protocol* nominal;
  Deviations deviations;
  Index count;
  const Index* voxels;
  Protocol* bent;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// From residuals that lie like the batch's signals.
template <class T>
struct WriteResiduals {
  const Protocol* protocol;
  VoxelBatch<T> batch;
  const T* rows;
  Map<T> predicted;
  Map<T> residuals;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
