#include <format>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "framework/cli/commands.h"
#include "framework/data/text.h"
#include "framework/io/staging.h"
#include "framework/plugin/loader.h"

namespace voxloom::cli {
namespace {

namespace fs = std::filesystem;

std::string replaced(std::string text, std::string_view word, const std::string& replacement) {
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + replacement.size())) {
    text.replace(at, word.size(), replacement);
  }
  return text;
}

}  // namespace

void newPlugin(const Registry& registry, const fs::path& folder, const Options& options) {
  const std::string id = (folder.has_filename() ? folder : folder.parent_path()).filename().string();
  if (id.empty()) {
    throw UsageError("a name is missing: voxloom new-plugin NAME");
  }
  registry.requireFreeId(id);
  std::map<fs::path, std::string> texts;
  for (const fs::path& file : fs::directory_iterator(installFolder() / "share/voxloom/plugin-template")) {
    std::string text = replaced(readTextFile(file, 1 << 20), "myplugin", id);
    text = replaced(text, R"("SDK_FOLDER")", nlohmann::json(installFolder().string()).dump());
    texts[folder / file.filename()] =
        replaced(text, R"("PLUGIN_FOLDER")", nlohmann::json(usersPluginFolder().string()).dump());
    requireFree(folder / file.filename(), options.force);
  }
  const auto files = std::views::keys(texts);
  const Staging staging({files.begin(), files.end()}, options.force);
  for (const auto& [file, text] : texts) {
    writeTextFile(staging.folder() / file.filename(), text);
  }
  staging.moveIntoPlace();
  if (!options.quiet) {
    std::cerr << std::format(
        "The filter {}.scale is in {}. To build, test and install it, run this in that folder:\n"
        "  cmake --workflow --preset default\n",
        id, (folder / "plugin.cpp").string());
  }
}

}  // namespace voxloom::cli
