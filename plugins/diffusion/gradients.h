#pragma once

// The plugin's data types. They need no library, so any program can make them.

#include <algorithm>
#include <cstdint>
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

/// One for each volume.
struct BVectors : DataOf<BVectors> {
  static constexpr std::string_view typeName = "bvecs";

  enum class Frame : std::uint8_t {
    /// Along the voxel axes, with x negated if the grid is right-handed.
    Fsl,
    /// LPS.
    World,
  };

  explicit BVectors(std::vector<Vector3<double>> given, Frame in = Frame::Fsl) : vectors(std::move(given)), frame(in) {}

  [[nodiscard]] Summary summary() const override {
    return {{"volumes", std::to_string(vectors.size())}, {"frame", frame == Frame::Fsl ? "FSL" : "world"}};
  }

  std::vector<Vector3<double>> vectors;
  Frame frame;
};

/// Regressors of no interest: a row of them for each volume.
struct Confounds : DataOf<Confounds> {
  static constexpr std::string_view typeName = "confounds";

  explicit Confounds(std::vector<std::vector<double>> given) : rows(std::move(given)) {}

  [[nodiscard]] std::size_t columns() const { return rows.empty() ? 0 : rows.front().size(); }
  [[nodiscard]] Summary summary() const override {
    return {{"volumes", std::to_string(rows.size())}, {"columns", std::to_string(columns())}};
  }

  std::vector<std::vector<double>> rows;
};

}  // namespace voxloom::diffusion
