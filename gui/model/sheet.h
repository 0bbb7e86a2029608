#pragma once

#include <functional>

#include "framework/data/table.h"
#include "gui/render/scene.h"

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
  /// Changes such a node's table. If pixel positions change, those in the world and on the sky follow them, or are
  /// dropped unless they came from this grid.
  static void edit(Node& node, const std::optional<ImageInfo>& grid,
                   const std::function<void(const Table&, Sheet&)>& change);

  /// A copy of a row, or zeros, before row `at`.
  void insertRow(std::size_t at, std::optional<std::size_t> like);
  /// Does nothing if there is no such column.
  void set(std::size_t row, std::string_view column, double value);

  Table::Shape shape;
  std::string frame;
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
};

}  // namespace voxloom::gui
