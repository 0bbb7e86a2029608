#include "gui/model/sheet.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "framework/data/sky.h"
#include "framework/data/text.h"
#include "framework/io/csv.h"
#include "gui/render/outlines.h"

namespace voxloom::gui {
namespace {

/// Past the last if there is none.
Index columnIn(const Sheet& sheet, std::string_view name) {
  return std::ranges::find(sheet.names, name, lowerCase) - sheet.names.begin();
}

/// 0 if there is no such column.
double numberAt(const Sheet& sheet, std::size_t row, std::string_view name) {
  const Index column = columnIn(sheet, name);
  return column < std::ssize(sheet.names) ? parseNumber(sheet.rows[row][column]).value_or(NAN) : 0;
}

Vector3<double> pixelOf(const Sheet& sheet, std::size_t row) {
  return {numberAt(sheet, row, "x"), numberAt(sheet, row, "y"), numberAt(sheet, row, "z")};
}

/// Whether a row of the sheet lies where none did before.
bool hasNewPixels(const Sheet& sheet, const Sheet& before) {
  const auto textOf = [](const Sheet& of, std::size_t row) { return join(pixelOf(of, row), ",", numberText); };
  std::set<std::string> known;
  for (std::size_t row = 0; row < before.rows.size(); ++row) {
    known.insert(textOf(before, row));
  }
  return std::ranges::any_of(std::views::iota(std::size_t{0}, sheet.rows.size()),
                             [&](std::size_t row) { return !known.contains(textOf(sheet, row)); });
}

/// What that column has for a row's pixel: a coordinate of the world or of the sky.
double placeOn(const ImageInfo& grid, const Sheet& sheet, std::size_t row, const std::string& column) {
  const Vector3<double> world = grid.geometry.worldAt(arrayOf(pointOf(pixelOf(sheet, row)) - cornerShift(sheet.shape)));
  if (column.starts_with("world_")) {
    return world.at(column.back() - 'x');
  }
  const SkyPoint place = isOnSky(grid) ? grid.chart->toSky(world) : SkyPoint{NAN, NAN};
  return column == "ra" ? place.ra : place.dec;
}

}  // namespace

Sheet::Sheet(const Table& table) : shape(table.shape()), frame(table.frame()), rows(table.rows()) {
  for (const Table::Column& column : table.columns()) {
    names.push_back(column.name);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(column.text(row));
    }
  }
}

Sheet::Sheet(Table::Shape kind, bool withDepth) : shape(kind) {
  for (const auto& [name, needed] : {std::pair{"object", kind >= Table::Shape::Lines},
                                     {"ring", kind == Table::Shape::Polygons},
                                     {"x", true},
                                     {"y", true},
                                     {"z", withDepth}}) {
    if (needed) {
      names.emplace_back(name);
    }
  }
}

Table Sheet::tableIn(const Node& node) {
  const auto textOf = [&](const char* name, const char* unset) {
    return node.parameters.contains(name) ? toText(node.parameters.at(name)) : unset;
  };
  return Table(parseCsv(textOf("csv", "x,y\n")).columns(), shapeIn(node), textOf("frame", ""));
}

Table::Shape Sheet::shapeIn(const Node& node) {
  const std::string name = node.parameters.contains("shape") ? lowerCase(toText(node.parameters.at("shape"))) : "";
  const auto index = std::ranges::find(Table::shapeNames, name) - Table::shapeNames.begin();
  return static_cast<Table::Shape>(index % std::ssize(Table::shapeNames));
}

void Sheet::storeIn(Node& node) const {
  std::vector<Table::Column> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    Table::Texts cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](const auto& row) { return row[column]; });
    columns.push_back(columnOf(names[column], std::move(cells)));
  }
  node.parameters["csv"] = formatCsv(Table(std::move(columns)));
  node.parameters["shape"] = Table::shapeNames.at(static_cast<std::size_t>(shape));
  node.parameters.erase("frame");
  if (!frame.empty()) {
    node.parameters["frame"] = frame;
  }
}

void Sheet::edit(Node& node, const std::optional<ImageInfo>& grid,
                 const std::function<void(const Table&, Sheet&)>& change) {
  const Table table = tableIn(node);
  const Sheet before(table);
  Sheet sheet = before;
  change(table, sheet);
  if (hasNewPixels(sheet, before)) {
    for (const std::string name : {"world_x", "world_y", "world_z", "ra", "dec"}) {
      const bool isOfGrid =
          grid && table.find(name) != nullptr &&
          std::ranges::all_of(std::views::iota(std::size_t{0}, before.rows.size()), [&](std::size_t row) {
            const double held = numberAt(before, row, name);
            return std::abs(placeOn(*grid, before, row, name) - held) <= 1e-9 * (1 + std::abs(held));
          });
      for (std::size_t row = 0; isOfGrid && row < sheet.rows.size(); ++row) {
        sheet.set(row, name, placeOn(*grid, sheet, row, name));
      }
      if (const Index column = columnIn(sheet, name); !isOfGrid && column < std::ssize(sheet.names)) {
        sheet.names.erase(sheet.names.begin() + column);
        std::ranges::for_each(sheet.rows, [&](auto& row) { row.erase(row.begin() + column); });
        sheet.frame.clear();
      }
    }
  }
  sheet.storeIn(node);
}

void Sheet::insertRow(std::size_t at, std::optional<std::size_t> like) {
  const std::vector<std::string> row = like ? rows.at(*like) : std::vector<std::string>(names.size(), "0");
  rows.insert(rows.begin() + static_cast<Index>(at), row);
}

void Sheet::set(std::size_t row, std::string_view column, double value) {
  if (const Index index = columnIn(*this, column); index < std::ssize(names)) {
    rows.at(row).at(index) = numberText(value);
  }
}

}  // namespace voxloom::gui
