#pragma once

// A surface in 3-D is where a smooth field of evidence for the target passes through 0.

#include "kernels/contours/levels.h"
#include "kernels/core/vector3.h"

namespace voxloom::contours {

/// For each law, a voxel's log-likelihood ratio is a quadratic in its levels. It is 0 for one that is left out.
struct Evidence {
  /// Levels are counted from these, so that floats hold their squares well.
  std::array<float, mostChannels> centre{};
  std::array<float, mostChannels> linear{};
  std::array<float, mostChannels> square{};
  float constant = 0;
};

/// The evidence alone or, given a field of the neighbours' beliefs from -1 to 1, tanh((evidence + pull * field) / 2).
struct WeighEvidence {
  Levels levels;
  Index count;
  Evidence evidence;
  float* output;
  const float* field = nullptr;
  float pull = 0;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// The sums over the voxels of the mask, and over all.
struct SumInside {
  Levels levels;
  Index count;
  const std::uint8_t* mask;

  std::array<Sums, 2> operator()(CpuExecutor& executor) const;
  std::array<Sums, 2> operator()(CudaExecutor& executor) const;
};

/// 255 in the ellipsoid that fills each box, and else 0.
struct PaintOvals {
  struct Box {
    Vector3<Index> start;
    Vector3<Index> size;
  };

  const std::vector<Box>* boxes;
  std::uint8_t* mask;
  Vector3<Index> size;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Counts the voxels of each mask and of both.
struct CompareMasks {
  struct Result {
    Index first;
    Index second;
    Index both;
    /// The farthest that a voxel of either lies from the other.
    float farthest;
  };

  std::array<const std::uint8_t*, 2> masks;
  /// To each mask.
  std::array<const float*, 2> distances;
  Index count;

  Result operator()(CpuExecutor& executor) const;
  Result operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
