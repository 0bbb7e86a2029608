#include "gui/model/items.h"

#include <algorithm>
#include <format>

#include "kernels/core/error.h"

namespace voxloom::gui {

DataPtr ItemPicker::operator()(const DataPtr& data, Observer& observer) {
  const std::optional<ItemPlace> place = ItemPlace::in(data, index_);
  if (!place) {
    return data;
  }
  const Sequence::Layout& layout = place->sequence->layout();
  if (!first_ && !layout.names.empty()) {
    first_ = layout;
  }
  if (!first_ || std::ranges::find_first_of(layout.names, first_->names) == layout.names.end()) {
    return place->sequence->item(place->index, observer);
  }
  const std::string name = first_->labelOf(std::clamp<Index>(index_, 0, first_->count - 1));
  const std::optional<Index> namesake = layout.indexOf(name);
  if (!namesake) {
    throw Error(std::format("it has no file named '{}'", name));
  }
  return place->sequence->item(*namesake, observer);
}

std::optional<ItemPlace> ItemPlace::in(const DataPtr& data, Index index) {
  const auto* sequence = dataAs<Sequence>(data);
  if (sequence == nullptr) {
    return std::nullopt;
  }
  return ItemPlace{.sequence = {data, sequence}, .index = std::clamp<Index>(index, 0, sequence->layout().count - 1)};
}

}  // namespace voxloom::gui
