#include "framework/batch/provenance.h"

#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "framework/data/text.h"
#include "framework/graph/pipeline_file.h"
#include "framework/io/format_choice.h"
#include "framework/plugin/sdk_version.h"

namespace voxloom::batch {
namespace {

/// By the old name, the new one of each node that the writer depends on.
std::map<std::string, std::string> numbered(const std::vector<Step>& steps, const Step& writer) {
  std::set<std::string> needed{writer.node->name};
  for (const Step& step : steps | std::views::reverse) {
    for (const auto& [port, source] : step.inputs) {
      needed.insert(needed.contains(step.node->name) ? source.node : writer.node->name);
    }
  }
  std::map<std::string, std::string> names;
  for (const Step& step : steps) {
    if (needed.contains(step.node->name)) {
      names.emplace(step.node->name, std::format("step{}", names.size() + 1));
    }
  }
  return names;
}

}  // namespace

std::string provenanceOf(const Registry& registry, const std::vector<Step>& steps, const Step& writer,
                         std::uint64_t seed, const std::map<std::string, std::string>& deviceByNode) {
  const std::map<std::string, std::string> names = numbered(steps, writer);
  Pipeline pipeline;
  nlohmann::ordered_json devices = nlohmann::ordered_json::object();
  for (const Step& step : steps) {
    if (!names.contains(step.node->name)) {
      continue;
    }
    Node& node = pipeline.nodes.emplace_back(Node{.name = names.at(step.node->name),
                                                  .filter = step.filter->id,
                                                  .parameters = step.parameters,
                                                  .inputs = step.inputs});
    for (auto& [port, source] : node.inputs) {
      source.node = names.at(source.node);
    }
    for (auto& [name, value] : node.parameters) {
      if (const std::string path = toText(value); step.filter->parameter(name).isPath()) {
        value = node.name + path.substr(path.size() -
                                        findFormat(registry, path, anyType, step.filter->outputs.empty()).endingLength);
      }
    }
    if (const auto device = deviceByNode.find(step.node->name);
        device != deviceByNode.end() && !step.filter->hostOnly) {
      devices[node.name] = device->second;
    }
  }
  return nlohmann::ordered_json{{"voxloom", sdkVersion},
                                {"build", std::format("{}, {}", sdkDigest, sdkCuda)},
                                {"seed", seed},
                                {"devices", devices},
                                {"pipeline", nlohmann::ordered_json::parse(formatPipeline(pipeline))}}
             .dump(2) +
         "\n";
}

std::string provenanceOfAll(const std::vector<std::string>& parts) {
  std::set<std::string_view> seen;
  std::vector<std::string_view> distinct;
  for (const std::string& part : parts) {
    if (seen.insert(part).second) {
      distinct.push_back(trim(part));
    }
  }
  return std::format("[\n{}\n]\n", join(distinct, ",\n"));
}

}  // namespace voxloom::batch
