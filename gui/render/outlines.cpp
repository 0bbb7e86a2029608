#include "gui/render/outlines.h"

#include "framework/data/sky.h"

namespace voxloom::gui {
namespace {

const Table::Numbers* numbersOf(const Table& table, std::string_view name) {
  const Table::Column* column = table.find(name);
  return column == nullptr ? nullptr : std::get_if<Table::Numbers>(&column->cells);
}

bool isInWorld(const Table& table) { return table.find("x") == nullptr && numbersOf(table, "world_z") != nullptr; }

const Table::Numbers* coordinatesOf(const Table& table, const std::string& axis) {
  return numbersOf(table, isInWorld(table) ? "world_" + axis : axis);
}

std::vector<Outline> outlinesThrough(const Table& table, const std::function<Point(std::size_t)>& pointAt) {
  constexpr std::size_t mostPoints = 500000;
  const std::size_t stride = table.shape() == Table::Shape::Lines && isInWorld(table) ? table.rows() / mostPoints : 0;
  const auto changes = [](const Table::Column* column, std::size_t from, std::size_t to) {
    return column != nullptr && std::visit([&](const auto& cells) { return cells[from] != cells[to]; }, column->cells);
  };
  const Table::Column* object = table.shape() == Table::Shape::Points ? nullptr : table.find("object");
  const Table::Column* ring = table.shape() == Table::Shape::Polygons ? table.find("ring") : nullptr;
  const auto firstOfLineAt = [&](std::size_t row) {
    for (row = std::min(row, table.rows() - 1); row > 0 && !changes(object, row - 1, row);) {
      --row;
    }
    return row;
  };
  std::vector<Outline> outlines;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (stride > 0 && !outlines.empty() && changes(object, outlines.back().rows.back(), row)) {
      row = firstOfLineAt(row + stride * outlines.back().rows.size());
    }
    const Point point = pointAt(row);
    if (!point.allFinite()) {
      continue;
    }
    if (outlines.empty() || changes(object, outlines.back().rows.back(), row) ||
        changes(ring, outlines.back().rows.back(), row)) {
      outlines.emplace_back();
    }
    outlines.back().points.push_back(point);
    outlines.back().rows.push_back(row);
  }
  return outlines;
}

}  // namespace

Point cornerShift(Table::Shape shape) { return shape == Table::Shape::Polygons ? Point(0.5, 0.5, 0) : Point::Zero(); }

bool hasDepth(const Table& table) { return coordinatesOf(table, "z") != nullptr; }

std::vector<Outline> outlinesOf(const Table& table) {
  const Table::Numbers* x = coordinatesOf(table, "x");
  const Table::Numbers* y = coordinatesOf(table, "y");
  const Table::Numbers* z = coordinatesOf(table, "z");
  if (table.shape() == Table::Shape::None || x == nullptr || y == nullptr) {
    return {};
  }
  return outlinesThrough(table, [&](std::size_t row) {
    return Point(Point((*x)[row], (*y)[row], z == nullptr ? 0 : (*z)[row]) - cornerShift(table.shape()));
  });
}

std::optional<ImageInfo> worldGridOf(const Table& table) {
  return isInWorld(table) ? std::optional(ImageInfo{.axes = 3, .geometry = {.located = true}}) : std::nullopt;
}

bool hasSkyPlaces(const Table& table) {
  return numbersOf(table, "ra") != nullptr && numbersOf(table, "dec") != nullptr;
}

std::optional<std::vector<Outline>> outlinesOnSky(const Table& table, const ImageInfo& grid) {
  if (!hasSkyPlaces(table) || !isOnSky(grid)) {
    return std::nullopt;
  }
  const Table::Numbers& ra = table.numbers("ra");
  const Table::Numbers& dec = table.numbers("dec");
  const Affine toIndex = indexToWorld(grid).inverse();
  return outlinesThrough(
      table, [&](std::size_t row) { return Point(toIndex * pointOf(grid.chart->fromSky({ra[row], dec[row]}))); });
}

}  // namespace voxloom::gui
