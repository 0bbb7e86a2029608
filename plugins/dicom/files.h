#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

namespace voxloom::dicom {

/// By the mark after its preamble, since DICOM files often have no ending. An index of a disc is no image.
inline bool isDicom(const std::filesystem::path& file) {
  std::array<char, 4> mark{};
  std::ifstream(file, std::ios::binary).seekg(128).read(mark.data(), mark.size());
  return std::string_view(mark.data(), mark.size()) == "DICM" && file.filename() != "DICOMDIR";
}

/// Without hidden files and subfolders, by name.
inline std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace voxloom::dicom
