#pragma once

#include "framework/filter/call.h"

namespace voxloom::saliency {

enum class Scan : std::uint8_t { Network, Peaks };

/// Where a winner-take-all network with inhibition of return looks in each raw map, in pixels of the picture. Each of
/// its thousands of steps is too small for a GPU, so it runs on the host.
Table scanPaths(const Call& call, const Image& rawMaps, const ImageInfo& pictures, Scan scan, int fixations);

}  // namespace voxloom::saliency
