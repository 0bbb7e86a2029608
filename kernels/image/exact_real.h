#pragma once

#include "kernels/core/pixel_type.h"

namespace voxloom::image {

/// The floating-point type that holds each value of T, but for whole numbers beyond 2^53.
template <class T>
using ExactReal = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

inline PixelType exactRealOf(PixelType type) {
  return withPixelType(type, []<class T>(T) { return pixelTypeOf<ExactReal<T>>(); });
}

}  // namespace voxloom::image
