#include "framework/graph/one_filter.h"

#include <algorithm>

namespace voxloom {

Ports runOneFilter(const Registry& registry, const FilterRequest& request, RunSettings settings,
                   RunObserver& observer) {
  const auto addressOf = [&](const std::string& port) { return Address{.node = request.filter, .name = port}; };
  Goal goal{.overwrite = request.overwrite, .part = request.part};
  for (const auto& [port, data] : request.inputs) {
    goal.given[addressOf(port)] = data;
  }
  for (const auto& [port, memory] : request.targets) {
    goal.targets[addressOf(port)] = memory;
  }
  std::ranges::transform(request.wanted, std::back_inserter(goal.outputs), addressOf);
  settings.memoise = false;
  const Pipeline pipeline{
      .nodes = {{.name = request.filter, .filter = request.filter, .parameters = request.parameters}}};
  Ports outputs;
  for (const auto& [address, data] : Engine(registry).run(pipeline, goal, settings, observer)) {
    outputs[address.name] = data;
  }
  return outputs;
}

}  // namespace voxloom
