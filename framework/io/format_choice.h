#pragma once

#include "framework/plugin/registry.h"

namespace voxloom {

struct FormatMatch {
  const FileFormat* format = nullptr;
  std::size_t endingLength = 0;
};

/// The format with the longest ending that the file's name has; null if there is none. `type` may be anyType.
FormatMatch findFormat(const Registry& registry, const std::filesystem::path& path, std::string_view type,
                       bool writing);

/// The same, or else a format of that type that takes any name. Throws if there is none.
FormatMatch matchFormat(const Registry& registry, const std::filesystem::path& path, std::string_view type,
                        bool writing);

/// By its name, or else by what it holds. Null for a folder whose files make a sequence.
const FileFormat* formatToRead(const Registry& registry, const std::filesystem::path& path, std::string_view type);

/// The path without its format's ending.
std::string stemOf(const Registry& registry, const std::filesystem::path& image);

/// For saving an image from that file, whose header may hold more, such as the gradients of a NRRD scan.
void warnOfDataInHeader(const Registry& registry, const std::filesystem::path& source, const Warn& warn);

}  // namespace voxloom
