#pragma once

// A scan's gradients in the forms that other programs take. Directions are of length one or zero, in the world (LPS).

#include "plugins/diffusion/gradients.h"
#include "plugins/diffusion/measurements.h"

namespace voxloom::diffusion {

struct GradientTable : DataOf<GradientTable> {
  static constexpr std::string_view typeName = "gradient table";

  explicit GradientTable(std::vector<Measurement> given) : measurements(std::move(given)) {}

  [[nodiscard]] Summary summary() const override { return {{"volumes", std::to_string(measurements.size())}}; }

  std::vector<Measurement> measurements;
};

struct Scan : DataOf<Scan> {
  static constexpr std::string_view typeName = "diffusion scan";

  Scan(Image volumes, std::vector<Measurement> given) : image(std::move(volumes)), measurements(std::move(given)) {}

  [[nodiscard]] Summary summary() const override { return image.summary(); }

  /// With a volume for each measurement.
  Image image;
  std::vector<Measurement> measurements;
};

}  // namespace voxloom::diffusion
