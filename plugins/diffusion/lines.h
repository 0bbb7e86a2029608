#pragma once

#include <array>

#include "framework/data/table.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {

/// Builds a table of streamlines, numbered from 1, with their points in the world (LPS).
class Lines {
 public:
  static constexpr std::array axisNames{"world_x", "world_y", "world_z"};

  void reserve(std::size_t points) {
    for (Table::Numbers& column : columns_) {
      column.reserve(points);
    }
  }

  void add(const Vector3<double>& point) {
    columns_[0].push_back(number_);
    for (int axis = 0; axis < 3; ++axis) {
      columns_.at(axis + 1).push_back(point[axis]);
    }
  }

  void endLine() { ++number_; }

  [[nodiscard]] Table table() && { return tableOf(std::move(columns_)); }

  /// The lines' numbers, then the three coordinates.
  static Table tableOf(std::array<Table::Numbers, 4> cells) {
    std::vector<Table::Column> columns;
    columns.push_back({"object", std::move(cells[0])});
    for (int axis = 0; axis < 3; ++axis) {
      columns.push_back({axisNames.at(axis), std::move(cells.at(axis + 1))});
    }
    return Table(std::move(columns), Table::Shape::Lines);
  }

 private:
  std::array<Table::Numbers, 4> columns_;
  double number_ = 1;
};

}  // namespace voxloom::diffusion
