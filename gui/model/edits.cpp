#include "gui/model/edits.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"

namespace voxloom::gui {
namespace {

namespace fs = std::filesystem;

std::string freeName(const std::string& wanted, const std::function<bool(const std::string&)>& isTaken) {
  std::string name = wanted;
  for (int number = 2; isTaken(name); ++number) {
    name = std::format("{}-{}", wanted, number);
  }
  return name;
}

void collectLineage(const Pipeline& pipeline, const std::string& name, Names& seen, std::vector<std::string>& order) {
  if (hasNode(pipeline, name) && seen.insert(name).second) {
    for (const auto& [port, source] : pipeline.node(name).inputs) {
      collectLineage(pipeline, source.node, seen, order);
    }
    order.push_back(name);
  }
}

template <class Port>
const Port* portNamed(const std::vector<Port>& ports, const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? nullptr : &*found;
}

/// Those on show first, from the top down.
std::vector<Address> outputsByInterest(const Project& project, const std::string& node, const FilterSpec& filter) {
  std::vector<Address> outputs;
  for (const Layer& layer : project.layers | std::views::reverse) {
    if (layer.visible && layer.source.node == node) {
      outputs.push_back(layer.source);
    }
  }
  for (const OutputPort& port : filter.outputs) {
    outputs.push_back({.node = node, .name = port.name});
  }
  return outputs;
}

/// Only folders are resolved: a file that is a link must keep its own name, which tells its format.
fs::path relativeTo(const fs::path& file, const fs::path& folder) {
  return (fs::proximate(file.parent_path(), folder) / file.filename()).lexically_normal();
}

}  // namespace

bool hasNode(const Pipeline& pipeline, const std::string& name) {
  return std::ranges::find(pipeline.nodes, name, &Node::name) != pipeline.nodes.end();
}

const FilterSpec* filterOf(const Registry& registry, const Pipeline& pipeline, const std::string& node) {
  const auto found = registry.filters().find(hasNode(pipeline, node) ? pipeline.node(node).filter : "");
  return found == registry.filters().end() ? nullptr : &found->second;
}

const InputPort* inputAt(const Registry& registry, const Pipeline& pipeline, const Address& input) {
  const FilterSpec* filter = filterOf(registry, pipeline, input.node);
  return filter == nullptr ? nullptr : portNamed(filter->inputs, input.name);
}

const OutputPort* outputAt(const Registry& registry, const Pipeline& pipeline, const Address& output) {
  const FilterSpec* filter = filterOf(registry, pipeline, output.node);
  return filter == nullptr ? nullptr : portNamed(filter->outputs, output.name);
}

std::vector<std::string> lineage(const Pipeline& pipeline, const std::string& node) {
  Names seen;
  std::vector<std::string> order;
  collectLineage(pipeline, node, seen, order);
  return order;
}

std::vector<Address> consumersOf(const Pipeline& pipeline, const Address& output) {
  std::vector<Address> inputs;
  for (const Node& node : pipeline.nodes) {
    for (const auto& [port, source] : node.inputs) {
      if (source == output) {
        inputs.push_back({.node = node.name, .name = port});
      }
    }
  }
  return inputs;
}

std::string addNode(Pipeline& pipeline, const std::string& filter, const std::string& name) {
  const std::string wanted = name.empty() ? filter.substr(filter.find('.') + 1) : name;
  pipeline.nodes.push_back(
      {.name = freeName(wanted, [&](const std::string& each) { return hasNode(pipeline, each); }), .filter = filter});
  return pipeline.nodes.back().name;
}

std::string addFile(Project& project, const fs::path& file) {
  const std::string called = (file.has_filename() ? file : file.parent_path()).filename().string();
  const std::string name = addNode(project.pipeline, readFilter, called.substr(0, called.find('.')));
  project.pipeline.node(name).parameters["path"] = fs::absolute(file).string();
  show(project, {.node = name, .name = "output"});
  return name;
}

void show(Project& project, const Address& output) {
  const Layer* known = project.layer(output);
  Layer layer = known == nullptr ? Layer{.source = output} : *known;
  layer.visible = true;
  std::erase_if(project.layers, [&](const Layer& each) { return each.source == output; });
  project.layers.push_back(layer);
}

std::optional<std::string> whyNotLink(const Registry& registry, const Pipeline& pipeline, const Address& output,
                                      std::string_view type, const Address& input) {
  if (std::ranges::count(lineage(pipeline, output.node), input.node) > 0) {
    return output.node == input.node
               ? "a node cannot feed itself"
               : std::format("'{}' already feeds '{}', so this would make a circle", input.node, output.node);
  }
  try {
    registry.filter(pipeline.node(input.node).filter).requireAccepts(input.name, type);
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

void link(const Registry& registry, Pipeline& pipeline, const Address& output, const Address& input) {
  const std::string& type = registry.filter(pipeline.node(input.node).filter).input(input.name).type;
  pipeline.node(input.node).inputs[input.name] = output;
  if (Node& source = pipeline.node(output.node);
      source.filter == readFilter && type != anyType && type != Image::typeName) {
    source.parameters["type"] = type;  // such files go by any name
  }
}

void attach(const Registry& registry, Project& project, const std::string& node, const std::string& source,
            const std::function<std::string(const Address&)>& typeOf) {
  Pipeline& pipeline = project.pipeline;
  const FilterSpec* from = filterOf(registry, pipeline, source);
  const FilterSpec& to = registry.filter(pipeline.node(node).filter);
  if (from == nullptr || to.inputs.empty()) {
    return;
  }
  const auto tryLink = [&](const Address& output, const std::string& port) {
    const bool fits = !whyNotLink(registry, pipeline, output, typeOf(output), {.node = node, .name = port});
    if (fits) {
      link(registry, pipeline, output, {.node = node, .name = port});
    }
    return fits;
  };
  // Ports of one name go together, as when a phantom feeds a fit. So do those of two fits of the same scan.
  const std::string& first = to.inputs.front().name;
  const std::map<std::string, Address> siblings = pipeline.node(source).inputs;
  const bool offersFirst = portNamed(from->outputs, first) != nullptr;
  // But what changes a plugin's own data, such as a lens model, hands on its result.
  const std::string& type = to.inputs.front().type;
  const bool changesFirst = type != Image::typeName && std::ranges::count(from->outputs, type, &OutputPort::type) > 0;
  const bool sharesFirst = first != "input" && siblings.contains(first) && !changesFirst;
  for (const InputPort& port : to.inputs) {
    if (offersFirst && portNamed(from->outputs, port.name) != nullptr) {
      tryLink({.node = source, .name = port.name}, port.name);
    } else if (!offersFirst && sharesFirst && siblings.contains(port.name) &&
               hasNode(pipeline, siblings.at(port.name).node)) {
      tryLink(siblings.at(port.name), port.name);
    }
  }
  for (const InputPort& port : to.inputs) {
    for (const Address& output : outputsByInterest(project, source, *from)) {
      if (!pipeline.node(node).inputs.empty() || tryLink(output, port.name)) {
        return;
      }
    }
  }
}

void removeNodes(Project& project, const Names& names) {
  std::erase_if(project.pipeline.nodes, [&](const Node& node) { return names.contains(node.name); });
  std::erase_if(project.layers, [&](const Layer& layer) { return names.contains(layer.source.node); });
  for (Node& node : project.pipeline.nodes) {
    std::erase_if(node.inputs, [&](const auto& input) { return names.contains(input.second.node); });
  }
}

void rename(Project& project, const std::string& from, const std::string& to) {
  if (to.empty() || (to != from && hasNode(project.pipeline, to))) {
    throw Error(to.empty() ? "a node needs a name" : std::format("another node is called '{}'", to));
  }
  const auto update = [&](std::string& name) { name = name == from ? to : name; };
  for (Node& node : project.pipeline.nodes) {
    update(node.name);
    std::ranges::for_each(node.inputs, [&](auto& input) { update(input.second.node); });
  }
  std::ranges::for_each(project.layers, [&](Layer& layer) { update(layer.source.node); });
}

void setParameter(Node& node, const ParameterSpec& parameter, const Value& value) {
  if (std::holds_alternative<std::monostate>(value) || parameter.checked(value) == parameter.defaultValue) {
    node.parameters.erase(parameter.name);
  } else {
    node.parameters[parameter.name] = parameter.checked(value);
  }
}

void reroute(Project& project, const Address& from, const Address& to) {
  for (const Address& input : consumersOf(project.pipeline, from)) {
    project.pipeline.node(input.node).inputs[input.name] = to;
  }
  if (Layer* layer = project.layer(from)) {
    layer->source = to;
  }
}

std::string copyNodes(const Registry& registry, const Pipeline& pipeline, const Names& names) {
  Pipeline part{.nodes = movedTo(registry, pipeline, {}).nodes};
  std::erase_if(part.nodes, [&](const Node& node) { return !names.contains(node.name); });
  return formatPipeline(part);
}

Names pasteNodes(Pipeline& pipeline, std::string_view text) {
  constexpr double shift = 40;
  Pipeline part;
  try {
    part = parsePipeline(text);
  } catch (const Error&) {
    throw Error("the clipboard holds no nodes");
  }
  for (Node& node : part.nodes) {
    std::erase_if(node.inputs, [&](const auto& input) {
      return !hasNode(part, input.second.node) && !hasNode(pipeline, input.second.node);
    });
  }
  Project pasted{.pipeline = part};
  Names names;
  for (Node& node : pasted.pipeline.nodes) {
    const std::string old = node.name;
    rename(pasted, old, freeName(old, [&](const std::string& name) {
             return hasNode(pipeline, name) || (name != old && hasNode(pasted.pipeline, name));
           }));
    names.insert(node.name);
    if (const std::optional<Pair> position = positionOf(node)) {
      place(node, {(*position)[0] + shift, (*position)[1] + shift});
    }
  }
  std::ranges::copy(pasted.pipeline.nodes, std::back_inserter(pipeline.nodes));
  return names;
}

Pipeline movedTo(const Registry& registry, Pipeline pipeline, const fs::path& folder) {
  for (Node& node : pipeline.nodes) {
    const FilterSpec* filter = filterOf(registry, pipeline, node.name);
    for (const ParameterSpec& parameter : filter == nullptr ? std::vector<ParameterSpec>() : filter->parameters) {
      if (parameter.isPath() && node.parameters.contains(parameter.name)) {
        const fs::path given = toText(node.parameters[parameter.name]);
        const fs::path whole = fs::absolute(pipeline.folder / given);
        const bool relative = !folder.empty() && (given.is_relative() || *relativeTo(whole, folder).begin() != "..");
        const bool stays =
            given.is_relative() && !folder.empty() && (pipeline.folder == folder || pipeline.folder.empty());
        if (!stays) {
          node.parameters[parameter.name] = (relative ? relativeTo(whole, folder) : whole).string();
        }
      }
    }
  }
  pipeline.folder = folder;
  return pipeline;
}

std::vector<Layer> defaultLayers(const Registry& registry, const Pipeline& pipeline) {
  Project project;
  for (const Node& node : pipeline.nodes) {
    const FilterSpec* filter = filterOf(registry, pipeline, node.name);
    if (filter == nullptr) {
      continue;
    }
    const bool isLast = std::ranges::all_of(filter->outputs, [&](const OutputPort& port) {
      return consumersOf(pipeline, {.node = node.name, .name = port.name}).empty();
    });
    if (filter->outputs.empty() && !node.inputs.empty() && hasNode(pipeline, node.inputs.begin()->second.node)) {
      show(project, node.inputs.begin()->second);
    } else if (!filter->outputs.empty() && isLast) {
      show(project, {.node = node.name, .name = filter->outputs.front().name});
    }
  }
  return project.layers;
}

}  // namespace voxloom::gui
