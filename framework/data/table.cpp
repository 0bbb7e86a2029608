#include "framework/data/table.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

std::size_t lengthOf(const Table::Column& column) {
  return std::visit([](const auto& cells) { return cells.size(); }, column.cells);
}

}  // namespace

std::string Table::Column::text(std::size_t row) const {
  if (const auto* values = std::get_if<Numbers>(&cells)) {
    return std::isnan(values->at(row)) ? "" : numberText(values->at(row));
  }
  return std::get<Texts>(cells).at(row);
}

Table::Table(std::vector<Column> columns, Shape shape, std::string frame)
    : columns_(std::move(columns)), shape_(shape), frame_(std::move(frame)) {
  std::set<std::string> names;
  for (const Column& column : columns_) {
    if (!names.insert(column.name).second) {
      throw Error(std::format("two columns are named '{}'", column.name));
    }
    if (lengthOf(column) != rows()) {
      throw Error(std::format("the column '{}' has {} rows, not {}", column.name, lengthOf(column), rows()));
    }
  }
}

std::size_t Table::rows() const { return columns_.empty() ? 0 : lengthOf(columns_.front()); }

Summary Table::summary() const {
  return {{"rows", std::to_string(rows())}, {"columns", join(columns_, ", ", &Column::name)}};
}

const Table::Column* Table::find(std::string_view name) const {
  auto found = std::ranges::find(columns_, name, &Column::name);
  if (found == columns_.end()) {
    found = std::ranges::find(columns_, lowerCase(name), [](const Column& column) { return lowerCase(column.name); });
  }
  return found == columns_.end() ? nullptr : &*found;
}

const Table::Numbers& Table::numbers(std::string_view name) const {
  const Column* column = find(name);
  if (column == nullptr) {
    throw Error(std::format("the table has no column '{}'; it has: {}", name, join(columns_, ", ", &Column::name)));
  }
  if (const auto* texts = std::get_if<Texts>(&column->cells)) {
    const auto word =
        std::ranges::find_if(*texts, [](const auto& text) { return !text.empty() && !parseNumber(text); });
    const auto row = word == texts->end() ? 0 : word - texts->begin();
    throw Error(std::format("the column '{}' must hold numbers, but row {} has the text '{}'", name, row + 1,
                            texts->empty() ? "" : texts->at(row)));
  }
  return std::get<Numbers>(column->cells);
}

}  // namespace voxloom
