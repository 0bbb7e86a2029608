#pragma once

#include "framework/data/image.h"

namespace voxloom::contours {

/// A closed surface in the image's world, whose triangles run anticlockwise from outside.
struct Mesh : DataOf<Mesh> {
  static constexpr std::string_view typeName = "mesh";

  std::vector<Vector3<double>> vertices;
  std::vector<std::array<std::uint32_t, 3>> triangles;

  [[nodiscard]] Summary summary() const override;
};

/// The outline of a mask of uint8.
Mesh meshOf(const Image& mask);

std::vector<FileFormat> meshFormats();

}  // namespace voxloom::contours
