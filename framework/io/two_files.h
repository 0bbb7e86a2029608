#pragma once

// Formats that may keep their header and their pixels in two files.

#include <filesystem>
#include <optional>

namespace voxloom {

/// A file's name, and those of the two halves if it is one of a pair.
struct NiftiNames {
  explicit NiftiNames(const std::filesystem::path& path);

  [[nodiscard]] bool isCompressed() const;
  [[nodiscard]] bool isPair() const { return header != pixels; }

  std::filesystem::path header;
  std::filesystem::path pixels;
};

/// The other half of a NIfTI pair, or the data file that a NRRD or MetaImage header names.
std::optional<std::filesystem::path> otherFileOf(const std::filesystem::path& path);

}  // namespace voxloom
