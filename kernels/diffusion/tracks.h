#pragma once

// Streamlines through fibre directions. Places are in voxels, whose centres lie at their indices. All arithmetic is
// rounded as IEEE 754 says, so that a CPU and a GPU follow the very same lines.

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {

struct alignas(16) LocalFibre {
  /// Of length one, or zero.
  Vector3<float> direction;
  float fraction;
};

/// From images with volumes for each sample of fibre 1, then of fibre 2, and so on.
struct GatherFibres {
  /// Three volumes for each, or else null, and the angles.
  const float* dyads;
  const float* theta;
  const float* phi;
  const float* fractions;
  Index volumeStride;
  int fibres;
  int samples;
  Index count;
  const Index* voxels;
  /// [count][samples][fibres]
  LocalFibre* gathered;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// All that a line needs to know of a voxel.
struct alignas(8) Terrain {
  static constexpr int mostWaypoints = 14;
  static constexpr std::uint16_t excludes = 1 << mostWaypoints;
  static constexpr std::uint16_t stops = 2 << mostWaypoints;

  /// Its place among the gathered fibres; negative where no line may go.
  std::int32_t slot = -1;
  /// 0 for none.
  std::uint16_t label = 0;
  /// The two above, and a bit for each waypoint.
  std::uint16_t flags = 0;
};

struct Tracking {
  Vector3<int> size;
  const Terrain* terrain;
  const LocalFibre* gathered;
  int fibres;
  /// 0 to interpolate one set of directions, rather than draw from samples.
  int samples;

  /// From a fibre's direction to one step along it.
  Matrix3<float> toStep;
  float leastCosine;
  float leastFraction;
  /// Each way from the seed.
  int mostSteps;
  /// Both ways together.
  int fewestSteps;
  int waypoints;

  /// Line i starts in seeds[i / linesPerSeed].
  const Index* seeds;
  Index seedCount;
  Index linesPerSeed;
  std::uint64_t seed;
};

/// Steps either way from the seed; none for a line that is not kept.
struct Halves {
  std::uint16_t forward;
  std::uint16_t backward;

  [[nodiscard]] VOXLOOM_ANYWHERE int steps() const { return forward + backward; }
};

/// Adds the lines that are kept to the counts, either of which may be null.
struct TraceLines {
  Tracking tracking;
  Index first;
  Index count;
  Halves* halves;
  /// Lines through each voxel.
  std::uint32_t* visits;
  /// [labels][labels]: lines between two labels, with label 1 first.
  std::uint32_t* connections;
  int labels;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Traces lines again, for their points.
struct WriteLines {
  struct Line {
    Index number;
    /// Where its seed goes among the points.
    Index middle;
  };

  Tracking tracking;
  Index count;
  const Line* lines;
  Vector3<float>* points;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::diffusion
