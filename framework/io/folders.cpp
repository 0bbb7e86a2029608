#include "framework/io/folders.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <map>
#include <ranges>

#include "framework/data/text.h"
#include "framework/io/files.h"
#include "framework/io/format_choice.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

struct File {
  fs::path path;
  std::string name;
  /// Empty if no format reads it as one item.
  std::string type;
  std::string stamp;
};

std::vector<File> filesIn(const Registry& registry, const fs::path& folder, std::string_view type) {
  std::vector<File> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const bool describesAnother = name.ends_with(".json") && fs::exists(fs::path(entry.path()).replace_extension());
    if (!name.starts_with('.') && !entry.is_directory() && !describesAnother) {
      const auto [format, endingLength] = findFormat(registry, entry.path(), type, false);
      files.push_back({.path = entry.path(),
                       .name = name.substr(0, name.size() - endingLength),
                       .type = format == nullptr || format->holdsSequences ? "" : format->type,
                       .stamp = stampOf(entry.path())});
    }
  }
  std::ranges::sort(files, [](const File& a, const File& b) { return strverscmp(a.path.c_str(), b.path.c_str()) < 0; });
  return files;
}

std::vector<std::string> namesOf(const std::vector<File>& files) {
  std::map<std::string, int> uses;
  std::ranges::for_each(files, [&](const File& file) { ++uses[file.name]; });
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(), [&](const File& file) {
    return uses[file.name] > 1 ? file.path.filename().string() : file.name;
  });
  return names;
}

}  // namespace

Sequence readFolder(const Registry& registry, const fs::path& folder, std::string_view type, const Warn& warn) {
  std::vector<File> files = filesIn(registry, folder, type);
  auto chosen = std::ranges::find(files, Image::typeName, &File::type);
  chosen = chosen != files.end() ? chosen : std::ranges::find_if_not(files, &std::string::empty, &File::type);
  if (chosen == files.end()) {
    throw Error(std::format("it is a folder without any {}file that can be read; subfolders and videos are passed over",
                            type == anyType ? "" : std::string(type) + " "));
  }
  const std::string itemType = chosen->type;
  const auto others = std::ranges::stable_partition(files, [&](const File& file) { return file.type == itemType; });
  if (!others.empty()) {
    warn(std::format(
        "{} file(s) hold no {} and are left out: {}{}", others.size(), itemType,
        join(others | std::views::take(3), ", ", [](const File& file) { return file.path.filename().string(); }),
        others.size() > 3 ? ", ..." : ""));
  }
  files.erase(others.begin(), others.end());
  return {itemType,
          {.count = std::ssize(files), .names = namesOf(files)},
          [&registry, files](Index index, Observer& observer) {
            const File& file = files.at(index);
            // Or results would be mixed with the inputs that they replace.
            if (stampOf(file.path) != file.stamp) {
              throw Error(std::format("{} has changed since its folder was opened", file.path.string()));
            }
            return readData(registry, file.path, file.type, [&](const std::string& text) { observer.onWarning(text); });
          }};
}

std::vector<fs::path> filesOfItems(const fs::path& path, const Sequence::Layout& layout) {
  const std::string name = path.filename().string();
  const std::size_t place = name.find("{}");
  std::vector<fs::path> files;
  for (Index index = 0; index < layout.count && place != std::string::npos; ++index) {
    files.push_back(path.parent_path() / std::string(name).replace(place, 2, layout.labelOf(index)));
  }
  return files;
}

}  // namespace voxloom
