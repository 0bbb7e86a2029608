#include <format>
#include <map>

#include "framework/data/text.h"
#include "framework/io/files.h"
#include "kernels/core/error.h"
#include "plugins/dicom/files.h"
#include "plugins/dicom/gdcm/slice.h"

namespace voxloom::dicom {
namespace {

namespace fs = std::filesystem;

/// By the name that picks it: its number, and a count if several have that.
std::map<std::string, std::vector<fs::path>> seriesIn(const fs::path& folder, const Warn& warn) {
  std::map<std::pair<std::string, std::string>, std::vector<fs::path>> byId;
  std::vector<std::string> others;
  for (const fs::path& file : filesIn(folder)) {
    if (lowerCase(file.filename().string()).starts_with("dicomdir")) {
      continue;
    }
    if (const auto series = isDicom(file) ? seriesOf(file) : std::nullopt) {
      byId[*series].push_back(file);
    } else {
      others.push_back(file.filename().string());
    }
  }
  if (!others.empty()) {
    warn(std::format("{} file(s) hold no DICOM image and are left out, such as {}", others.size(), others.front()));
  }
  std::map<std::string, std::vector<fs::path>> named;
  std::map<std::string, int> uses;
  for (const auto& [series, files] : byId) {
    const std::string number = series.second.empty() ? "0" : series.second;
    named[++uses[number] == 1 ? number : std::format("{}.{}", number, uses[number])] = files;
  }
  return named;
}

std::vector<fs::path> filesOf(const fs::path& path, const Warn& warn) {
  const auto [place, part] = splitPart(path);
  if (!fs::is_directory(place)) {
    return {place};
  }
  const std::map<std::string, std::vector<fs::path>> series = seriesIn(place, warn);
  if (series.contains(part) || (part.empty() && series.size() == 1)) {
    return series.contains(part) ? series.at(part) : series.begin()->second;
  }
  if (series.empty()) {
    throw Error("it holds no DICOM image");
  }
  throw Error(std::format("name one of its series, as in '{}[{}]': {}", (place / "").parent_path().string(),
                          series.begin()->first, join(series, ", ", [](const auto& each) {
                            return std::format("{} ({} files)", each.first, each.second.size());
                          })));
}

DataPtr read(const fs::path& path, const Warn& warn) {
  std::vector<Slice> slices;
  std::ranges::transform(filesOf(path, warn), std::back_inserter(slices), readSlice);
  return share(stacked(std::move(slices), warn));
}

}  // namespace
}  // namespace voxloom::dicom

extern "C" [[gnu::visibility("default")]] void voxloomCompleteFormat(voxloom::FileFormat& format) {
  format.read = voxloom::dicom::read;
}
