#include "framework/io/two_files.h"

#include <fstream>

#include "framework/data/text.h"

namespace voxloom {

namespace fs = std::filesystem;

NiftiNames::NiftiNames(const fs::path& path) : header(path), pixels(path) {
  const fs::path plain = isCompressed() ? fs::path(path).replace_extension() : path;
  const std::string ending = lowerCase(plain.extension().string());
  const auto sibling = [&](const char* other) {
    fs::path name = fs::path(plain).replace_extension(other);
    if (plain.extension() == ".HDR" || plain.extension() == ".IMG") {
      name.replace_extension(ending == ".hdr" ? ".IMG" : ".HDR");
    }
    return name += plain == path ? "" : path.extension();
  };
  header = ending == ".img" ? sibling(".hdr") : path;
  pixels = ending == ".hdr" ? sibling(".img") : path;
}

bool NiftiNames::isCompressed() const { return lowerCase(header.extension().string()) == ".gz"; }

std::optional<fs::path> otherFileOf(const fs::path& path) {
  if (const NiftiNames names(path); names.isPair()) {
    return names.header == path ? names.pixels : names.header;
  }
  const std::string ending = lowerCase(path.extension().string());
  if ((ending != ".mhd" && ending != ".nhdr") || !fs::is_regular_file(path)) {
    return std::nullopt;
  }
  std::string header(1 << 20, 0);
  header.resize(std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header)).gcount());
  for (const std::string_view line : split(header, "\r\n")) {
    const std::size_t end = line.find_first_of(":=");
    const std::string key = lowerCase(trim(line.substr(0, end)));
    if (end != std::string_view::npos && (key == "elementdatafile" || key == "data file" || key == "datafile")) {
      const fs::path file = path.parent_path() / trim(line.substr(end + 1));
      std::error_code unusable;
      return fs::is_regular_file(file, unusable) ? std::optional(file) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace voxloom
