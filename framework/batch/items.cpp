#include "framework/batch/items.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <map>

#include "framework/data/text.h"
#include "framework/io/csv.h"
#include "framework/io/format_choice.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostItems = 200000;
constexpr std::size_t mostTableBytes = 256 << 20;

struct Cell {
  /// "node.name", or any name without a dot.
  std::string column;
  std::string text;
  /// What a path in it is relative to.
  fs::path folder;
};

/// A part of an item.
struct Choice {
  std::string name;
  std::vector<Cell> cells;
  /// For a match: what its wildcards stand for.
  std::string subject;
};

Cell cellOf(const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    throw UsageError(std::format("'{}' is not of the form node.name=value", setting));
  }
  return {.column = Address::parse(setting.substr(0, equals)).text(), .text = setting.substr(equals + 1)};
}

Setting settingOf(const Registry& registry, const Pipeline& pipeline, const std::string& column) {
  for (const Node& node : pipeline.nodes) {
    if (column.starts_with(node.name + ".")) {
      for (const ParameterSpec& parameter : registry.filter(node.filter).parameters) {
        if (column == node.name + "." + parameter.name) {
          return parameter.kind == ParameterSpec::Kind::Real ? Setting::Real : Setting::Other;
        }
      }
    }
  }
  return column == "name" ? Setting::Other : Setting::Unknown;
}

std::vector<Choice> rowsOf(const Registry& registry, const Pipeline& pipeline, const fs::path& path) {
  try {
    const Table table = parseSettings(readTextFile(path, mostTableBytes),
                                      [&](const std::string& name) { return settingOf(registry, pipeline, name); });
    std::vector<Choice> rows(table.rows());
    if (rows.empty()) {
      throw Error("it has no rows below its header");
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Table::Column* names = table.find("name");
      rows[row].name = names == nullptr ? std::to_string(row + 1) : names->text(row);
      for (const Table::Column& column : table.columns()) {
        if (&column != names) {
          rows[row].cells.push_back({.column = column.name, .text = column.text(row), .folder = path.parent_path()});
        }
      }
    }
    return rows;
  } catch (const std::exception& error) {
    throw Error(std::format("cannot read {}: {}", path.string(), error.what()));
  }
}

std::string withoutEnding(const Registry& registry, std::string path) {
  path.resize(path.size() - findFormat(registry, path, anyType, false).endingLength);
  return path;
}

/// A folder or file name in which the pattern has wildcards.
struct WildPart {
  std::string_view whole;
  /// Without what the pattern spells out at its ends.
  std::string_view middle;
};

std::vector<WildPart> wildPartsOf(const std::string& pattern, const std::string& path) {
  const std::vector<std::string_view> wanted = split(pattern, "/");
  const std::vector<std::string_view> found = split(path, "/");
  std::vector<WildPart> parts;
  for (std::size_t i = 0; i < std::min(wanted.size(), found.size()); ++i) {
    if (const std::size_t before = wanted[i].find_first_of("*?[{"); before != std::string_view::npos) {
      const std::size_t after = wanted[i].size() - 1 - wanted[i].find_last_of("*?]}");
      const std::string_view rest = found[i].substr(std::min(before, found[i].size()));
      parts.push_back({.whole = found[i], .middle = rest.substr(0, rest.size() - std::min(after, rest.size()))});
    }
  }
  return parts;
}

std::string nameOfMatch(const std::vector<WildPart>& parts, const std::string& path) {
  if (!parts.empty()) {
    return join(parts, "_", &WildPart::whole);
  }
  const std::vector<std::string_view> found = split(path, "/");
  return std::string(found.empty() ? "1" : found.back());
}

/// Without repeats, so that sub-*/sub-*_dwi.nii and masks/sub-*.png may both give 01.
std::string subjectOfMatch(std::vector<WildPart> parts) {
  parts.erase(std::ranges::unique(parts, {}, &WildPart::middle).begin(), parts.end());
  return join(parts, "/", &WildPart::middle);
}

std::vector<Choice> matchesOf(const Registry& registry, const std::string& setting) {
  const Cell pattern = cellOf(setting);
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE
  glob(pattern.text.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::for_each(
      paths, [](std::string& path) { path.resize(std::max<std::size_t>(path.find_last_not_of('/') + 1, 1)); });
  if (paths.empty()) {
    throw Error(std::format("no file matches {}", pattern.text));
  }
  std::ranges::sort(paths,
                    [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  const std::string patternStem = withoutEnding(registry, pattern.text);
  std::vector<Choice> matches(paths.size());
  std::ranges::transform(paths, matches.begin(), [&](const std::string& path) {
    const std::string stem = withoutEnding(registry, path);
    const std::vector<WildPart> parts = wildPartsOf(patternStem, stem);
    return Choice{.name = nameOfMatch(parts, stem),
                  .cells = {{.column = pattern.column, .text = path}},
                  .subject = subjectOfMatch(parts)};
  });
  return matches;
}

std::vector<Choice> valuesOf(const std::string& setting) {
  const Cell sweep = cellOf(setting);
  std::vector<Choice> values;
  for (const std::string_view value : split(sweep.text, sweep.text.find(';') == std::string::npos ? "," : ";")) {
    std::string name = std::format("{}-{}", Address::parse(sweep.column).name, trim(value));
    std::ranges::replace(name, '/', '_');
    values.push_back({.name = name, .cells = {{.column = sweep.column, .text = std::string(trim(value))}}});
  }
  if (values.empty()) {
    throw UsageError(std::format("'{}' has no values", setting));
  }
  return values;
}

std::vector<Choice> combined(const std::vector<Choice>& first, const std::vector<Choice>& second) {
  if (first.size() * second.size() > mostItems) {
    throw UsageError(std::format("that makes {} items or more, but a batch has at most {}",
                                 first.size() * second.size(), mostItems));
  }
  std::vector<Choice> all;
  for (const Choice& a : first) {
    for (const Choice& b : second) {
      Choice& both = all.emplace_back(a);
      both.name += (a.name.empty() || b.name.empty() ? "" : "_") + b.name;
      both.subject = a.subject.empty() ? b.subject : a.subject;
      both.cells.insert(both.cells.end(), b.cells.begin(), b.cells.end());
    }
  }
  return all;
}

/// Two patterns that match the same subjects are paired. Without any in common, they combine.
std::vector<Choice> joined(std::vector<Choice> first, const std::vector<Choice>& second) {
  std::map<std::string, const Choice*> partners;
  for (const Choice& each : second) {
    partners.emplace(each.subject, &each);
  }
  if (std::ranges::none_of(
          first, [&](const Choice& each) { return !each.subject.empty() && partners.contains(each.subject); })) {
    return combined(first, second);
  }
  const auto lacks = [](const Choice& item, const std::string& column) {
    return UsageError(
        std::format("{} has no file for item {}; patterns are paired by what their wildcards match. To choose the "
                    "items, give a table",
                    column, item.name));
  };
  if (partners.size() < second.size()) {
    throw UsageError(std::format("{} has two files for one item, so they cannot be paired; give a table",
                                 second.front().cells.front().column));
  }
  for (Choice& each : first) {
    const auto partner = partners.extract(each.subject);
    if (!partner) {
      throw lacks(each, second.front().cells.front().column);
    }
    each.cells.push_back(partner.mapped()->cells.front());
  }
  if (!partners.empty()) {
    throw lacks(*partners.begin()->second, first.front().cells.front().column);
  }
  return first;
}

/// With the item's name for {} and {name}, and a cell for {column}.
std::string filledIn(std::string_view path, const Choice& item) {
  std::string filled;
  for (std::size_t open = 0;
       (open = path.find('{')) != std::string_view::npos && path.find('}', open) != std::string_view::npos;) {
    const std::string_view key = path.substr(open + 1, path.find('}', open) - open - 1);
    const auto cell = std::ranges::find(item.cells, key, &Cell::column);
    if (cell == item.cells.end() && !key.empty() && key != "name") {
      throw UsageError(std::format("a path has {{{}}}, but there is no such column", key));
    }
    const std::string& text = cell == item.cells.end() ? item.name : cell->text;
    if (text.empty()) {
      throw UsageError(std::format("a path has {{{}}}, which is empty", key));
    }
    if (cell == item.cells.end() && std::ranges::count(split(text, "/"), "..") > 0) {
      throw UsageError("its name has '..', which would lead out of the path's folder");
    }
    filled.append(path.substr(0, open)).append(text);
    path.remove_prefix(open + key.size() + 2);
  }
  return filled.append(path);
}

class ItemMaker {
 public:
  ItemMaker(const Registry& registry, Pipeline pipeline, const std::vector<std::string>& settings)
      : registry_(registry), base_(std::move(pipeline)) {
    for (Node& node : base_.nodes) {
      node.view.clear();
      for (const auto& [name, value] : node.parameters) {
        if (const std::string column = node.name + "." + name; specOf(column).isPath()) {
          forAll_.push_back({.column = column, .text = toText(value), .folder = base_.folder});
        }
      }
    }
    base_ = {.nodes = base_.nodes};
    for (const std::string& setting : settings) {
      std::erase_if(forAll_, [&](const Cell& cell) { return cell.column == cellOf(setting).column; });
      forAll_.push_back(cellOf(setting));
    }
  }

  void add(const Choice& choice, Items& items) const {
    Item& item = items.all.emplace_back(Item{.name = choice.name, .pipeline = base_});
    for (const Cell& given : forAll_) {
      Cell cell = given;
      cell.text = specOf(cell.column).isPath() ? filledIn(given.text, choice) : given.text;
      if (cell.text != given.text) {
        items.varying.insert(Address::parse(cell.column).node);
      }
      set(item.pipeline, cell);
    }
    for (const Cell& cell : choice.cells) {
      if (std::ranges::count(choice.cells, cell.column, &Cell::column) > 1) {
        throw UsageError(std::format("{} is given twice", cell.column));
      }
      const bool isParameter = namesParameter(cell.column);
      if (isParameter && specOf(cell.column).isPath()) {
        items.varying.insert(Address::parse(cell.column).node);
      } else {
        item.labels.emplace_back(cell.column, isParameter ? spelled(cell) : cell.text);
      }
      if (isParameter) {
        set(item.pipeline, cell);
      }
    }
  }

 private:
  /// A label may have a dot too, as in "Conc. (mM)".
  static bool namesParameter(const std::string& column) {
    const std::size_t dot = column.rfind('.');
    return dot != std::string::npos && dot + 1 < column.size() && column.find_first_of(" ()", dot) == std::string::npos;
  }

  [[nodiscard]] const ParameterSpec& specOf(const std::string& column) const {
    const Address address = Address::parse(column);
    return registry_.filter(base_.node(address.node).filter).parameter(address.name);
  }

  /// With a point for a real number's decimal comma.
  [[nodiscard]] std::string spelled(Cell cell) const {
    if (specOf(cell.column).kind == ParameterSpec::Kind::Real && !mayGroupThousands(cell.text)) {
      std::ranges::replace(cell.text, ',', '.');
    }
    return cell.text;
  }

  /// An empty cell leaves the pipeline's value. For a path that would be another item's file.
  void set(Pipeline& pipeline, const Cell& cell) const {
    const ParameterSpec& spec = specOf(cell.column);
    if (cell.text.empty() && spec.isPath()) {
      throw UsageError(std::format("{} is empty", cell.column));
    }
    if (!cell.text.empty()) {
      pipeline.node(Address::parse(cell.column).node).parameters[spec.name] =
          spec.isPath() ? Value(fs::absolute(cell.folder / cell.text).string()) : spec.checked(spelled(cell));
    }
  }

  const Registry& registry_;
  Pipeline base_;
  std::vector<Cell> forAll_;
};

}  // namespace

Items itemsOf(const Registry& registry, const Pipeline& pipeline, const ItemSources& sources) {
  if (sources.table.empty() && sources.globs.empty() && sources.sweeps.empty()) {
    throw UsageError("name the items: a table, --each node.name=GLOB or --sweep node.name=A,B,C");
  }
  std::vector<Choice> matches(1);
  for (const std::string& pattern : sources.globs) {
    matches = joined(std::move(matches), matchesOf(registry, pattern));
  }
  std::vector<Choice> choices =
      sources.table.empty() ? matches : combined(rowsOf(registry, pipeline, sources.table), matches);
  for (const std::string& sweep : sources.sweeps) {
    if (std::ranges::count(sources.settings, cellOf(sweep).column,
                           [](const std::string& each) { return cellOf(each).column; }) > 0) {
      throw UsageError(std::format("{} has both --set and --sweep", cellOf(sweep).column));
    }
    choices = combined(choices, valuesOf(sweep));
  }
  const ItemMaker maker(registry, pipeline, sources.settings);
  Items items{.files = std::vector(sources.table.empty() ? 0 : 1, sources.table)};
  for (const Choice& choice : choices) {
    try {
      maker.add(choice, items);
    } catch (const UsageError& error) {
      throw UsageError(std::format("item {}: {}", choice.name, error.what()));
    }
  }
  return items;
}

}  // namespace voxloom::batch
