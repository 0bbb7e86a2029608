#pragma once

#include "framework/graph/engine.h"

namespace voxloom {

struct FilterRequest {
  std::string filter;
  Ports inputs;
  Parameters parameters;
  PortNames wanted;
  /// These three are as in a Goal.
  Ports targets;
  std::optional<Region> part;
  bool overwrite = false;
};

/// Runs a pipeline of one node, so the device, memory, sequences and files beside an input are as in any pipeline.
Ports runOneFilter(const Registry& registry, const FilterRequest& request, RunSettings settings, RunObserver& observer);

}  // namespace voxloom
