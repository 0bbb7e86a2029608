#pragma once

// The steps of early vision, one at a time and in each slice. Unless it says otherwise, a kernel takes a common type
// and gives its ExactReal.

#include <vector>

#include "kernels/image/layout.h"

namespace voxloom::image {

/// The weights of the low-pass filter with 3, 5 or 9 taps.
std::vector<double> binomialWeights(int taps);

struct Slices {
  AnyPixels input;
  void* output;
  Layout layout;
};

/// Low-passes along x and y in one trip through memory. Only for float32, of one component.
struct LowPass : Slices {
  int taps;
  /// Whether it keeps only the even pixels.
  bool halves;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// The magnitude of the nine-tap low-pass of what Modulate gives, likewise.
struct OrientedEnergy : Slices {
  std::array<double, 2> radiansPerPixel;
  float gain;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct Attenuate : Slices {
  int border;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Multiplies by gain * cos(kx * (x - width / 2) + ky * (y - height / 2)), or by the sine. It takes float32 or float64.
struct Modulate : Slices {
  std::array<double, 2> radiansPerPixel;
  double gain;
  bool sine;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

enum class Contrast : std::uint8_t { Absolute, On, Off };

/// The input is the centre. The surround has its type, and is no larger.
struct CentreSurround : Slices {
  static constexpr Index longestSide = 1 << 16;

  const void* surround;
  Layout coarse;
  Contrast contrast;
  int border;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// From pixels of red, green and blue.
struct Opponents {
  AnyPixels input;
  void* redGreen;
  void* blueYellow;
  Index count;
  float leastBrightness;
  float lower;
  float upper;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
