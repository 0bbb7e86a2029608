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

}  // namespace voxloom
