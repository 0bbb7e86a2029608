#pragma once

#include "framework/data/observer.h"
#include "framework/data/table.h"
#include "kernels/core/portable.h"

namespace voxloom {

/// Items of one type that are made one at a time, when they are asked for: a video's frames, a folder's files, or what
/// a filter makes of those. It may go to any port that takes one such item.
class Sequence : public DataOf<Sequence> {
 public:
  static constexpr std::string_view typeName = "sequence";

  struct Layout {
    /// At least 1.
    Index count = 1;
    /// 0 unless the items follow each other in time.
    double framesPerSecond = 0;
    /// One for each item, or none.
    std::vector<std::string> names;

    /// The column by which a table tells the items apart.
    [[nodiscard]] std::string keyColumn() const { return names.empty() ? "frame" : "name"; }
    /// Its name, or else its number.
    [[nodiscard]] std::string labelOf(Index index) const;
    [[nodiscard]] std::optional<Index> indexOf(std::string_view name) const;
  };

  /// It is called by one thread at a time, in any order, but mostly in turn.
  using Source = std::function<DataPtr(Index index, Observer& observer)>;

  Sequence(std::string itemType, Layout layout, Source source);

  [[nodiscard]] const std::string& itemType() const { return itemType_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Summary summary() const override;

  /// Only the last one is kept.
  [[nodiscard]] DataPtr item(Index index, Observer& observer) const;
  [[nodiscard]] DataPtr item(Index index, const Warn& warn) const;

 private:
  struct State;

  std::string itemType_;
  Layout layout_;
  std::shared_ptr<State> state_;
};

/// For as long as the observer lives, a sequence that reports to it how far it has been read, and heeds its cancel.
/// Other data are returned as they are.
DataPtr withProgress(const DataPtr& data, Observer& observer);

/// Its type, or that of its items.
std::string_view itemTypeOf(const Data& data);

enum class Rows : std::uint8_t { Own, Others };

/// A table holds the rows of many items if it has the column `frame` or, for items with names, `name`. This gives those
/// of one item, and any other data as they are.
DataPtr rowsOfItem(const DataPtr& data, const Sequence::Layout& layout, Index index, Rows which = Rows::Own);

/// All items as one: tables one below the other behind that column, and images as volumes. Throws if they do not fit
/// together.
DataPtr gathered(const Sequence& sequence, const Warn& warn);

}  // namespace voxloom
