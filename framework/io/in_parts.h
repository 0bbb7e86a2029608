#pragma once

// Like files.h, for an image that is never whole in memory.

#include "framework/data/parts.h"
#include "framework/plugin/registry.h"

namespace voxloom {

/// Empty if the file is no image, or its format or its compression does not allow it.
PartReader openParts(const Registry& registry, const std::filesystem::path& path, std::string_view type,
                     const Warn& warn);

/// The file appears when the writer finishes. For a format that cannot take parts, they are joined in memory first.
PartWriter createParts(const Registry& registry, const ImageInfo& whole, const std::filesystem::path& path,
                       bool overwrite, const Warn& warn);

}  // namespace voxloom
