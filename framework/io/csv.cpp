#include "framework/io/csv.h"

#include <algorithm>
#include <format>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr std::size_t mostBytes = 256 << 20;
constexpr std::size_t mostCells = 32 << 20;

struct Row {
  int line = 0;
  bool isComment = false;
  /// A space follows a separator, as in a sentence.
  bool isSpaced = false;
  std::size_t width = 0;
  /// Without the empty cells at its end.
  Table::Texts cells;
};

class RowReader {
 public:
  RowReader(std::string_view text, char separator) : text_(text), ends_{separator, '\r', '\n'} {}

  /// The next row that is not empty.
  std::optional<Row> next() {
    while (!text_.empty()) {
      Row row{.line = line_, .isComment = text_.starts_with("# ")};
      do {
        row.isSpaced = row.isSpaced || (!row.cells.empty() && text_.starts_with(' '));
        row.cells.push_back(cell());
      } while (skip(ends_.front()));
      skip('\r');
      skip('\n');
      ++line_;
      row.width = row.cells.size();
      while (!row.cells.empty() && row.cells.back().empty()) {
        row.cells.pop_back();
      }
      if (!row.cells.empty()) {
        return row;
      }
    }
    return std::nullopt;
  }

 private:
  bool skip(char wanted) {
    const bool found = text_.starts_with(wanted);
    text_.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::string_view takeUpTo(std::size_t end) {
    const std::string_view taken = text_.substr(0, end);
    text_.remove_prefix(taken.size());
    return taken;
  }

  std::string cell() {
    takeUpTo(text_.find_first_not_of(' '));
    std::string quoted;
    for (bool first = true; skip('"'); first = false) {
      quoted.append(first ? "" : "\"").append(takeUpTo(text_.find('"')));
      if (!skip('"')) {
        throw Error(std::format("a quotation mark on line {} is never closed", line_));
      }
    }
    line_ += static_cast<int>(std::ranges::count(quoted, '\n'));
    return quoted.append(trim(takeUpTo(text_.find_first_of(ends_))));
  }

  std::string_view text_;
  std::string ends_;
  int line_ = 1;
};

/// The one that splits most of the first rows. Decimal commas split rows too, so a tie goes against the comma.
char separatorOf(std::string_view text) {
  const auto rowsSplitBy = [&](char separator) {
    int count = 0;
    try {
      RowReader reader(text, separator);
      for (int row = 0; row < 20; ++row) {
        count += reader.next().value_or(Row{}).cells.size() > 1 ? 1 : 0;
      }
    } catch (const Error&) {
      return count;  // quotation marks may pair up only under the right separator
    }
    return count;
  };
  // Quoted text may hold the others.
  std::string unquoted;
  bool isQuoted = false;
  for (const char letter : text.substr(0, 1 << 20)) {
    isQuoted = isQuoted != (letter == '"');
    if (!isQuoted && (letter == '\t' || letter == ';' || letter == ',') && unquoted.find(letter) == std::string::npos) {
      unquoted += letter;
    }
  }
  if (unquoted.size() <= 1 && !isQuoted) {
    return unquoted.empty() ? ',' : unquoted.front();
  }
  const char best = std::ranges::max({'\t', ';', ','}, {}, rowsSplitBy);
  return rowsSplitBy(best) > 0 ? best : ',';
}

bool needsApostrophe(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos &&
         !parseNumber(text.substr(first));
}

/// Between tabs, such a text would be read as a number with a decimal comma.
bool looksLikeCommaNumber(std::string text) {
  return parseCommaNumber(text.erase(0, text.find_first_not_of('\''))).has_value();
}

std::string withoutApostrophe(std::string text) {
  return text.starts_with('\'') && (needsApostrophe(text) || looksLikeCommaNumber(text)) ? text.substr(1)
                                                                                         : std::move(text);
}

std::string cellFor(const std::string& text, bool commaMayBeDecimal) {
  const bool isMarked =
      needsApostrophe(text) || ((commaMayBeDecimal || text.starts_with('\'')) && looksLikeCommaNumber(text));
  std::string cell = isMarked ? "'" + text : text;
  if (cell.find_first_of(",;\t\r\n\"") == std::string::npos && trim(cell) == cell && !cell.starts_with('#') &&
      !cell.starts_with("\xEF\xBB\xBF")) {
    return cell;
  }
  std::string quoted = "\"";
  for (const char letter : cell) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

/// An identifier such as 007, or one too long for a double, would not survive as a number.
bool isIdentifier(std::string_view cell) {
  constexpr std::size_t exactDigits = 15;
  return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
         (cell.starts_with('0') || cell.size() > exactDigits);
}

std::string cellFor(double number) {
  const std::string text = numberText(number);
  return isIdentifier(text) ? text + ".0" : text;
}

std::optional<Table::Numbers> numbersIn(const Table::Texts& cells, bool decimalCommas) {
  Table::Numbers numbers;
  for (const std::string& cell : cells) {
    auto number = cell.empty() || cell == "NA" ? std::numeric_limits<double>::quiet_NaN() : parseNumber(cell);
    number = !number && decimalCommas ? parseCommaNumber(cell) : number;
    if (!number || isIdentifier(cell)) {
      return std::nullopt;
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::set<std::size_t> textColumnsOf(std::span<const Row> rows) {
  std::set<std::size_t> textColumns;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (!textColumns.contains(column) && !numbersIn({row.cells[column]}, true)) {
        textColumns.insert(column);
      }
    }
  }
  return textColumns;
}

/// Commas are decimal if one cannot be a thousands' mark. If all could be, or points could then be, the file is
/// ambiguous.
bool hasDecimalCommas(std::span<const Row> rows, const std::set<std::size_t>& textColumns) {
  bool decimal = false;
  std::map<char, std::string> doubtful;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& cell = row.cells[column];
      const std::size_t mark = cell.find_first_of(",.");
      if (mark != std::string::npos && !textColumns.contains(column)) {
        const std::string where = std::format("line {} has '{}'", row.line, cell);
        const char sign = cell[mark];
        if (mayGroupThousands(cell, sign)) {
          doubtful.emplace(sign, where);
        } else {
          decimal = decimal || sign == ',';
        }
      }
    }
  }
  if (const auto found = doubtful.find(decimal ? '.' : ','); found != doubtful.end()) {
    throw Error(std::format("{}, where the {} may mark decimals or thousands; write all numbers like 1234.5",
                            found->second, decimal ? "point" : "comma"));
  }
  return decimal;
}

bool hasNumbers(const Row& row) {
  return std::ranges::any_of(row.cells,
                             [](const std::string& cell) { return !cell.empty() && numbersIn({cell}, true); });
}

/// Rows above the header are titles, of one cell where the table has more, or comments. NumPy writes the header itself
/// as the last comment.
std::span<Row> fromHeader(std::span<Row> rows) {
  const auto first = std::ranges::find_if(rows, [&](const Row& row) { return row.cells.size() > 1 && !row.isComment; });
  if (first == rows.end() || first == rows.begin() || !hasNumbers(*first)) {
    return first == rows.end() ? rows : std::span(first, rows.end());
  }
  Row& above = *std::prev(first);
  if (above.isComment && above.width == first->width) {
    above.cells.front().erase(0, 2);
    return {std::prev(first), rows.end()};
  }
  return rows;
}

void requireHeader(std::span<const Row> rows) {
  if (rows.empty() || numbersIn(rows.front().cells, true)) {
    throw Error("it has no header; put the columns' names in its first row");
  }
  // A title that was typed with a comma in it may have as many cells as the header below it.
  if (rows.size() > 2 && rows[0].isSpaced && !rows[1].isSpaced && !hasNumbers(rows[1]) && hasNumbers(rows[2])) {
    throw Error(
        std::format("line {} may be a title or the header; put a title in quotation marks, or remove the spaces "
                    "between a header's names",
                    rows[0].line));
  }
}

/// With their separator.
std::pair<std::vector<Row>, char> rowsOf(std::string_view text) {
  if (!isUtf8(text)) {
    throw Error("it is not UTF-8 text; save it as \"CSV UTF-8\"");
  }
  const auto count = [&](char letter) { return static_cast<std::size_t>(std::ranges::count(text, letter)); };
  if (std::max({count(','), count(';'), count('\t')}) + std::max(count('\n'), count('\r')) > mostCells) {
    throw Error(std::format("it has more than the limit of {} cells", mostCells));
  }
  const char separator = separatorOf(text);
  std::vector<Row> rows;
  RowReader reader(text, separator);
  while (std::optional<Row> row = reader.next()) {
    rows.push_back(std::move(*row));
  }
  return {std::move(rows), separator};
}

/// Of text, from a header and the rows below it, which give up their cells.
std::vector<Table::Column> columnsOf(std::span<Row> rows) {
  const Table::Texts& names = rows.front().cells;
  std::vector<Table::Column> columns;
  std::ranges::transform(names, std::back_inserter(columns), [](const std::string& name) {
    return Table::Column{.name = withoutApostrophe(name), .cells = Table::Texts()};
  });
  for (Row& row : rows.subspan(1)) {
    if (row.cells.size() > names.size() || row.width < names.size()) {
      throw Error(std::format("line {} has {} cells, but the header on line {} names {}", row.line, row.width,
                              rows.front().line, names.size()));
    }
    row.cells.resize(names.size());
    for (std::size_t column = 0; column < names.size(); ++column) {
      std::get<Table::Texts>(columns[column].cells).push_back(std::move(row.cells[column]));
    }
  }
  return columns;
}

void removeApostrophes(Table::Column& column) {
  if (auto* texts = std::get_if<Table::Texts>(&column.cells)) {
    std::ranges::transform(*texts, texts->begin(), withoutApostrophe);
  }
}

Table::Shape shapeOf(const Table& table) {
  const auto holdsNumbers = [&](std::string_view name) {
    const Table::Column* column = table.find(name);
    return column != nullptr && std::holds_alternative<Table::Numbers>(column->cells);
  };
  if (!holdsNumbers("x") || !holdsNumbers("y")) {
    return holdsNumbers("ra") && holdsNumbers("dec") ? Table::Shape::Points : Table::Shape::None;
  }
  return holdsNumbers("ring") ? Table::Shape::Polygons : Table::Shape::Points;
}

FileFormat formatOf(std::string name, std::string ending, char separator) {
  return {.name = std::move(name),
          .type = std::string(Table::typeName),
          .endings = {std::move(ending)},
          .takesAnyName = true,
          .read = [](const auto& path, const Warn&) { return share(parseCsv(readTextFile(path, mostBytes))); },
          .write = [separator](
                       const Data& data, const auto& path,
                       const Warn&) { writeTextFile(path, formatCsv(static_cast<const Table&>(data), separator)); }};
}

}  // namespace

Table::Column columnOf(std::string name, Table::Texts cells, bool decimalCommas) {
  std::optional<Table::Numbers> numbers = numbersIn(cells, decimalCommas);
  // The ids 1.1 and 1.10 differ.
  const auto isSpelledAs = [](const std::string& cell, double number) { return cell == numberText(number); };
  const bool namesRows = lowerCase(name) == "id" || lowerCase(name) == "name";
  if (numbers && (!namesRows || std::ranges::equal(cells, *numbers, isSpelledAs))) {
    return {.name = std::move(name), .cells = std::move(*numbers)};
  }
  return {.name = std::move(name), .cells = std::move(cells)};
}

Table parseCsv(std::string_view text, std::optional<Table::Shape> shape, Cells kind) {
  auto [all, separator] = rowsOf(text);
  const std::span<Row> rows = fromHeader(all);
  requireHeader(rows);
  const bool decimalCommas =
      kind == Cells::Typed && separator != ',' && hasDecimalCommas(rows.subspan(1), textColumnsOf(rows.subspan(1)));
  std::vector<Table::Column> columns = columnsOf(rows);
  for (Table::Column& column : columns) {
    if (kind == Cells::Typed) {
      column = columnOf(column.name, std::move(std::get<Table::Texts>(column.cells)), decimalCommas);
    }
    removeApostrophes(column);
  }
  const Table plain(std::move(columns));
  return Table(plain.columns(), shape.value_or(shapeOf(plain)));
}

Table parseSettings(std::string_view text, const std::function<Setting(const std::string& name)>& settingOf) {
  constexpr std::size_t mostTitles = 10;
  auto [all, separator] = rowsOf(text);
  const auto hasKnownName = [&](const Row& row) {
    return std::ranges::any_of(row.cells, [&](const std::string& cell) { return settingOf(cell) != Setting::Unknown; });
  };
  std::span<Row> rows = fromHeader(all);
  const std::span top = std::span(all).first(std::min(all.size(), mostTitles + 1));
  if (const auto header = std::ranges::find_if(top, hasKnownName); header != top.end() && !header->isComment) {
    rows = std::span(all).subspan(header - top.begin());
  } else {
    requireHeader(rows);
  }
  std::set<std::size_t> textColumns = textColumnsOf(rows.subspan(1));
  for (std::size_t column = 0; column < rows.front().cells.size(); ++column) {
    const Setting setting = settingOf(rows.front().cells[column]);
    if (setting == Setting::Other || (setting == Setting::Unknown && separator == ',')) {
      textColumns.insert(column);
    }
  }
  const bool decimalCommas = hasDecimalCommas(rows.subspan(1), textColumns);
  std::vector<Table::Column> columns = columnsOf(rows);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (decimalCommas && !textColumns.contains(column)) {
      std::ranges::for_each(std::get<Table::Texts>(columns[column].cells),
                            [](std::string& cell) { std::ranges::replace(cell, ',', '.'); });
    }
    removeApostrophes(columns[column]);
  }
  return Table(std::move(columns));
}

std::string formatCsv(const Table& table, char separator) {
  const std::string between(1, separator);
  // A first row of numbers with decimal commas would be no header, whatever the separator.
  std::string text =
      join(table.columns(), between, [](const auto& column) { return cellFor(column.name, true); }) + '\n';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    text += join(table.columns(), between, [&](const Table::Column& column) {
      const auto* numbers = std::get_if<Table::Numbers>(&column.cells);
      // NaN is spelled out, since a row of empty cells would be skipped.
      return numbers != nullptr ? cellFor(numbers->at(row)) : cellFor(column.text(row), separator != ',');
    });
    text += '\n';
  }
  return text;
}

std::vector<FileFormat> csvFormats() { return {formatOf("CSV", ".csv", ','), formatOf("TSV", ".tsv", '\t')}; }

}  // namespace voxloom
