#include "tests/contract/routes.h"

#include "framework/filter/fitting.h"

namespace voxloom::test {

Case::Case(const FilterSpec& filter, const Vector3<Index>& size) : filter_(filter) {
  if (filter.example) {
    Example example = filter.example(size);
    inputs = std::move(example.inputs);
    parameters = std::move(example.parameters);
  }
  const ImageInfo grid{
      .axes = size[2] > 1 ? 3 : 2, .size = {size[0], size[1], size[2], 1}, .geometry = {.spacing = {1, 0.75, 2}}};
  for (const InputPort& port : filter.inputs) {
    if (!inputs.contains(port.name) && (port.type == Image::typeName || port.type == anyType)) {
      Image values = noise(grid, inputs.size());
      std::ranges::for_each(values.writeOnHost<float>(), [&](float& value) { value -= port.isMask ? 0.3F : 0; });
      inputs[port.name] = share(values);
    }
  }
  for (const OutputPort& port : filter.outputs) {
    wanted.insert(port.name);
  }
  for (const ParameterSpec& parameter : filter.parameters) {
    if (parameter.isPath() && !parameters.contains(parameter.name)) {
      const fs::path file = folder_ / (parameter.name + ".nrrd");
      parameters[parameter.name] = file.string();
      if (parameter.kind == ParameterSpec::Kind::InputPath) {
        save(noise(grid), file);
      }
    }
  }
}

Ports Case::withFilesWritten(Ports outputs) const {
  for (const ParameterSpec& parameter : filter_.parameters) {
    if (parameter.kind == ParameterSpec::Kind::OutputPath) {
      outputs[parameter.name] = load(toText(parameters.at(parameter.name)));
    }
  }
  return outputs;
}

Ports Case::direct(Executor& executor) const {
  Observer observer;
  return withFilesWritten(
      execute(filter_, inputs, parameters, wanted, {.executor = executor, .observer = observer, .overwrite = true}));
}

Ports Case::inRegion(Executor& executor, const Region& region) const {
  Observer observer;
  return executeRegion(filter_, inputs, parameters, wanted, {.executor = executor, .observer = observer}, region);
}

Ports Case::within(Executor& executor, const Resources& resources) const {
  Observer observer;
  return executeFitting(filter_, inputs, parameters, wanted,
                        {.executor = executor, .observer = observer, .resources = resources});
}

Ports Case::throughGraph(Engine& engine, Device device, RunObserver& observer) const {
  const Node node{.name = "subject", .filter = filter_.id, .parameters = parameters};
  const Pipeline pipeline{.nodes = {node}};
  Goal goal{.overwrite = true};
  for (const auto& [port, data] : inputs) {
    goal.given[{.node = node.name, .name = port}] = data;
  }
  for (const std::string& port : wanted) {
    goal.outputs.push_back({.node = node.name, .name = port});
  }
  Ports outputs;
  for (const auto& [address, data] : engine.run(pipeline, goal, {.device = device}, observer)) {
    outputs[address.name] = data;
  }
  return withFilesWritten(outputs);
}

}  // namespace voxloom::test
