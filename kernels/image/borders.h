#pragma once

#include "kernels/core/portable.h"

namespace voxloom::image {

/// What a filter takes to lie beyond the edge.
enum class Border : std::uint8_t {
  Replicate,
  Zero,
  /// About the outer pixel, which is not repeated.
  Mirror,
  /// Nothing; the result is scaled by the sum of all taps over the sum of those inside.
  Clean,
  /// The mean of the window's pixels that are inside.
  Mean,
};

VOXLOOM_ANYWHERE Index mirrored(Index position, Index length) {
  const Index period = 2 * (length - 1);
  Index distance = position < 0 ? -position : position;
  if (distance > period) {
    distance = period == 0 ? 0 : distance % period;
  }
  return distance < length ? distance : period - distance;
}

/// The position whose value is read, or -1 for a zero. Clean and Mean start from zeros, and are corrected afterwards.
VOXLOOM_ANYWHERE Index sourceOf(Index position, Index length, Border border) {
  if (position >= 0 && position < length) {
    return position;
  }
  if (border == Border::Replicate) {
    return position < 0 ? 0 : length - 1;
  }
  return border == Border::Mirror ? mirrored(position, length) : -1;
}

}  // namespace voxloom::image
