#include "framework/plugin/plugin.h"

#include "framework/plugin/loader.h"
#include "plugins/dicom/files.h"

namespace voxloom::dicom {
namespace {

/// A few notes may lie among a series' files, and one DICOM file among a thousand photographs does not make one.
bool holdsDicom(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) {
    return isDicom(path);
  }
  const std::vector<std::filesystem::path> files = filesIn(path);
  constexpr std::size_t looks = 9;
  std::size_t found = 0;
  for (std::size_t look = 0; look < looks && !files.empty(); ++look) {
    found += isDicom(files[(2 * look + 1) * files.size() / (2 * looks)]) ? 1 : 0;
  }
  return found > looks / 3;
}

}  // namespace
}  // namespace voxloom::dicom

VOXLOOM_PLUGIN("dicom", plugin) {
  using namespace voxloom;
  static const int inThisPlugin = 0;
  plugin.formats = {loadedOnFirstUse({.name = "DICOM",
                                      .type = std::string(Image::typeName),
                                      .endings = {".dcm", ".ima"},
                                      .hasParts = true,
                                      .recognises = dicom::holdsDicom},
                                     &inThisPlugin, "dicom/gdcm.so")};
  plugin.formats.front().write = nullptr;
}
