#pragma once

#include <compare>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "framework/filter/parameter.h"

namespace voxloom {

/// A port or a parameter of a node, written "node.name".
struct Address {
  std::string node;
  std::string name;

  static Address parse(std::string_view text);
  [[nodiscard]] std::string text() const { return node + "." + name; }

  auto operator<=>(const Address&) const = default;
};

struct Node {
  std::string name;
  std::string filter;
  /// Only those that differ from the defaults need be here.
  Parameters parameters;
  /// For each linked input, the output that feeds it.
  std::map<std::string, Address> inputs;
  /// It does not run, and each output passes on the first linked input of its type.
  bool bypassed = false;
  /// JSON that belongs to an editor, such as the node's position. It is kept, and never looked at.
  std::string view;

  bool operator==(const Node&) const = default;
};

/// A graph of filters as plain data. It needs no plugin, so it survives a missing one.
struct Pipeline {
  std::string title;
  std::string description;
  std::vector<Node> nodes;
  /// Like Node::view.
  std::string view;
  /// What relative paths in parameters are relative to; empty for the working folder.
  std::filesystem::path folder;

  /// These throw a UsageError if there is none of that name.
  [[nodiscard]] const Node& node(std::string_view name) const;
  Node& node(std::string_view name);

  bool operator==(const Pipeline&) const = default;
};

}  // namespace voxloom
