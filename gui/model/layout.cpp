#include "gui/model/layout.h"

#include <algorithm>

#include "gui/model/edits.h"

namespace voxloom::gui {
namespace {

constexpr double columnGap = 70;
constexpr double rowGap = 20;

void addOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

void placeAllBut(const Registry& registry, Pipeline& pipeline, std::map<std::string, QRectF> placed) {
  for (const Node& last : pipeline.nodes) {
    for (const std::string& name :
         placed.contains(last.name) ? std::vector<std::string>() : lineage(pipeline, last.name)) {
      if (placed.contains(name)) {
        continue;
      }
      Node& node = pipeline.node(name);
      QRectF rect(0, 0, NodeShape::width, NodeShape(registry, pipeline, node).height());
      for (const auto& [port, source] : node.inputs) {
        if (placed.contains(source.node) && placed[source.node].right() + columnGap > rect.left()) {
          rect.moveTopLeft(placed[source.node].topRight() + QPointF(columnGap, 0));
        }
      }
      const auto inTheWay = [&] {
        return std::ranges::find_if(placed, [&](const auto& other) { return other.second.intersects(rect); });
      };
      for (auto other = inTheWay(); other != placed.end(); other = inTheWay()) {
        rect.moveTop(other->second.bottom() + rowGap);
      }
      placed[name] = rect;
      place(node, {rect.x(), rect.y()});
    }
  }
}

}  // namespace

NodeShape::NodeShape(const Registry& registry, const Pipeline& pipeline, const Node& node) {
  if (const FilterSpec* filter = filterOf(registry, pipeline, node.name)) {
    std::ranges::transform(filter->inputs, std::back_inserter(inputs), &InputPort::name);
    std::ranges::transform(filter->outputs, std::back_inserter(outputs), &OutputPort::name);
  }
  for (const auto& [port, source] : node.inputs) {
    addOnce(inputs, port);
  }
  for (const Node& other : pipeline.nodes) {
    for (const auto& [port, source] : other.inputs) {
      if (source.node == node.name) {
        addOnce(outputs, source.name);
      }
    }
  }
}

double NodeShape::height() const {
  return std::max(thumbnailTop() + (outputs.empty() ? 0 : thumbnail),
                  header + 6 + row * static_cast<double>(outputs.size())) +
         footer;
}

void placeNewNodes(const Registry& registry, Pipeline& pipeline) {
  std::map<std::string, QRectF> placed;
  for (const Node& node : pipeline.nodes) {
    if (const std::optional<Pair> position = positionOf(node)) {
      placed[node.name] = {(*position)[0], (*position)[1], NodeShape::width,
                           NodeShape(registry, pipeline, node).height()};
    }
  }
  placeAllBut(registry, pipeline, placed);
}

void tidy(const Registry& registry, Pipeline& pipeline) { placeAllBut(registry, pipeline, {}); }

}  // namespace voxloom::gui
