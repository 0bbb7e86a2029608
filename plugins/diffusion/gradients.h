#pragma once

// The plugin's data types. They need no library, so any program can make them.

#include <algorithm>
#include <format>
#include <vector>

#include "framework/data/data.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {

/// One for each volume, in s/mm².
struct BValues : DataOf<BValues> {
  static constexpr std::string_view typeName = "bvals";

  explicit BValues(std::vector<double> given) : values(std::move(given)) {}

  [[nodiscard]] Summary summary() const override {
    return {{"volumes", std::to_string(values.size())},
            {"largest", std::format("{}", values.empty() ? 0 : std::ranges::max(values))}};
  }

  std::vector<double> values;
};

/// One for each volume, in FSL's frame: along the voxel axes, with x negated if the grid is right-handed.
struct BVectors : DataOf<BVectors> {
  static constexpr std::string_view typeName = "bvecs";

  explicit BVectors(std::vector<Vector3<double>> given) : vectors(std::move(given)) {}

  [[nodiscard]] Summary summary() const override { return {{"volumes", std::to_string(vectors.size())}}; }

  std::vector<Vector3<double>> vectors;
};

}  // namespace voxloom::diffusion
