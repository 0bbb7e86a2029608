#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {

enum class Connectivity : std::uint8_t {
  /// 4 neighbours in 2-D, and 6 in 3-D.
  Face,
  /// 8 and 26.
  Full,
};

/// Numbers the connected parts of a mask from 1, in the order in which their first pixels lie in memory, and returns
/// how many there are. The background is 0. Throws if the mask's rows hold about 2^32 runs of pixels or more.
struct LabelComponents {
  const std::uint8_t* mask;
  std::uint32_t* labels;
  Vector3<Index> size;
  Connectivity connectivity = Connectivity::Face;
  /// Parts with fewer pixels become background.
  Index smallest = 1;

  Index operator()(CpuExecutor& executor) const;
  Index operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
