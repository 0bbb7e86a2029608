#pragma once

// How an ITK type holds an image: volumes become components if it has no fourth axis, and the reverse if it has one but
// only one component. `holder` describes an image of that type.

#include "framework/data/image.h"

namespace voxloom {

/// Throws, naming the port, if it cannot.
ImageInfo asHeldBy(ImageInfo info, const ImageInfo& holder, bool variableComponents, const std::string& port);

Image asHeldBy(Executor& executor, Image image, const ImageInfo& holder);

}  // namespace voxloom
