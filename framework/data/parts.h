#pragma once

// An image in a file, read or written a part at a time. A part has whole rows, and its `start` gives its place.

#include "framework/data/image.h"

namespace voxloom {

struct PartReader {
  Region whole;
  /// Components times volumes.
  Index valuesPerVoxel = 1;
  /// One thread at a time calls it, mostly for parts in turn.
  std::function<Image(const Region&)> read;
};

struct PartWriter {
  /// Each pixel is put once, in any order.
  std::function<void(const Image& part)> put;
  std::function<void()> finish = [] {};
};

}  // namespace voxloom
