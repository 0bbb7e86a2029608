#include "gui/model/sheet.h"

#include <algorithm>

#include "framework/data/text.h"
#include "framework/io/csv.h"

namespace voxloom::gui {

Sheet::Sheet(const Table& table) : shape(table.shape()), rows(table.rows()) {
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
  return parseCsv(node.parameters.contains("csv") ? toText(node.parameters.at("csv")) : "x,y\n", shapeIn(node));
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
}

void Sheet::insertRow(std::size_t at, std::optional<std::size_t> like) {
  const std::vector<std::string> row = like ? rows.at(*like) : std::vector<std::string>(names.size(), "0");
  rows.insert(rows.begin() + static_cast<Index>(at), row);
}

void Sheet::set(std::size_t row, std::string_view column, double value) {
  if (const auto found = std::ranges::find(names, column, lowerCase); found != names.end()) {
    rows.at(row).at(found - names.begin()) = numberText(value);
  }
}

}  // namespace voxloom::gui
