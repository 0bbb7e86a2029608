#include <format>
#include <ranges>

#include "framework/data/text.h"
#include "framework/generate/generate.h"

namespace voxloom {
namespace {

std::string escaped(std::string_view text) {
  std::string markdown;
  for (const char letter : text) {
    markdown += std::string_view("\\`*_<[|").find(letter) == std::string_view::npos ? "" : "\\";
    markdown += letter == '\n' ? ' ' : letter;
  }
  return markdown;
}

std::string row(std::string_view name, std::string_view role, std::string_view text) {
  return std::format("| `{}` | {} | {} |\n", name, role, escaped(text));
}

std::string sectionOf(const FilterSpec& filter) {
  std::string text = std::format("## {}\n\n**{}.** {}\n\n| Name | | |\n|---|---|---|\n", filter.id, filter.title,
                                 escaped(filter.help));
  for (const InputPort& port : filter.inputs) {
    text += row(port.name, "in: " + port.type, port.description());
  }
  for (const OutputPort& port : filter.outputs) {
    text += row(port.name, "out: " + port.type, port.help + ".");
  }
  for (const ParameterSpec& parameter : filter.parameters) {
    text += row(parameter.name, "parameter", parameter.description());
  }
  if (!filter.id.starts_with("io.")) {
    text += std::format("\nIn C++: `{}`.\n", itkClassOf(filter));
  }
  return text + (filter.citations.empty() ? "" : "\n" + escaped(join(filter.citations, "; ")) + ".\n");
}

}  // namespace

std::string referencePage(const Registry& registry) {
  const auto filters = std::views::values(registry.filters());
  return std::format(
      "# Filter reference\n\n<!-- `./check format` writes this page from the filters' declarations. -->\n\n"
      "`voxloom help FILTER` shows the same.\n\n{}\n\n{}",
      join(filters, " ·\n",
           [](const FilterSpec& filter) {
             return std::format("[{}](#{})", filter.id, join(split(filter.id, "."), ""));
           }),
      join(filters, "\n", sectionOf));
}

}  // namespace voxloom
