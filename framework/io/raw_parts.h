#pragma once

// Uncompressed pixels in this machine's byte order, from an offset in a file on.

#include "framework/data/parts.h"

namespace voxloom {

enum class RawOrder : std::uint8_t {
  /// As in memory.
  Interleaved,
  /// [volume][z][component][y][x]
  ComponentsInSlices,
  /// [component][volume][z][y][x]
  ComponentsLast,
};

/// Throws if the file is too short.
PartReader rawReader(const std::filesystem::path& path, std::uint64_t offset, const ImageInfo& whole);

/// The file must exist.
PartWriter rawWriter(const std::filesystem::path& path, std::uint64_t offset, const ImageInfo& whole,
                     RawOrder order = RawOrder::Interleaved);

/// Each part goes through `change`, after it is read or before it is put. An empty reader stays empty.
PartReader changing(PartReader reader, std::function<Image(const Image&)> change);
PartWriter changing(PartWriter writer, std::function<Image(const Image&)> change);

}  // namespace voxloom
