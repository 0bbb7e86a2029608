// voxloom_generate itk PLUGIN.so OUT.h    one plugin's typed ITK classes
// voxloom_generate reference OUT.md        the reference of the built-in filters

#include <iostream>

#include "framework/data/text.h"
#include "framework/generate/generate.h"
#include "framework/io/formats.h"
#include "framework/plugin/loader.h"

namespace voxloom {
namespace {

/// A file that would not change keeps its time, so that what includes it is not compiled again.
void update(const std::filesystem::path& path, const Registry& registry, std::string (*text)(const Registry&)) {
  for (const PluginStatus& plugin : registry.plugins()) {
    if (!plugin.problem.empty()) {
      throw Error(plugin.file.string() + " did not load: " + plugin.problem);
    }
  }
  if (!std::filesystem::exists(path) || readTextFile(path, SIZE_MAX) != text(registry)) {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    writeTextFile(path, text(registry));
  }
}

void generate(const std::vector<std::string>& words) {
  Registry registry;
  if (words.size() == 3 && words[0] == "itk") {
    loadPlugin(registry, std::filesystem::absolute(words[1]));
    update(words[2], registry, itkHeader);
  } else if (words.size() == 2 && words[0] == "reference") {
    registry.add("io", ioPlugin(registry));
    loadPlugins(registry, {builtInPluginFolder()});
    update(words[1], registry, referencePage);
  } else {
    throw UsageError("give either itk PLUGIN.so OUT.h, or reference OUT.md");
  }
}

}  // namespace
}  // namespace voxloom

int main(int count, char** arguments) {
  try {
    voxloom::generate({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "voxloom_generate: " << error.what() << '\n';
    return 1;
  }
}
