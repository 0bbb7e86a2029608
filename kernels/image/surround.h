#pragma once

#include <algorithm>

#include "kernels/core/lanes.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

/// Which cell of a coarse axis covers a cell of a fine one. Each covers equally many, and the last also the remainder.
class Covering {
 public:
  Covering() = default;
  /// For fine >= coarse, and at most 2^16 cells.
  Covering(int fine, int coarse)
      : reciprocal_(static_cast<std::uint32_t>(0xffffffffU / (fine / coarse))), last_(coarse - 1) {}

  [[nodiscard]] VOXLOOM_KERNEL int operator()(int fine) const {
    return lanes::min(static_cast<int>((std::uint64_t{static_cast<std::uint32_t>(fine + 1)} * reciprocal_) >> 32),
                      last_);
  }

 private:
  std::uint32_t reciprocal_ = 0;
  int last_ = 0;
};

/// One-sided, it keeps only where the centre is the stronger.
template <class V>
VOXLOOM_KERNEL V contrastOf(V centre, V surround, bool oneSided) {
  const V difference = centre - surround;
  return lanes::max(difference, difference * (oneSided ? 0.F : -1.F));
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
