#pragma once

// Sequences as folders of files.

#include "framework/plugin/registry.h"

namespace voxloom {

/// The folder's files of one type, named without their endings, with numbers in rising order. For anyType, those are
/// the images if there are any. Hidden files and subfolders are passed over.
Sequence readFolder(const Registry& registry, const std::filesystem::path& folder, std::string_view type,
                    const Warn& warn);

/// The path with each item's label in place of {}. None if its name has no {}.
std::vector<std::filesystem::path> filesOfItems(const std::filesystem::path& path, const Sequence::Layout& layout);

}  // namespace voxloom
