#include "gui/model/report.h"

#include <format>

#include "gui/model/edits.h"

namespace voxloom::gui {
namespace {

std::string duration(double seconds) {
  if (seconds < 0.9995) {
    return std::format("{:.0f} ms", std::max(1000 * seconds, 1.0));
  }
  return seconds < 100 ? std::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0)
                       : std::format("{:.0f} min", seconds / 60);
}

}  // namespace

std::map<std::string, Recipe> recipesOf(const Pipeline& pipeline) {
  std::map<std::string, Recipe> recipes;
  for (const Node& last : pipeline.nodes) {
    for (const std::string& name :
         recipes.contains(last.name) ? std::vector<std::string>() : lineage(pipeline, last.name)) {
      const Node& node = pipeline.node(name);
      std::string text = std::format("{} {}", node.filter, node.bypassed);
      for (const auto& [parameter, value] : node.parameters) {
        text += std::format("\n{}={}", parameter, toText(value));
      }
      for (const auto& [port, source] : node.inputs) {
        text += std::format("\n{}<{}.{}", port, recipes.contains(source.node) ? recipes[source.node] : 0, source.name);
      }
      recipes.emplace(name, std::hash<std::string>()(text));
    }
  }
  return recipes;
}

std::string Report::summary() const {
  switch (state) {
    case State::Queued:
      return "Queued";
    case State::Running:
      return std::format("{:.0f} %{}", 100 * progress, device.empty() ? "" : " on " + device);
    case State::Done:
      return message.empty() ? duration(seconds) + (device.empty() ? "" : " on " + device) : message;
    case State::Waiting:
      return message.empty() ? std::format("Waits for Apply: about {}", duration(seconds)) : message;
    case State::Blocked:
    case State::Failed:
      break;
  }
  return message;
}

}  // namespace voxloom::gui
