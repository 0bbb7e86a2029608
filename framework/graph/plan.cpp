#include "framework/graph/plan.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"
#include "framework/io/files.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

class Planner {
 public:
  Planner(const Registry& registry, const Pipeline& pipeline, const std::map<Address, DataPtr>& given)
      : registry_(registry), pipeline_(pipeline), given_(given) {
    for (const auto& [address, data] : given) {
      const Node& node = pipeline.node(address.node);
      const FilterSpec& filter = filterOf(node);
      try {
        if (std::ranges::count(filter.outputs, address.name, &OutputPort::name) == 0) {
          filter.requireAccepts(address.name, itemTypeOf(*data));
        }
      } catch (...) {
        rethrowFrom(node);
      }
    }
  }

  void want(const Address& output) { steps_[visit(pipeline_.node(output.node))].wanted.insert(portAt(output).name); }

  /// The node's place among the steps.
  std::size_t visit(const Node& node) {
    if (const auto found = places_.find(&node); found != places_.end()) {
      return found->second;
    }
    if (const auto again = std::ranges::find(path_, node.name); again != path_.end()) {
      throw UsageError(
          std::format("these nodes feed each other in a circle: {}", join(std::span(again, path_.end()), ", ")));
    }
    Step step = checked(node);
    path_.push_back(node.name);
    for (const auto& [port, source] : step.inputs) {
      want(source);
    }
    path_.pop_back();
    steps_.push_back(std::move(step));
    return places_[&node] = steps_.size() - 1;
  }

  [[nodiscard]] const FilterSpec& filterOf(const Node& node) const {
    try {
      return registry_.filter(node.filter);
    } catch (...) {
      rethrowFrom(node);
    }
  }

  std::vector<Step> finish(bool overwrite) {
    // A failed run then writes nothing, and no file is replaced before it has been read.
    std::ranges::stable_partition(steps_, [](const Step& step) { return !step.filter->outputs.empty(); });
    std::set<fs::path> written;
    for (const Step& step : steps_) {
      for (const ParameterSpec& parameter : step.filter->parameters) {
        if (parameter.kind == ParameterSpec::Kind::OutputPath) {
          checkOutput(step, std::get<std::string>(step.parameters.at(parameter.name)), overwrite, written);
        }
      }
    }
    return std::move(steps_);
  }

 private:
  [[nodiscard]] const OutputPort& portAt(const Address& output) const {
    const FilterSpec& filter = filterOf(pipeline_.node(output.node));
    try {
      return filter.output(output.name);
    } catch (const UsageError& error) {
      throw UsageError(std::format("in node '{}' {}", output.node, error.what()));
    }
  }

  [[nodiscard]] DataPtr givenFor(const Step& step, const std::string& port) const {
    auto found = given_.find({.node = step.node->name, .name = port});
    if (found == given_.end() && step.inputs.contains(port)) {
      found = given_.find(step.inputs.at(port));
    }
    return found == given_.end() ? nullptr : found->second;
  }

  [[nodiscard]] Step checked(const Node& node) const {
    const FilterSpec& filter = filterOf(node);
    try {
      Step step{.node = &node, .filter = &filter, .parameters = filter.resolve(node.parameters)};
      for (const ParameterSpec& parameter : filter.parameters) {
        if (parameter.isPath()) {
          auto& path = std::get<std::string>(step.parameters.at(parameter.name));
          path = (pipeline_.folder / path).string();
        }
      }
      for (const auto& [port, source] : node.inputs) {
        step.inputs[port] = pastBypasses(registry_, pipeline_, source);
        filter.requireAccepts(port, portAt(step.inputs[port]).type);
      }
      for (const InputPort& port : filter.inputs) {
        if (const DataPtr data = givenFor(step, port.name)) {
          step.given[port.name] = data;
          step.inputs.erase(port.name);
        } else if (!port.optional && port.beside.empty() && !node.inputs.contains(port.name)) {
          throw UsageError(std::format("the input '{}' is missing", port.name));
        }
      }
      return step;
    } catch (...) {
      rethrowFrom(node);
    }
  }

  void checkOutput(const Step& step, const fs::path& path, bool overwrite, std::set<fs::path>& written) const {
    try {
      // A sink's one input of any type is what it saves.
      const bool savesInput = step.filter->inputs.size() == 1 && step.filter->inputs.front().type == anyType;
      const bool linked = savesInput && !step.inputs.empty();
      checkWritable(registry_, path, linked ? portAt(step.inputs.begin()->second).type : std::string(anyType),
                    overwrite);
      if (!written.insert(fs::weakly_canonical(fs::absolute(path))).second) {
        throw UsageError(std::format("{} is named for two outputs", path.string()));
      }
    } catch (...) {
      rethrowFrom(*step.node);
    }
  }

  const Registry& registry_;
  const Pipeline& pipeline_;
  const std::map<Address, DataPtr>& given_;
  std::vector<Step> steps_;
  std::map<const Node*, std::size_t> places_;
  std::vector<std::string> path_;
};

}  // namespace

std::vector<Step> plan(const Registry& registry, const Pipeline& pipeline, const Goal& goal) {
  Planner planner(registry, pipeline, goal.given);
  for (const Address& output : goal.outputs) {
    planner.want(pastBypasses(registry, pipeline, output));
  }
  for (const Node& node : pipeline.nodes) {
    if (goal.sinks && !node.bypassed && planner.filterOf(node).outputs.empty()) {
      planner.visit(node);
    }
  }
  return planner.finish(goal.overwrite);
}

Address pastBypasses(const Registry& registry, const Pipeline& pipeline, Address output) {
  for (std::size_t hops = 0; pipeline.node(output.node).bypassed; ++hops) {
    const Node& node = pipeline.node(output.node);
    const FilterSpec& filter = registry.filter(node.filter);
    try {
      std::ranges::for_each(node.inputs, [&](const auto& input) { std::ignore = filter.input(input.first); });
    } catch (...) {
      rethrowFrom(node);
    }
    const std::string& type = filter.output(output.name).type;
    const auto passed = std::ranges::find_if(
        filter.inputs, [&](const InputPort& port) { return port.type == type && node.inputs.contains(port.name); });
    if (passed == filter.inputs.end() || hops > pipeline.nodes.size()) {
      throw UsageError(std::format("'{}' is bypassed, and has no linked {} to pass on", node.name, type));
    }
    output = node.inputs.at(passed->name);
  }
  return output;
}

void rethrowFrom(const Node& node) {
  const auto message = [&](const std::exception& error) { return std::format("{}: {}", node.name, error.what()); };
  try {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const UsageError& error) {
    throw UsageError(message(error));
  } catch (const std::exception& error) {
    throw Error(message(error));
  }
}

}  // namespace voxloom
