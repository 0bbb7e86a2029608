#include "framework/batch/report.h"

#include <algorithm>

#include "framework/batch/job.h"
#include "framework/batch/provenance.h"
#include "framework/data/text.h"
#include "framework/io/csv.h"
#include "framework/io/files.h"

namespace voxloom::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostPartBytes = std::size_t{4} << 30;

/// Rows of many items, each behind its item's name and labels. A column that an item lacks is empty there.
class Rows {
 public:
  void add(const Item& item, const Table& table) {
    fill("item", Table::Texts(table.rows(), item.name));
    for (const auto& [name, text] : item.labels) {
      fill(*labels_.insert(name == "item" ? "item_item" : name).first, Table::Texts(table.rows(), text));
    }
    for (const Table::Column& column : table.columns()) {
      const bool isTaken = column.name == "item" || std::ranges::count(item.labels, column.name, &Label::first) > 0;
      fill(isTaken ? "result_" + column.name : column.name, std::get<Table::Texts>(column.cells));
    }
    rows_ += table.rows();
  }

  [[nodiscard]] Table table() && {
    fill("item", {});
    for (Table::Column& column : columns_) {
      auto& cells = std::get<Table::Texts>(column.cells);
      cells.resize(rows_);
      // As text, a negative number would be guarded like a formula.
      const Table::Column typed = columnOf(column.name, cells);
      const bool isResult = !labels_.contains(column.name);
      std::size_t row = 0;
      const auto isKept = [&](const std::string& cell) {
        return typed.text(row++) == cell || (isResult && cell == "nan");
      };
      const bool hasNumbers =
          isResult ? std::ranges::count(cells, "") < std::ssize(cells) : std::ranges::count(cells, "") == 0;
      column = hasNumbers && std::ranges::all_of(cells, isKept) ? typed : column;
    }
    return Table(std::move(columns_));
  }

 private:
  using Label = std::pair<std::string, std::string>;

  void fill(const std::string& name, const Table::Texts& cells) {
    auto column = std::ranges::find(columns_, name, &Table::Column::name);
    if (column == columns_.end()) {
      column = columns_.insert(column, {name, Table::Texts()});
    }
    auto& all = std::get<Table::Texts>(column->cells);
    all.resize(rows_);
    all.insert(all.end(), cells.begin(), cells.end());
  }

  std::vector<Table::Column> columns_;
  std::set<std::string> labels_;
  std::size_t rows_ = 0;
};

void gather(const Registry& registry, const Ledger& ledger, const std::vector<const Item*>& items,
            const std::string& node, const fs::path& path) {
  const auto partOf = [&](const Item* item) {
    return fs::path(toText(item->pipeline.node(node).parameters.at("path")));
  };
  const std::string cause =
      digestOf(join(items, "\n", [&](const Item* item) { return partOf(item).string() + stampOf(partOf(item)); }));
  if (ledger.isCurrent(path, cause)) {
    return;
  }
  Rows rows;
  std::vector<std::string> provenances;
  for (const Item* item : items) {
    rows.add(*item, parseCsv(readTextFile(partOf(item), mostPartBytes), Table::Shape::None, Cells::Text));
    provenances.push_back(readTextFile(provenancePathOf(partOf(item)), mostPartBytes));
  }
  const Staging staging({path, provenancePathOf(path)}, true);
  writeData(registry, std::move(rows).table(), staging.folder() / path.filename(), false, [](const std::string&) {});
  writeTextFile(staging.folder() / provenancePathOf(path).filename(), provenanceOfAll(provenances));
  ledger.record(path, staging, cause, {});
  staging.moveIntoPlace();
}

}  // namespace

void requireGatherable(const Batch& batch, bool force) {
  for (const auto& [node, path] : batch.gathered) {
    for (const fs::path& file : {path, provenancePathOf(path)}) {
      if (!force) {
        Ledger(batch.state).requireOwn(path, file);
      }
    }
  }
}

Outcome conclude(const Registry& registry, const Batch& batch, const BatchSettings& settings) {
  const Ledger ledger(batch.state);
  Outcome outcome{.report = batch.report()};
  Rows report;
  std::vector<const Item*> done;
  for (const Item& item : batch.items) {
    const Job job(registry, item, ledger, settings.run.seed);
    std::string status = "done";
    std::optional<std::string> failure;
    if (job.isCurrent()) {
      done.push_back(&item);
    } else {
      failure = job.failure();
      status = failure ? "failed" : "not run";
      ++(failure ? outcome.failed : outcome.notRun);
    }
    report.add(item, Table({{"status", Table::Texts{status}}, {"message", Table::Texts{failure.value_or("")}}}));
  }
  outcome.done = done.size();
  writeData(registry, std::move(report).table(), outcome.report, true, [](const std::string&) {});
  requireGatherable(batch, settings.force);
  for (const auto& [node, path] : batch.gathered) {
    if (!done.empty()) {  // a drive that is not mounted must not empty the table
      gather(registry, ledger, done, node, path);
    }
  }
  return outcome;
}

}  // namespace voxloom::batch
