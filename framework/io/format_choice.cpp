#include "framework/io/format_choice.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"

namespace voxloom {

namespace fs = std::filesystem;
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
  if (const FileFormat* other = findFormat(registry, path, type, !writing).format;
      other != nullptr && type == anyType) {
    throw Error(std::format("the format {} can only be {}", other->name, writing ? "read" : "written"));
  }
  if (path == "-") {
    throw Error("pipes are not used; name a file");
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
    std::ranges::copy_if(format.endings, std::back_inserter(endings),
                         [&](const std::string& ending) { return std::ranges::count(endings, ending) == 0; });
  }
  throw Error(std::format("its name does not end in that of a format for {}: {}",
                          type == anyType ? "any data" : std::format("'{}' data", type), join(endings, " ")));
}

const FileFormat* formatToRead(const Registry& registry, const fs::path& path, std::string_view type) {
  const bool isFolder = fs::is_directory(path);
  const FileFormat* named = findFormat(registry, isFolder ? fs::canonical(path) : path, type, false).format;
  if (named != nullptr && named->isFolder == isFolder) {
    return named;
  }
  for (const FileFormat& format : registry.formats()) {
    const bool mayBe = format.recognises && (type == anyType || format.type == type);
    if ((isFolder && format.isFolder && format.type == type) || (mayBe && format.recognises(path))) {
      return &format;
    }
  }
  return isFolder ? nullptr : matchFormat(registry, path, type, false).format;
}

std::string stemOf(const Registry& registry, const fs::path& image) {
  const std::string name = image.string();
  return name.substr(0, name.size() - findFormat(registry, image, Image::typeName, false).endingLength);
}

void warnOfDataInHeader(const Registry& registry, const fs::path& source, const Warn& warn) {
  std::vector<std::string> types;
  for (const FileFormat& format : registry.formats()) {
    if (format.placesBeside && fs::is_regular_file(source) &&
        std::ranges::count(format.placesBeside(source, stemOf(registry, source)), source) > 0) {
      types.push_back(format.type);
    }
  }
  if (!types.empty()) {
    warn(std::format("the {} in the header of {} are not saved with it", join(types, " and "),
                     source.filename().string()));
  }
}

}  // namespace voxloom
