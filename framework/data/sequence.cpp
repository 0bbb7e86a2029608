#include "framework/data/sequence.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <mutex>

#include "framework/data/image.h"
#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr std::string_view oneFileEach = "Put {} in the file's name, for a file for each";

/// A column that is text anywhere becomes text throughout.
void append(Table::Column& to, const Table::Column& from, std::size_t row) {
  const auto* numbers = std::get_if<Table::Numbers>(&to.cells);
  if (numbers != nullptr && std::holds_alternative<Table::Texts>(from.cells)) {
    Table::Texts texts;
    while (texts.size() < numbers->size()) {
      texts.push_back(to.text(texts.size()));
    }
    to.cells = std::move(texts);
  }
  if (auto* texts = std::get_if<Table::Texts>(&to.cells)) {
    texts->push_back(from.text(row));
  } else {
    std::get<Table::Numbers>(to.cells).push_back(std::get<Table::Numbers>(from.cells).at(row));
  }
}

std::vector<Table::Column> headerOf(const Table& table) {
  std::vector<Table::Column> columns;
  for (const Table::Column& column : table.columns()) {
    columns.push_back({.name = column.name});
  }
  return columns;
}

Table gatheredTables(const Sequence& sequence, const Table& first, const Warn& warn) {
  const Sequence::Layout& layout = sequence.layout();
  const auto namesIn = [](const Table& table) { return join(table.columns(), ", ", &Table::Column::name); };
  std::vector<Table::Column> columns = headerOf(first);
  Table::Column keys{.name = layout.keyColumn()};
  for (Index index = 0; index < layout.count; ++index) {
    const DataPtr item = sequence.item(index, warn);
    const Table& table = *dataAs<Table>(item);
    if (namesIn(table) != namesIn(first)) {
      throw Error(std::format("'{}' has the columns {}, and the first item {}. {}", layout.labelOf(index),
                              namesIn(table), namesIn(first), oneFileEach));
    }
    Table::Column key{.cells = Table::Numbers{static_cast<double>(index)}};
    if (!layout.names.empty()) {
      key.cells = Table::Texts{layout.labelOf(index)};
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      append(keys, key, 0);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        append(columns[column], table.columns()[column], row);
      }
    }
  }
  if (first.find(keys.name) != nullptr) {
    keys.name = "item_" + keys.name;
  }
  columns.insert(columns.begin(), keys);
  return Table(columns, first.shape(), first.frame());
}

Image gatheredImages(const Sequence& sequence, const Image& first, const Warn& warn) {
  constexpr std::size_t mostBytes = std::size_t{4} << 30;
  const Sequence::Layout& layout = sequence.layout();
  const ImageInfo& one = first.info();
  if (layout.count == 1) {
    return first;
  }
  if (one.volumes() > 1 || one.bytes() > mostBytes / layout.count) {
    throw Error(std::format("{} images of {} do not make one of at most four axes and 4 GiB. {}", layout.count,
                            one.sizeText(), oneFileEach));
  }
  ImageInfo all = one;
  all.axes = 4;
  all.size[3] = layout.count;
  all.geometry.volumeSpacing = layout.framesPerSecond > 0 ? 1 / layout.framesPerSecond : 1;
  all.source.clear();
  Image result(all);
  auto* next = static_cast<std::byte*>(result.writeOnHost());
  for (Index index = 0; index < layout.count; ++index, next += one.bytes()) {
    const DataPtr item = sequence.item(index, warn);
    const Image& image = *dataAs<Image>(item);
    const ImageInfo& info = image.info();
    const bool alike = info.type == one.type && info.components == one.components && info.volumes() == 1;
    if (const auto mismatch = alike ? gridMismatch(info, one) : "its pixels are of another kind") {
      throw Error(
          std::format("'{}' is not like the first item: {}. {}", layout.labelOf(index), *mismatch, oneFileEach));
    }
    std::memcpy(next, image.readOnHost().data, one.bytes());
  }
  return result;
}

}  // namespace

struct Sequence::State {
  Source source;
  std::mutex mutex;
  Index index = -1;
  DataPtr item;
};

std::string Sequence::Layout::labelOf(Index index) const {
  return names.empty() ? std::format("{:0{}}", index, std::to_string(count - 1).size()) : names.at(index);
}

std::optional<Index> Sequence::Layout::indexOf(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(found - names.begin());
}

Sequence::Sequence(std::string itemType, Layout layout, Source source)
    : itemType_(std::move(itemType)), layout_(std::move(layout)), state_(std::make_shared<State>(std::move(source))) {}

Summary Sequence::summary() const {
  Summary summary{{layout_.framesPerSecond > 0 ? "frames" : "items", std::to_string(layout_.count)}};
  if (layout_.framesPerSecond > 0) {
    summary.emplace_back("rate", std::format("{:g} frames a second", layout_.framesPerSecond));
  }
  return summary;
}

DataPtr Sequence::item(Index index, Observer& observer) const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->index != index) {
    state_->item = state_->source(index, observer);
    state_->index = index;
  }
  return state_->item;
}

DataPtr Sequence::item(Index index, const Warn& warn) const {
  struct Warner : Observer {
    explicit Warner(const Warn& to) : warn(to) {}
    void onWarning(const std::string& message) override { warn(message); }

    const Warn& warn;
  } observer(warn);
  return item(index, observer);
}

DataPtr withProgress(const DataPtr& data, Observer& observer) {
  const auto* sequence = dataAs<Sequence>(data);
  if (sequence == nullptr) {
    return data;
  }
  return share(
      Sequence(sequence->itemType(), sequence->layout(), [&observer, inner = *sequence](Index index, Observer&) {
        observer.onProgress(static_cast<double>(index) / static_cast<double>(inner.layout().count));
        if (observer.wantsCancel()) {
          throw Cancelled();
        }
        return inner.item(index, observer);
      }));
}

std::string_view itemTypeOf(const Data& data) {
  return data.type() == Sequence::typeName ? static_cast<const Sequence&>(data).itemType() : data.type();
}

DataPtr rowsOfItem(const DataPtr& data, const Sequence::Layout& layout, Index index, Rows which) {
  const auto* table = dataAs<Table>(data);
  const Table::Column* names = table == nullptr || layout.names.empty() ? nullptr : table->find("name");
  const Table::Column* keys = table == nullptr || names != nullptr ? names : table->find("frame");
  if (keys == nullptr) {
    return data;
  }
  const std::string label = names == nullptr ? std::to_string(index) : layout.labelOf(index);
  const std::optional<double> number = parseNumber(label);
  const auto isOwn = [&](std::size_t row) {
    if (const auto* numbers = std::get_if<Table::Numbers>(&keys->cells)) {
      return (*numbers)[row] == number;
    }
    const std::string& text = std::get<Table::Texts>(keys->cells)[row];
    return names == nullptr ? parseNumber(text) == number
                            : text == label || std::filesystem::path(text).stem() == label;
  };
  std::vector<Table::Column> columns = headerOf(*table);
  for (std::size_t row = 0; row < table->rows(); ++row) {
    if (isOwn(row) == (which == Rows::Own)) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        append(columns[column], table->columns()[column], row);
      }
    }
  }
  // An item's rows may name it with and without its ending, but are of one item.
  if (auto* texts = std::get_if<Table::Texts>(&columns[keys - table->columns().data()].cells);
      texts != nullptr && which == Rows::Own) {
    std::ranges::fill(*texts, label);
  }
  return share(Table(columns, table->shape(), table->frame()));
}

DataPtr gathered(const Sequence& sequence, const Warn& warn) {
  const DataPtr first = sequence.item(0, warn);
  if (const auto* table = dataAs<Table>(first)) {
    return share(gatheredTables(sequence, *table, warn));
  }
  if (const auto* image = dataAs<Image>(first)) {
    return share(gatheredImages(sequence, *image, warn));
  }
  throw Error(std::format("several items of '{}' data do not fit in one file. {}", first->type(), oneFileEach));
}

}  // namespace voxloom
