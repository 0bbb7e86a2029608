// The commands that run a pipeline: one filter, convert, run and demo; and those that plugins add.

#include <algorithm>
#include <format>
#include <iostream>

#include "framework/cli/commands.h"
#include "framework/cli/console.h"
#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/files.h"
#include "framework/io/pictures.h"
#include "framework/plugin/loader.h"

namespace voxloom::cli {
namespace {

namespace fs = std::filesystem;

std::map<Address, DataPtr> run(const Registry& registry, const Pipeline& pipeline, const Options& options,
                               std::vector<Address> outputs = {}) {
  Console console(options.quiet);
  return Engine(registry).run(pipeline, {.outputs = std::move(outputs), .overwrite = options.force}, options.settings,
                              console);
}

/// Nodes are named as the user's options are, so errors name those.
Address addReader(Pipeline& pipeline, const std::string& name, const std::string& path, std::string_view type,
                  Parameters options) {
  options.insert({{"path", path}, {"type", std::string(type)}});
  pipeline.nodes.push_back({.name = name, .filter = readFilter, .parameters = options});
  return {.node = name, .name = "output"};
}

void addWriter(Pipeline& pipeline, const std::string& name, const std::string& path, const Address& source) {
  pipeline.nodes.push_back(
      {.name = name, .filter = writeFilter, .parameters = {{"path", path}}, .inputs = {{"input", source}}});
}

void applySetting(const Registry& registry, Pipeline& pipeline, const std::string& setting) {
  try {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw UsageError("it is not of the form node.name=value");
    }
    const Address address = Address::parse(setting.substr(0, equals));
    Node& node = pipeline.node(address.node);
    const ParameterSpec& parameter = registry.filter(node.filter).parameter(address.name);
    const Value value = parameter.checked(setting.substr(equals + 1));
    node.parameters[address.name] = parameter.isPath() ? Value(fs::absolute(toText(value)).string()) : value;
  } catch (const UsageError& error) {
    throw UsageError(std::format("--set {}: {}", setting, error.what()));
  }
}

void runExample(const Registry& registry, const fs::path& example, const fs::path& folder, const Options& options) {
  Pipeline pipeline = loadPipeline(example);
  pipeline.folder = folder;
  if (!options.quiet) {
    std::cerr << pipeline.title << '\n';
  }
  std::map<std::string, Address> saved;
  std::vector<Address> outputs;
  for (const Node& node : pipeline.nodes) {
    if (node.filter == writeFilter) {
      outputs.push_back(saved[toText(node.parameters.at("path"))] = node.inputs.at("input"));
    }
  }
  const std::map<Address, DataPtr> results = run(registry, pipeline, options, outputs);
  writeWhole(folder / example.filename(), options.force,
             [&](const fs::path& staged) { fs::copy_file(example, staged); });
  for (const auto& [file, source] : saved) {
    if (const auto* image = dataAs<Image>(results.at(source))) {
      writeData(registry, previewOf(*image), folder / "previews" / (file.substr(0, file.find('.')) + ".png"),
                options.force, printWarning);
    }
  }
}

class CommandConsole : public CommandObserver {
 public:
  explicit CommandConsole(bool quiet) : console_(quiet) {}

  void onStageStart(const std::string& label) override { console_.start(label); }
  void onStageDone() override { console_.finish(); }
  void onNote(const std::string& message) override { console_.note(message); }
  void onProgress(double fraction) override { console_.onProgress(fraction); }
  void onWarning(const std::string& message) override { console_.onWarning(message); }
  [[nodiscard]] bool wantsCancel() const override { return console_.wantsCancel(); }

 private:
  Console console_;
};

}  // namespace

void runCommand(const Registry& registry, const Command& command, const std::vector<std::string>& arguments,
                const Options& options) {
  CommandConsole console(options.quiet);
  command.run({.registry = registry,
               .arguments = arguments,
               .device = options.settings.device,
               .resources = options.settings.resources,
               .threads = options.settings.threads,
               .seed = options.settings.seed,
               .force = options.force,
               .observer = console});
}

void runFilter(const Registry& registry, const FilterSpec& filter, const std::map<std::string, std::string>& given,
               const Options& options) {
  Pipeline pipeline;
  Node node{.name = filter.id, .filter = filter.id};
  bool hasOutput = filter.outputs.empty();
  for (const auto& [name, text] : given) {
    if (const auto input = std::ranges::find(filter.inputs, name, &InputPort::name); input != filter.inputs.end()) {
      Parameters reading = options.reading;
      // Images that share a grid need one spacing, but a mask has neither the channels nor the values of its image.
      std::erase_if(reading, [&](const auto& option) {
        return input != filter.inputs.begin() && (option.first != "spacing" || input->type != Image::typeName);
      });
      node.inputs[name] = addReader(pipeline, "--" + name, text, input->type, reading);
    } else if (std::ranges::count(filter.outputs, name, &OutputPort::name) > 0) {
      addWriter(pipeline, "--" + name, text, {.node = filter.id, .name = name});
      hasOutput = true;
    } else {
      node.parameters[name] = text;
    }
  }
  if (!hasOutput) {
    throw UsageError(std::format("{}: name a file for at least one output: {}. See voxloom help {}", filter.id,
                                 join(filter.outputs, ", ", [](const OutputPort& port) { return "--" + port.name; }),
                                 filter.id));
  }
  pipeline.nodes.push_back(node);
  run(registry, pipeline, options);
}

void convert(const Registry& registry, const std::string& from, const std::string& to, const Options& options) {
  Pipeline pipeline;
  addWriter(pipeline, "output", to, addReader(pipeline, "input", from, anyType, options.reading));
  run(registry, pipeline, options);
}

void runPipelineFile(const Registry& registry, const fs::path& file, const std::vector<std::string>& settings,
                     const Options& options) {
  Pipeline pipeline = loadPipeline(file);
  for (const std::string& setting : settings) {
    applySetting(registry, pipeline, setting);
  }
  try {
    if (plan(registry, pipeline, {.overwrite = true}).empty()) {
      throw Error("it saves nothing; add a node with the filter io.write");
    }
  } catch (const Error& error) {
    throw Error(std::format("{}: {}", file.string(), error.what()));  // the file is at fault, not the command line
  }
  run(registry, pipeline, options);
}

void runDemo(const Registry& registry, const fs::path& folder, const Options& options) {
  std::vector<fs::path> examples(fs::directory_iterator(installFolder() / "share/voxloom/pipelines"), {});
  std::ranges::sort(examples);
  for (const fs::path& example : examples) {
    runExample(registry, example, folder / example.stem(), options);
  }
  if (!options.quiet) {
    std::cerr << std::format("The pipelines, their results and PNG previews are in {}\n", folder.string());
  }
}

}  // namespace voxloom::cli
