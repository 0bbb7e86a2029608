#pragma once

// What ITK does not do for NRRD and MetaImage.

#include "framework/data/parts.h"

namespace voxloom {

/// Its first `space units`, or nothing.
std::string unitOfNrrd(const std::filesystem::path& path);

/// Empty unless the pixels lie in one file as they do in memory.
PartReader openNrrdParts(const std::filesystem::path& path, const ImageInfo& whole);

/// `write` saves an image of one voxel under that path. Its header then gets the whole's size.
PartWriter createBehindTextHeader(const ImageInfo& whole, const std::filesystem::path& path,
                                  const std::function<void(const Image&)>& write);

}  // namespace voxloom
