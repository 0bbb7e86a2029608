#pragma once

// One function for each command. Results go to stdout, and all else to stderr.

#include "framework/cli/options.h"

namespace voxloom::cli {

inline constexpr std::string_view commonOptions =
    "\nEverywhere: --device auto|cpu|cuda[:N], --memory SIZE, --threads N, --seed N, --quiet, --force\n";

void listFilters(const Registry& registry);
std::string helpPage(const FilterSpec& filter);
void showInfo(const Registry& registry, const std::filesystem::path& file, bool asJson);
void showDevices(const Options& options);

/// `given` holds the file of each port, and the text of each parameter, that the user named.
void runFilter(const Registry& registry, const FilterSpec& filter, const std::map<std::string, std::string>& given,
               const Options& options);
void convert(const Registry& registry, const std::string& from, const std::string& to, const Options& options);
/// Each setting is "node.name=value".
void runPipelineFile(const Registry& registry, const std::filesystem::path& file,
                     const std::vector<std::string>& settings, const Options& options);

void runCommand(const Registry& registry, const Command& command, const std::vector<std::string>& arguments,
                const Options& options);

void showWindow(const Registry& registry, const std::vector<std::string>& files, const Options& options);
/// `given` may hold "size" and "view".
void render(const Registry& registry, const std::string& file, const std::string& picture,
            const std::map<std::string, std::string>& given, const Options& options);

/// Writes a project into the folder, whose name is the plugin's id.
void newPlugin(const Registry& registry, const std::filesystem::path& folder, const Options& options);

void runDemo(const Registry& registry, const std::filesystem::path& folder, const Options& options);
void runBenchmarks(const Registry& registry, const std::string& pattern, const std::vector<std::string>& inputs,
                   const Options& options);

}  // namespace voxloom::cli
