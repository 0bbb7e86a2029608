#pragma once

// The part of a picture whose statistics count. Its points count from its own corner.

#include "kernels/contours/cumulated.h"
#include "plugins/contours/scene.h"

namespace voxloom::contours {

/// The sums of a lattice of at most 32 x 32 cells.
struct Cells {
  std::vector<int> columns;
  std::vector<int> rows;
  /// [row][column] over all cells above and to the left.
  std::vector<Sums> summed;

  [[nodiscard]] Point count() const {
    return {static_cast<int>(columns.size()) - 1, static_cast<int>(rows.size()) - 1};
  }
  [[nodiscard]] Point cornerOf(Point cell) const { return {columns[cell.x], rows[cell.y]}; }
  [[nodiscard]] Sums at(Point cell) const;
};

class Window {
 public:
  /// The region is one slice of the scene, and counts from its first pixel.
  Window(Executor& executor, const Scene& scene, const Region& region, Blocks blocks = {});

  [[nodiscard]] Executor& executor() const { return executor_; }
  [[nodiscard]] const Cumulated& table() const { return table_; }
  [[nodiscard]] const Criterion& criterion() const { return criterion_; }
  [[nodiscard]] Point size() const { return table_.size; }

  [[nodiscard]] std::vector<Sums> sumsOf(const std::vector<Edge>& edges) const;
  [[nodiscard]] Cells cellsIn(Edge box) const;
  /// The one that differs most from the rest, if any does.
  [[nodiscard]] std::optional<Edge> bestRectangle() const;

 private:
  [[nodiscard]] double estimatedWeight(Blocks blocks) const;

  Executor& executor_;
  Cumulated table_;
  Buffer<Cumulated::Record> records_;
  Criterion criterion_;
};

}  // namespace voxloom::contours
