#pragma once

#include <array>

#include "kernels/core/portable.h"

namespace voxloom {

template <class T>
using Vector3 = std::array<T, 3>;
/// Indexed [row][column].
template <class T>
using Matrix3 = std::array<Vector3<T>, 3>;

template <class T>
VOXLOOM_ANYWHERE constexpr T dot(const Vector3<T>& a, const Vector3<T>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

template <class T>
VOXLOOM_ANYWHERE constexpr Vector3<T> cross(const Vector3<T>& a, const Vector3<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <class T>
VOXLOOM_ANYWHERE constexpr Vector3<T> multiply(const Matrix3<T>& m, const Vector3<T>& v) {
  return {dot(m[0], v), dot(m[1], v), dot(m[2], v)};
}

template <class T>
VOXLOOM_ANYWHERE constexpr T determinant(const Matrix3<T>& m) {
  return dot(m[0], cross(m[1], m[2]));
}

}  // namespace voxloom
