#include "gui/model/showing.h"

#include <algorithm>

#include "gui/model/edits.h"
#include "gui/render/outlines.h"

namespace voxloom::gui {
namespace {

std::optional<Address> firstImageInto(const Registry& registry, const Pipeline& pipeline, const std::string& node) {
  const FilterSpec* filter = filterOf(registry, pipeline, node);
  if (filter == nullptr || filter->inputs.empty() || filter->inputs.front().type != Image::typeName ||
      !pipeline.node(node).inputs.contains(filter->inputs.front().name)) {
    return std::nullopt;
  }
  return pipeline.node(node).inputs.at(filter->inputs.front().name);
}

std::string familyOf(const Registry& registry, const Pipeline& pipeline, std::string node) {
  for (std::size_t hops = 0; hops < pipeline.nodes.size(); ++hops) {
    const std::optional<Address> source = firstImageInto(registry, pipeline, node);
    if (!source) {
      break;
    }
    node = source->node;
  }
  return node;
}

}  // namespace

std::vector<Address> outputsToShow(const Registry& registry, const Project& project) {
  std::vector<Address> outputs;
  for (const Layer& layer : project.layers) {
    if (const OutputPort* port = outputAt(registry, project.pipeline, layer.source)) {
      outputs.push_back(layer.source);
      if (!port->weights.empty()) {
        outputs.push_back({.node = layer.source.node, .name = port->weights});
      }
      const std::optional<Address> grid = gridSourceOf(registry, project.pipeline, layer.source.node);
      if (grid && port->type != Image::typeName) {
        outputs.push_back(*grid);
      }
    }
  }
  return outputs;
}

std::optional<Address> gridSourceOf(const Registry& registry, const Pipeline& pipeline, const std::string& node) {
  std::optional<Address> source = firstImageInto(registry, pipeline, node);
  for (const Address& input : consumersOf(pipeline, {.node = node, .name = "output"})) {
    source = source ? source : firstImageInto(registry, pipeline, input.node);
  }
  return source;
}

std::optional<ItemPlace> itemShown(const Registry& registry, const Project& project, const ResultOf& wholeOf,
                                   Index index) {
  for (const Layer& layer : project.layers) {
    if (!layer.visible || outputAt(registry, project.pipeline, layer.source) == nullptr) {
      continue;
    }
    std::optional<ItemPlace> place = ItemPlace::in(wholeOf(layer.source), index);
    // If its own item has failed, the user must still be able to move on.
    for (const std::string& node : lineage(project.pipeline, layer.source.node)) {
      place = place ? place : ItemPlace::in(wholeOf({.node = node, .name = "output"}), index);
    }
    if (place) {
      return place;
    }
  }
  return std::nullopt;
}

std::optional<ImageInfo> gridUnder(const Registry& registry, const Pipeline& pipeline, const std::string& node,
                                   const ResultOf& resultOf) {
  const std::optional<Address> source = gridSourceOf(registry, pipeline, node);
  const DataPtr under = source ? resultOf(*source) : nullptr;
  const auto* image = dataAs<Image>(under);
  return image == nullptr ? std::nullopt : std::optional(image->info());
}

std::vector<Shown> shownOf(const Registry& registry, const Project& project, const ResultOf& resultOf,
                           const std::function<PicturePtr(const Address&)>& pictureOf,
                           const std::optional<ItemPlace>& item) {
  std::vector<Shown> layers;
  for (const Layer& layer : project.layers) {
    const OutputPort* port = outputAt(registry, project.pipeline, layer.source);
    const DataPtr data = port == nullptr ? nullptr : resultOf(layer.source);
    Shown shown{.layer = layer, .family = familyOf(registry, project.pipeline, layer.source.node)};
    if (const auto* table = dataAs<Table>(data)) {
      const bool isOverlay = item && table->shape() != Table::Shape::None;
      const DataPtr rows = isOverlay ? rowsOfItem(data, item->sequence->layout(), item->index) : data;
      shown.table = {rows, dataAs<Table>(rows)};
      shown.grid = worldGridOf(*table) ? worldGridOf(*table)
                                       : gridUnder(registry, project.pipeline, layer.source.node, resultOf);
    } else if (data != nullptr) {
      shown.picture = pictureOf(layer.source);
      shown.weights = port->weights.empty() ? nullptr : pictureOf({.node = layer.source.node, .name = port->weights});
      // While a run's results arrive one by one, the two may not match.
      if (shown.picture == nullptr ||
          (shown.weights != nullptr && gridMismatch(shown.weights->info(), shown.picture->info()))) {
        shown.weights = nullptr;
      }
    }
    if (shown.picture != nullptr || shown.table != nullptr) {
      layers.push_back(std::move(shown));
    }
  }
  return layers;
}

}  // namespace voxloom::gui
