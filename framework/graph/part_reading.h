#pragma once

// Reader steps whose large files need not be whole in memory.

#include "framework/data/parts.h"
#include "framework/graph/engine.h"

namespace voxloom {

struct LargeFile {
  /// With the step's options applied. It is empty if the image is small, or can only be read whole.
  PartReader parts;
  /// Of its header. They are to be told only if it is then read through `parts`.
  std::vector<std::string> warnings;
};

LargeFile openLarge(const Registry& registry, const Step& reader, const RunSettings& settings);

/// An image without pixels.
Image headerOf(const PartReader& file);

/// The step that takes this reader's image and uses only a part of it, if there is one.
const Step* partUserOf(const Step& reader, const std::vector<Step>& steps);

/// Any region of the image, as `info` describes it. Files give whole rows, of which only a band at a time is held.
Image readPart(const PartReader& file, const ImageInfo& info, Observer& observer);

}  // namespace voxloom
