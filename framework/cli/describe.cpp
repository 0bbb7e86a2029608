// The commands that only tell: list, help, info and devices.

#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "framework/cli/commands.h"
#include "framework/cli/console.h"
#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::cli {
namespace {

constexpr std::size_t pageWidth = 100;
constexpr std::size_t helpColumn = 26;

/// `start` begins the first line, and the text stands from the column on.
std::string wrapped(std::string start, std::size_t column, std::string_view text) {
  std::string page;
  std::string line = std::move(start);
  for (const std::string_view word : split(text, " ")) {
    if (line.size() > column && line.size() + word.size() > pageWidth) {
      page += line.substr(0, line.size() - 1) + '\n';
      line.clear();
    }
    line.resize(std::max(line.size(), column), ' ');
    line.append(word).append(" ");
  }
  return page + line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

std::string optionLine(std::string_view name, std::string_view value, std::string_view help) {
  return wrapped(std::format("  --{} {} ", name, value), helpColumn, help);
}

std::string inputLine(const InputPort& port) { return optionLine(port.name, "FILE", port.description()); }

std::string parameterLine(const ParameterSpec& parameter) {
  const bool isSwitch = parameter.kind == ParameterSpec::Kind::Flag && parameter.defaultValue == Value(false);
  return optionLine(parameter.name, isSwitch ? "" : "VALUE", parameter.description());
}

nlohmann::ordered_json asJson(const ImageInfo& info, ValueRange range) {
  const auto first = [](const auto& values, int count) { return std::vector(values.begin(), values.begin() + count); };
  const Geometry& geometry = info.geometry;
  const int spatial = std::min(info.axes, 3);
  nlohmann::ordered_json json{{"size", first(info.size, info.axes)},
                              {"components", info.components},
                              {"type", nameOf(info.type)},
                              {"spacing", first(geometry.spacing, spatial)},
                              {"unit", geometry.unit},
                              {"origin", first(geometry.origin, spatial)}};
  for (int row = 0; row < spatial; ++row) {
    json["direction"].push_back(first(geometry.direction[row], spatial));
  }
  if (info.axes == 4) {
    json["spacing"].push_back(geometry.volumeSpacing);
  }
  json["minimum"] = range.lowest;
  json["maximum"] = range.highest;
  return json;
}

}  // namespace

void listFilters(const Registry& registry) {
  std::cout << "Filters (voxloom help FILTER tells more):\n";
  for (const auto& [id, filter] : registry.filters()) {
    std::cout << std::format("  {:<22} {}\n", id, filter.title);
  }
  std::cout << "\nCommands from plugins:\n";
  for (const Command& command : registry.commands()) {
    std::cout << std::format("  {:<22} {}\n", command.name, command.title);
  }
  std::cout << "\nFile formats:\n";
  for (const FileFormat& format : registry.formats()) {
    std::cout << std::format("  {:<22} {}{}\n", format.name, join(format.endings, " "),
                             format.write ? "" : " (read only)");
  }
  std::cout << "\nPlugins:\n";
  for (const PluginStatus& plugin : registry.plugins()) {
    std::cout << std::format("  {:<22} {}{}\n", plugin.id, plugin.file.empty() ? "built in" : plugin.file.string(),
                             plugin.problem.empty() ? "" : " was not loaded: " + plugin.problem);
  }
}

std::string helpPage(const FilterSpec& filter) {
  std::string page = std::format("{}: {}\n\n{}", filter.id, filter.title, wrapped("", 0, filter.help));
  const auto section = [&](std::string_view heading, const auto& parts, const auto& line) {
    if (!parts.empty()) {
      page += std::format("\n{}\n{}", heading, join(parts, "", line));
    }
  };
  section("Inputs:", filter.inputs, inputLine);
  section("Outputs (only those named are computed):", filter.outputs,
          [](const OutputPort& port) { return optionLine(port.name, "FILE", port.help + "."); });
  section("Parameters:", filter.parameters, parameterLine);
  section("References:", filter.citations, [](const std::string& text) { return wrapped("", 2, text); });
  return page.append(commonOptions);
}

void showInfo(const Registry& registry, const std::filesystem::path& file, bool json) {
  DataPtr data = readData(registry, file, anyType, printWarning);
  const auto* found = dataAs<Sequence>(data);
  const std::optional<Sequence> sequence = found == nullptr ? std::nullopt : std::optional(*found);
  data = sequence ? sequence->item(0, printWarning) : data;
  Summary summary = data->summary();
  nlohmann::ordered_json fields{{"type", data->type()}};
  for (const auto& [name, value] : summary) {
    fields[name] = value;
  }
  if (const auto* image = dataAs<Image>(data)) {
    CpuExecutor cpu;
    const ValueRange range = finiteRange(cpu, *image);
    fields = asJson(image->info(), range);
    summary.emplace_back("range", range.lowest <= range.highest
                                      ? std::format("{:g} to {:g}", range.lowest, range.highest)
                                      : "no finite values");
  }
  if (sequence) {
    const Summary ofAll = sequence->summary();
    summary.insert(summary.begin(), {"first", sequence->layout().labelOf(0)});
    summary.insert(summary.begin(), ofAll.begin(), ofAll.end());
    fields["items"] = sequence->layout().count;
    fields["frames_per_second"] = sequence->layout().framesPerSecond;
  }
  if (json) {
    std::cout << fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    return;
  }
  for (const auto& [name, value] : summary) {
    std::cout << std::format("{:<12}{}\n", name, value);
  }
}

void showDevices(const Options& options) {
  std::cout << std::format("{:<8}{} thread(s)\n", "cpu", CpuExecutor(options.settings.threads).threads());
  const GpuSurvey& survey = surveyGpus();
  int index = 0;
  for (const Gpu& gpu : survey.gpus) {
    std::cout << std::format("{:<8}{}, {} MiB, compute capability {}.{}\n", Device::cuda(index++).name(), gpu.name,
                             gpu.memoryBytes >> 20, gpu.major, gpu.minor);
  }
  if (survey.gpus.empty()) {
    std::cout << std::format("{:<8}none: {}\n", "cuda", survey.whyNone);
  }
}

}  // namespace voxloom::cli
