#pragma once

// Lenstool's catalogues of galaxies and of multiple images: rows of id, x, y, a, b, angle and two more numbers.

#include "kernels/lensing/lens.h"
#include "plugins/lensing/lines.h"

namespace voxloom::lensing {

struct Catalogue : DataOf<Catalogue> {
  static constexpr std::string_view typeName = "lens-catalogue";

  struct Row {
    Line line;
    /// The point that a #REFERENCE line above it counts arcseconds from.
    std::optional<SkyPoint> origin;

    /// Without an origin it is in degrees, or else in the model's own coordinates.
    [[nodiscard]] Place placeIn(const Model& model, bool inDegrees) const;
  };

  explicit Catalogue(const std::vector<Line>& lines);

  [[nodiscard]] Summary summary() const override { return {{"rows", std::to_string(rows.size())}}; }

  std::vector<Row> rows;
};

FileFormat catalogueFormat();

}  // namespace voxloom::lensing
