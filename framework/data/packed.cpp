#include "framework/data/packed.h"

#include <algorithm>
#include <cstring>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

constexpr std::string_view metadataKey = "packing";
constexpr Index bytesPerTask = 1 << 20;

}  // namespace

Packing::Packing(const Image& mask, const ImageInfo& grid) : region_(grid.region()) {
  CpuExecutor cpu;
  const Image marked = asMask(cpu, mask);
  const std::span<const std::uint8_t> inside = marked.readOnHost<std::uint8_t>();
  for (std::size_t voxel = 0; voxel < inside.size(); ++voxel) {
    if (inside[voxel] == 0) {
      continue;
    }
    if (voxel == 0 || inside[voxel - 1] == 0) {
      runs_.push_back({.inGrid = voxel, .inRow = voxels_.size(), .length = 0});
    }
    ++runs_.back().length;
    voxels_.push_back(static_cast<Index>(voxel));
  }
}

/// `copy(inWindow, inPixels, count)` counts in bytes.
template <class Copy>
void Packing::forEachRun(std::size_t pixelBytes, std::size_t offset, std::size_t length, const Copy& copy) const {
  const std::size_t volumeBytes = pixelBytes * region_.size[0] * region_.size[1] * region_.size[2];
  for (std::size_t volume = offset / volumeBytes; volume * volumeBytes < offset + length; ++volume) {
    const auto byteOf = [&](std::size_t voxel) { return volume * volumeBytes + voxel * pixelBytes; };
    const auto endsEarlier = [&](const Run& run) { return byteOf(run.inGrid + run.length) <= offset; };
    for (auto run = std::ranges::partition_point(runs_, endsEarlier);
         run != runs_.end() && byteOf(run->inGrid) < offset + length; ++run) {
      const std::size_t begin = std::max(byteOf(run->inGrid), offset);
      const std::size_t end = std::min(byteOf(run->inGrid + run->length), offset + length);
      copy(begin - offset, (volume * voxels_.size() + run->inRow) * pixelBytes + begin - byteOf(run->inGrid),
           end - begin);
    }
  }
}

void Packing::pack(std::span<const std::byte> window, std::size_t offset, std::size_t pixelBytes,
                   std::byte* pixels) const {
  forEachRun(pixelBytes, offset, window.size(), [&](std::size_t inWindow, std::size_t inPixels, std::size_t count) {
    std::memcpy(pixels + inPixels, &window[inWindow], count);
  });
}

void Packing::unpack(const std::byte* pixels, std::size_t pixelBytes, std::size_t offset,
                     std::span<std::byte> window) const {
  std::memset(window.data(), 0, window.size());
  forEachRun(pixelBytes, offset, window.size(), [&](std::size_t inWindow, std::size_t inPixels, std::size_t count) {
    std::memcpy(&window[inWindow], pixels + inPixels, count);
  });
}

PackingPtr packingOf(const ImageInfo& info) {
  const auto found = info.metadata.find(metadataKey);
  return found == info.metadata.end() ? nullptr : std::any_cast<PackingPtr>(found->second);
}

ImageInfo packed(ImageInfo info, const PackingPtr& packing) {
  info.metadata.insert_or_assign(std::string(metadataKey), packing);
  return info.withRegion({.size = {std::ssize(packing->voxels()), 1, 1}});
}

Image packed(const Image& image, const PackingPtr& packing) {
  Image result(packed(image.info(), packing));
  const std::span whole(static_cast<const std::byte*>(image.readOnHost().data), image.info().bytes());
  auto* pixels = static_cast<std::byte*>(result.writeOnHost());
  CpuExecutor().parallelFor(std::ssize(whole), bytesPerTask, [&](Index begin, Index end) {
    packing->pack(whole.subspan(begin, end - begin), begin, image.info().pixelBytes(), pixels);
  });
  return result;
}

ImageInfo unpacked(ImageInfo info) {
  const PackingPtr packing = packingOf(info);
  info.metadata.erase(std::string(metadataKey));
  return packing == nullptr ? info : info.withRegion(packing->region());
}

Image unpacked(const Image& image) {
  const PackingPtr packing = packingOf(image.info());
  if (packing == nullptr) {
    return image;
  }
  Image result(unpacked(image.info()));
  const std::span whole(static_cast<std::byte*>(result.writeOnHost()), result.info().bytes());
  const auto* pixels = static_cast<const std::byte*>(image.readOnHost().data);
  CpuExecutor().parallelFor(std::ssize(whole), bytesPerTask, [&](Index begin, Index end) {
    packing->unpack(pixels, image.info().pixelBytes(), begin, whole.subspan(begin, end - begin));
  });
  return result;
}

}  // namespace voxloom
