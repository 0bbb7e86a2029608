#pragma once

#include <array>

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"
#include "kernels/image/exact_real.h"

namespace voxloom::image {

/// Values that lie as [volume][z][y][x][component].
struct Layout {
  Index components = 1;
  std::array<Index, 4> size{};

  [[nodiscard]] Index values() const { return components * size[0] * size[1] * size[2] * size[3]; }
  /// For fillLines, whose `line` is then a component, y, z and a volume.
  [[nodiscard]] std::array<Index, 4> rows() const { return {components, size[1], size[2], size[3]}; }
  [[nodiscard]] VOXLOOM_ANYWHERE Index startOf(const std::array<Index, 4>& row) const {
    return ((row[3] * size[2] + row[2]) * size[1] + row[1]) * size[0] * components + row[0];
  }
};

/// Calls `visit(const T*)` for float32 or float64.
template <class Visitor>
void visitReal(AnyPixels pixels, const Visitor& visit) {
  pixels.type == PixelType::Float64 ? visit(static_cast<const double*>(pixels.data))
                                    : visit(static_cast<const float*>(pixels.data));
}

/// The same for the common types, which are those two, uint8 and uint16. Others are converted first, to spare build
/// time.
template <class Visitor>
void visitCommon(AnyPixels pixels, const Visitor& visit) {
  if (pixels.type == PixelType::UInt8) {
    visit(static_cast<const std::uint8_t*>(pixels.data));
  } else if (pixels.type == PixelType::UInt16) {
    visit(static_cast<const std::uint16_t*>(pixels.data));
  } else {
    visitReal(pixels, visit);
  }
}

}  // namespace voxloom::image
