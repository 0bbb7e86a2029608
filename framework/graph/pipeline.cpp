#include "framework/graph/pipeline.h"

#include <algorithm>
#include <format>
#include <utility>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {

Address Address::parse(std::string_view text) {
  const std::size_t dot = text.rfind('.');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == text.size()) {
    throw UsageError(std::format("'{}' is not of the form node.name", text));
  }
  return {.node = std::string(text.substr(0, dot)), .name = std::string(text.substr(dot + 1))};
}

const Node& Pipeline::node(std::string_view name) const {
  const auto found = std::ranges::find(nodes, name, &Node::name);
  if (found == nodes.end()) {
    std::vector<std::string> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), &Node::name);
    throw UsageError(std::format("there is no node '{}'. {}", name, suggest(name, names)));
  }
  return *found;
}

Node& Pipeline::node(std::string_view name) { return nodes[&std::as_const(*this).node(name) - nodes.data()]; }

}  // namespace voxloom
