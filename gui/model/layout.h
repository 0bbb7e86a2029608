#pragma once

// The sizes and places of nodes in the graph's scene.

#include <QRectF>

#include "framework/plugin/registry.h"
#include "gui/render/scene.h"

namespace voxloom::gui {

struct NodeShape {
  static constexpr double width = 200;
  static constexpr double header = 28;
  static constexpr double row = 17;
  static constexpr int thumbnail = 64;
  static constexpr double footer = 24;

  /// Those declared, and any others that links name: a node whose plugin is missing has only those.
  NodeShape(const Registry& registry, const Pipeline& pipeline, const Node& node);

  [[nodiscard]] double thumbnailTop() const { return header + 6 + row * static_cast<double>(inputs.size()); }
  [[nodiscard]] double height() const;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;

  bool operator==(const NodeShape&) const = default;
};

/// Puts each node that has no place to the right of its sources, clear of the others.
void placeNewNodes(const Registry& registry, Pipeline& pipeline);
/// Gives every node a new place, in columns from left to right.
void tidy(const Registry& registry, Pipeline& pipeline);

}  // namespace voxloom::gui
