#pragma once

#include "framework/data/image.h"

namespace voxloom {

/// Pages become slices. ITK's reader is not used: it takes a cut-off stack for a shorter one, and misreads pages
/// that differ, grey with alpha, and most orientations.
Image readTiff(const std::filesystem::path& path);

}  // namespace voxloom
