#include "plugins/diffusion/fsl_images.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <map>
#include <ranges>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, std::string>& endings() {
  static const std::map<std::string, std::string> byType{
      {"NIFTI_GZ", ".nii.gz"}, {"NIFTI", ".nii"}, {"NIFTI_PAIR", ".hdr"}, {"NIFTI_PAIR_GZ", ".hdr.gz"}};
  return byType;
}

}  // namespace

std::string outputEnding() {
  const char* variable = std::getenv("FSLOUTPUTTYPE");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  const std::string type = variable == nullptr || *variable == 0 ? "NIFTI_GZ" : variable;
  if (!endings().contains(type)) {
    throw UsageError(
        std::format("FSLOUTPUTTYPE is {}, but must be one of {}", type, join(std::views::keys(endings()), ", ")));
  }
  return endings().at(type);
}

std::vector<fs::path> filesOfImage(const std::string& stem) {
  std::vector<fs::path> files;
  for (const char* ending : {".nii", ".hdr", ".img"}) {
    files.insert(files.end(), {stem + ending, stem + ending + ".gz"});
  }
  return files;
}

std::optional<fs::path> findImage(const fs::path& name) {
  if (fs::is_regular_file(name) && name.has_extension()) {
    return name;
  }
  std::string stem = name.string();
  for (const std::string& ending : std::views::values(endings())) {
    stem.resize(stem.size() - (name.string().ends_with(ending) ? ending.size() : 0));
  }
  std::vector<std::string> found;
  for (const std::string& ending : std::views::values(endings())) {
    if (fs::is_regular_file(stem + ending)) {
      found.push_back(stem + ending);
    }
  }
  if (found.size() > 1) {
    throw Error(std::format("{} could be {}; keep only one", name.string(), join(found, " or ")));
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

fs::path imageNamed(const fs::path& name) {
  if (const std::optional<fs::path> path = findImage(name)) {
    return *path;
  }
  throw Error(std::format("there is no image {}, with or without {}", name.string(),
                          join(std::views::values(endings()), ", ")));
}

}  // namespace voxloom::diffusion
