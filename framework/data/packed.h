#pragma once

// An image can be packed: it then holds only the voxels of a mask, as one row, and remembers where they belong. A
// filter that works voxel by voxel runs on it unchanged, and its results are packed alike.

#include <memory>
#include <span>
#include <vector>

#include "framework/data/image.h"

namespace voxloom {

class Packing {
 public:
  /// The voxels where the mask is above zero. The mask must be on the grid.
  Packing(const Image& mask, const ImageInfo& grid);

  [[nodiscard]] const Region& region() const { return region_; }
  /// Offsets into a whole volume, in rising order.
  [[nodiscard]] const std::vector<Index>& voxels() const { return voxels_; }

  /// These copy between all of a packed image's pixels and a window of the whole image's bytes, which begins at
  /// `offset`. Voxels outside the mask come out as zeros.
  void pack(std::span<const std::byte> window, std::size_t offset, std::size_t pixelBytes, std::byte* pixels) const;
  void unpack(const std::byte* pixels, std::size_t pixelBytes, std::size_t offset, std::span<std::byte> window) const;

 private:
  /// Voxels that follow each other in the grid.
  struct Run {
    std::size_t inGrid;
    std::size_t inRow;
    std::size_t length;
  };

  template <class Copy>
  void forEachRun(std::size_t pixelBytes, std::size_t offset, std::size_t length, const Copy& copy) const;

  Region region_;
  std::vector<Index> voxels_;
  std::vector<Run> runs_;
};

using PackingPtr = std::shared_ptr<const Packing>;

/// Null unless it is packed. A tile of a packed image begins at `voxels()[start[0]]`.
PackingPtr packingOf(const ImageInfo& info);

ImageInfo packed(ImageInfo info, const PackingPtr& packing);
Image packed(const Image& image, const PackingPtr& packing);

/// These return what is not packed as it is.
ImageInfo unpacked(ImageInfo info);
Image unpacked(const Image& image);

}  // namespace voxloom
