#pragma once

#include "framework/data/table.h"
#include "gui/model/scene.h"

namespace voxloom::gui {

/// A table as rows of text, for editing.
struct Sheet {
  explicit Sheet(const Table& table);
  /// With no rows, and the columns that the shape needs.
  Sheet(Table::Shape kind, bool withDepth);

  /// The table that a node of io.table holds.
  static Table tableIn(const Node& node);
  static Table::Shape shapeIn(const Node& node);
  /// Makes such a node hold this one.
  void storeIn(Node& node) const;

  /// A copy of a row, or zeros, before row `at`.
  void insertRow(std::size_t at, std::optional<std::size_t> like);
  /// Does nothing if there is no such column.
  void set(std::size_t row, std::string_view column, double value);

  Table::Shape shape;
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
};

}  // namespace voxloom::gui
