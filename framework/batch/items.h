#pragma once

#include "framework/graph/plan.h"

namespace voxloom::batch {

/// What the user gives. The items are every combination of a row, a match of each glob and a value of each sweep.
struct ItemSources {
  /// May be empty.
  std::filesystem::path table;
  /// These three are each "node.name=text".
  std::vector<std::string> globs;
  std::vector<std::string> sweeps;
  std::vector<std::string> settings;
};

struct Item {
  std::string name;
  /// What tells it from the others, apart from its files: columns without a dot, and parameters.
  std::vector<std::pair<std::string, std::string>> labels;
  /// With its own parameters, and absolute paths.
  Pipeline pipeline;
};

struct Items {
  std::vector<Item> all;
  /// The nodes whose paths depend on the item.
  std::set<std::string> varying;
  /// Those that they were read from.
  std::vector<std::filesystem::path> files;
};

Items itemsOf(const Registry& registry, const Pipeline& pipeline, const ItemSources& sources);

}  // namespace voxloom::batch
