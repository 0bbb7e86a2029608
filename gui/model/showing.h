#pragma once

// From a project's layers and its results to what is drawn.

#include <functional>

#include "framework/plugin/registry.h"
#include "gui/model/items.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

/// Null where there is no result.
using ResultOf = std::function<DataPtr(const Address&)>;

/// All that drawing the layers needs: their outputs, the weights of fibres and the grids of tables.
std::vector<Address> outputsToShow(const Registry& registry, const Project& project);

/// The image whose pixels a node's boxes and tables count in: its first input, or that of a node that it feeds.
std::optional<Address> gridSourceOf(const Registry& registry, const Pipeline& pipeline, const std::string& node);
std::optional<ImageInfo> gridUnder(const Registry& registry, const Pipeline& pipeline, const std::string& node,
                                   const ResultOf& resultOf);

/// Of the first sequence that a visible layer comes from. `wholeOf` gives sequences rather than their items.
std::optional<ItemPlace> itemShown(const Registry& registry, const Project& project, const ResultOf& wholeOf,
                                   Index index);

/// The layers whose data are there and can be drawn.
std::vector<Shown> shownOf(const Registry& registry, const Project& project, const ResultOf& resultOf,
                           const std::function<PicturePtr(const Address&)>& pictureOf,
                           const std::optional<ItemPlace>& item);

}  // namespace voxloom::gui
