#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "framework/data/data.h"

namespace voxloom {

/// Named columns of equal length.
class Table : public DataOf<Table> {
 public:
  static constexpr std::string_view typeName = "table";

  /// NaN stands for an empty cell.
  using Numbers = std::vector<double>;
  using Texts = std::vector<std::string>;

  struct Column {
    std::string name;
    std::variant<Numbers, Texts> cells;

    /// Numbers have as many digits as bring them back exactly.
    [[nodiscard]] std::string text(std::size_t row) const;
  };

  /// What the rows are, for viewers. All but None have the columns x, y and perhaps z, in pixels of the image that
  /// they belong to. Over an image of the sky, the columns ra and dec, in degrees, come first. Lines that belong to no
  /// image have only world_x, world_y and world_z, in LPS.
  enum class Shape : std::uint8_t {
    None,
    /// A pixel's centre is at its index.
    Points,
    /// Open paths through such points. A path ends where the column `object` changes.
    Lines,
    /// Closed rings, in pixel corners: pixel 0 spans 0 to 1. A ring ends where `object` or `ring` changes.
    Polygons,
  };

  static constexpr std::array shapeNames{"none", "points", "lines", "polygons"};

  /// Throws if two columns share a name or differ in length.
  explicit Table(std::vector<Column> columns, Shape shape = Shape::None, std::string frame = "");

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] Shape shape() const { return shape_; }
  /// The coordinate system of world_x and world_y, if they are on a map; see Chart::otherFrame.
  [[nodiscard]] const std::string& frame() const { return frame_; }
  [[nodiscard]] Summary summary() const override;

  /// Names match in any letter case. Null if there is no such column.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// Throws, naming the column or the cell, unless there is such a column of numbers.
  [[nodiscard]] const Numbers& numbers(std::string_view name) const;

 private:
  std::vector<Column> columns_;
  Shape shape_;
  std::string frame_;
};

}  // namespace voxloom
