#pragma once

#include <functional>

#include "framework/data/table.h"

namespace voxloom {

/// Whether columns of numbers become numbers, or stay as they were written.
enum class Cells : std::uint8_t { Typed, Text };

/// RFC 4180, and what spreadsheets make of it: tabs or semicolons, decimal commas, title rows and empty rows.
/// Unless a shape is given, the columns x and y make points, and with `ring` polygons.
Table parseCsv(std::string_view text, std::optional<Table::Shape> shape = {}, Cells kind = Cells::Typed);

/// What the reader of a table of settings knows of a column from its name.
enum class Setting : std::uint8_t { Unknown, Real, Other };

/// Its cells are text, in which real numbers have decimal points. Rows above the first known name are titles.
Table parseSettings(std::string_view text, const std::function<Setting(const std::string& name)>& settingOf);

/// Text that a spreadsheet would run as a formula goes behind an apostrophe, which parseCsv removes.
std::string formatCsv(const Table& table, char separator = ',');

/// Each cell as a column of numbers would read it, if all are numbers or empty; else the texts.
Table::Column columnOf(std::string name, Table::Texts cells, bool decimalCommas = false);

std::vector<FileFormat> csvFormats();

}  // namespace voxloom
