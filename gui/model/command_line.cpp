#include "gui/model/command_line.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"
#include "framework/io/files.h"
#include "framework/io/reading.h"
#include "gui/model/edits.h"

namespace voxloom::gui {
namespace {

std::string forShell(const std::string& word) {
  const auto isPlain = [](char c) { return std::isalnum(c & 0x7f) != 0 && c > 0; };
  if (!word.empty() && std::ranges::all_of(word, [&](char c) {
        return isPlain(c) || std::string_view("_-.,/:+=").find(c) != std::string_view::npos;
      })) {
    return word;
  }
  std::string text = "'";
  for (const char letter : word) {
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return text + "'";
}

std::string option(const std::string& name, const std::string& value) {
  return std::format(" --{}{}{}", name, value.starts_with('-') ? '=' : ' ', forShell(value));
}

std::string optionsOf(const RunSettings& settings) {
  return (settings.device ? option("device", settings.device->name()) : "") +
         (settings.seed == defaultSeed ? "" : option("seed", std::to_string(settings.seed)));
}

class Script {
 public:
  Script(const Registry& registry, const Pipeline& pipeline, const ResultOf& resultOf)
      : registry_(registry), pipeline_(pipeline), resultOf_(resultOf) {}

  /// The file that will hold an output.
  std::string want(const Address& wanted, const std::string& file = "") {
    const Address output = pastBypasses(registry_, pipeline_, wanted);
    const Node& node = pipeline_.node(output.node);
    if (node.filter == readFilter && readOptionsOf(node).empty()) {
      return pathOf(node);
    }
    if (!files_.contains(output)) {
      files_[output] = file.empty() ? fileNameFor(registry_, output, resultOf_(output)) : file;
      for (const auto& [port, source] : node.inputs) {
        want(source);
      }
    }
    return files_[output];
  }

  /// Empty for a node that need not run.
  std::string command(const Node& node) {
    std::string outputs;
    for (const auto& [output, file] : files_) {
      outputs += output.node == node.name ? option(output.name, file) : "";
    }
    if (outputs.empty()) {
      return "";
    }
    if (node.filter == readFilter) {
      return std::format("voxloom convert {} {}{}", forShell(pathOf(node)), forShell(files_.at({node.name, "output"})),
                         readOptionsOf(node));
    }
    const FilterSpec& filter = registry_.filter(node.filter);
    std::string text = "voxloom " + filter.id;
    for (const InputPort& port : filter.inputs) {
      text += inputOption(node, port);
    }
    for (const auto& [name, value] : node.parameters) {
      const bool isFlag = filter.parameter(name).kind == ParameterSpec::Kind::Flag;
      text += isFlag ? std::format(" --{}={}", name, toText(filter.parameter(name).checked(value)))
                     : option(name, toText(value));
    }
    return text + outputs;
  }

 private:
  [[nodiscard]] std::string pathOf(const Node& reader) const {
    return toText(registry_.filter(readFilter).resolve(reader.parameters).at("path"));
  }

  /// On a filter's own line they would hold for all of its images.
  [[nodiscard]] std::string readOptionsOf(const Node& reader) const {
    const Parameters parameters = registry_.filter(readFilter).resolve(reader.parameters);
    return join(readOptionNames, "", [&](const char* name) {
      return std::holds_alternative<std::monostate>(parameters.at(name)) ? ""
                                                                         : option(name, toText(parameters.at(name)));
    });
  }

  std::string inputOption(const Node& node, const InputPort& port) {
    if (node.inputs.contains(port.name)) {
      const std::string file = want(node.inputs.at(port.name));
      return option(port.name, file.substr(0, file.find("/{}.")));  // a file for each item makes a folder
    }
    // An image that has passed through a file of its own no longer has its companions beside it.
    const DataPtr companion = node.inputs.contains(port.beside) ? resultOf_(node.inputs.at(port.beside)) : nullptr;
    const auto found = companion == nullptr ? std::nullopt : findBeside(registry_, port, {{port.beside, companion}});
    return found ? option(port.name, found->string()) : "";
  }

  const Registry& registry_;
  const Pipeline& pipeline_;
  const ResultOf& resultOf_;
  std::map<Address, std::string> files_;
};

}  // namespace

std::string commandLineFor(const Registry& registry, const Project& project, const std::string& node,
                           const RunSettings& settings, const ResultOf& resultOf) {
  const Pipeline pipeline = movedTo(registry, project.pipeline, {});
  const Node& last = pipeline.node(node);
  const FilterSpec& filter = registry.filter(last.filter);
  Script script(registry, pipeline, resultOf);
  std::string ending;
  if (last.filter == writeFilter && last.inputs.contains("input")) {
    const std::string file = toText(filter.resolve(last.parameters).at("path"));
    const std::string source = script.want(last.inputs.at("input"), file);
    ending = source == file ? "" : std::format("voxloom convert {} {}\n", forShell(source), forShell(file));
  }
  std::vector<OutputPort> ports = filter.outputs;
  std::erase_if(ports,
                [&](const OutputPort& port) { return project.layer({.node = node, .name = port.name}) == nullptr; });
  if (ports.empty() && !filter.outputs.empty()) {
    ports.push_back(filter.outputs.front());
  }
  for (const OutputPort& port : ports) {
    const std::string file = script.want({.node = node, .name = port.name});
    ending = last.filter == readFilter ? std::format("voxloom info {}\n", forShell(file)) : ending;
  }
  std::string text;
  for (const std::string& name : lineage(pipeline, node)) {
    const std::string command = script.command(pipeline.node(name));
    text += command.empty() ? "" : command + optionsOf(settings) + '\n';
  }
  return text + ending;
}

std::string commandLineFor(const std::filesystem::path& pipeline, const RunSettings& settings) {
  return std::format("voxloom run {}{}\n", forShell(pipeline.string()), optionsOf(settings));
}

std::string fileNameFor(const Registry& registry, const Address& output, const DataPtr& data) {
  std::string stem = output.name == "output" ? output.node : output.node + "-" + output.name;
  std::ranges::replace(stem, '/', '-');
  const auto* image = dataAs<Image>(data);
  const auto* sequence = dataAs<Sequence>(data);
  const std::string_view type = data == nullptr ? Image::typeName : itemTypeOf(*data);
  if (sequence != nullptr && type == Image::typeName) {
    return stem + (sequence->layout().names.empty() ? ".nrrd" : "/{}.nrrd");
  }
  if (type == Image::typeName) {
    return stem + (image == nullptr || image->info().geometry.located ? ".nii.gz" : ".nrrd");
  }
  const auto format =
      std::ranges::find_if(registry.formats(), [&](const FileFormat& each) { return each.type == type && each.write; });
  return stem + (format == registry.formats().end() ? "" : format->endings.front());
}

}  // namespace voxloom::gui
