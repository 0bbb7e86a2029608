#pragma once

#include "framework/data/table.h"

namespace voxloom {

/// Whether columns of numbers become numbers, or stay as they were written.
enum class Cells : std::uint8_t { Typed, Text };

/// RFC 4180, and what spreadsheets make of it: tabs or semicolons, decimal commas, title rows and empty rows.
/// Unless a shape is given, the columns x and y make points, and with `ring` polygons.
Table parseCsv(std::string_view text, std::optional<Table::Shape> shape = {}, Cells kind = Cells::Typed);

/// True unless commas separate the table's cells.
bool allowsDecimalCommas(std::string_view text);

/// Text that a spreadsheet would run as a formula goes behind an apostrophe, which parseCsv removes.
std::string formatCsv(const Table& table, char separator = ',');

/// Each cell as a column of numbers would read it, if all are numbers or empty; else the texts.
Table::Column columnOf(std::string name, Table::Texts cells, bool decimalCommas = false);

std::vector<FileFormat> csvFormats();

}  // namespace voxloom
