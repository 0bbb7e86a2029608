#pragma once

#include "framework/data/sequence.h"

namespace voxloom::gui {

/// Views show one item of each sequence at a time.
class ItemPicker {
 public:
  explicit ItemPicker(Index index) : index_(index) {}

  /// Other data are returned as they are. A folder gives the namesake of the first folder's item, if they share names.
  DataPtr operator()(const DataPtr& data, Observer& observer);

 private:
  Index index_;
  std::optional<Sequence::Layout> first_;
};

/// The place of an item in its sequence.
struct ItemPlace {
  std::shared_ptr<const Sequence> sequence;
  Index index;

  /// Of the data, if they are a sequence. An index beyond it means its last item.
  static std::optional<ItemPlace> in(const DataPtr& data, Index index);
};

}  // namespace voxloom::gui
