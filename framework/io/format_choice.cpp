#include "framework/io/format_choice.h"

#include <format>

#include "framework/data/text.h"

namespace voxloom {
namespace {

bool serves(const FileFormat& format, std::string_view type, bool writing) {
  return (type == anyType || format.type == type) && (writing ? format.write != nullptr : format.read != nullptr);
}

}  // namespace

FormatMatch findFormat(const Registry& registry, const std::filesystem::path& path, std::string_view type,
                       bool writing) {
  const std::string name = lowerCase(path.filename().string());
  FormatMatch best;
  for (const FileFormat& format : registry.formats()) {
    for (const std::string& ending : format.endings) {
      if (serves(format, type, writing) && name.ends_with(ending) && ending.size() > best.endingLength) {
        best = {.format = &format, .endingLength = ending.size()};
      }
    }
  }
  return best;
}

FormatMatch matchFormat(const Registry& registry, const std::filesystem::path& path, std::string_view type,
                        bool writing) {
  if (const FormatMatch found = findFormat(registry, path, type, writing); found.format != nullptr) {
    return found;
  }
  const bool isPlainName = !path.has_extension() || lowerCase(path.extension().string()) == ".txt";
  std::vector<std::string> endings;
  for (const FileFormat& format : registry.formats()) {
    if (!serves(format, type, writing)) {
      continue;
    }
    if (format.takesAnyName && type != anyType && (!writing || isPlainName)) {
      return {.format = &format};
    }
    endings.insert(endings.end(), format.endings.begin(), format.endings.end());
  }
  throw Error(std::format("its name does not end in that of a format for {}: {}",
                          type == anyType ? "any data" : std::format("'{}' data", type), join(endings, " ")));
}

}  // namespace voxloom
