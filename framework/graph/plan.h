#pragma once

#include "framework/graph/pipeline.h"
#include "framework/plugin/registry.h"

namespace voxloom {

/// One node to run.
struct Step {
  const Node* node;
  const FilterSpec* filter;
  /// Complete, with paths no longer relative to the pipeline.
  Parameters parameters;
  /// The node's links, led past any bypassed nodes.
  std::map<std::string, Address> inputs;
  /// The inputs that the goal itself feeds, in place of any links.
  Ports given;
  PortNames wanted;
};

inline Address outputOf(const Step& reader) { return {.node = reader.node->name, .name = "output"}; }

/// What to get from a pipeline.
struct Goal {
  std::vector<Address> outputs;
  /// Whether to run the nodes that have no outputs, such as those that write files.
  bool sinks = true;
  bool overwrite = false;
  /// Compute only this region of the outputs, from whole inputs. Their filters must run on tiles.
  std::optional<Region> part;
  /// Data for a node's input, or in place of an output for all that it feeds.
  std::map<Address, DataPtr> given;
  /// Memory that these outputs may be made in; see Context::targets.
  std::map<Address, DataPtr> targets;
};

/// The nodes that the goal needs, each after those that feed it, with the sinks last. Whatever can be found wrong
/// without running anything is thrown here: names, types, values, cycles, and files that could not be written.
std::vector<Step> plan(const Registry& registry, const Pipeline& pipeline, const Goal& goal);

/// The output itself, or if its node is bypassed the one that stands in for it.
Address pastBypasses(const Registry& registry, const Pipeline& pipeline, Address output);

/// Rethrows the current exception with the node's name before its message.
[[noreturn]] void rethrowFrom(const Node& node);

template <class Action>
auto inNode(const Step& step, const Action& action) {
  try {
    return action();
  } catch (...) {
    rethrowFrom(*step.node);
  }
}

}  // namespace voxloom
