#include "framework/io/tiff.h"

#include <algorithm>
#include <deque>
#include <format>
#include <mutex>

#include "framework/io/orientation.h"
#include "framework/io/tiff_axes.h"
#include "framework/io/tiff_map.h"
#include "framework/io/tiff_pages.h"
#include "framework/io/tiff_values.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

/// Of decoded blocks, while an image is read in parts.
constexpr std::size_t mostKeptBytes = 128 << 20;

bool holdsMeasurements(const TiffFile& file, bool isMap) {
  const std::string description = file.text(TIFFTAG_IMAGEDESCRIPTION);
  return isMap || description.starts_with("ImageJ=") || description.find("<OME") != std::string::npos;
}

bool isMap(const TiffFile& file) {
  ImageInfo place;
  readMap(file, place);
  return isOnMap(place);
}

/// GDAL may leave out the blocks that have no data.
bool lacksBlocks(const TiffFile& file) {
  const std::uint32_t blocks = (TIFFIsTiled(file.get()) != 0 ? TIFFNumberOfTiles : TIFFNumberOfStrips)(file.get());
  std::uint32_t block = 0;
  for (; block < blocks && TIFFGetStrileByteCount(file.get(), block) != 0; ++block) {
  }
  return block < blocks;
}

/// The offsets of the pages that are neither thumbnails, masks nor levels of a pyramid.
std::vector<std::uint64_t> fullPagesOf(const TiffFile& file, const Warn& warn) {
  std::vector<std::uint64_t> offsets;
  offsets.reserve(TIFFNumberOfDirectories(file.get()));  // which alone notices a link that is cut short
  for (bool more = true; more; more = TIFFReadDirectory(file.get()) != 0) {
    const auto kind = file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
    if (kind == 0) {
      offsets.push_back(TIFFCurrentDirOffset(file.get()));
    } else if (kind == FILETYPE_MASK) {
      warn("its mask band is not read, so the pixels that it hides count as data");
    }
  }
  file.require(!offsets.empty());
  return offsets;
}

ImageInfo describe(const TiffFile& file, const TiffPage& page, const TiffAxes& axes, bool isSparse) {
  const int compression = file.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    const TIFFCodec* codec = TIFFFindCODEC(compression);
    const bool isJpeg2000 = compression == COMPRESSION_JP2000 || compression == 33003 || compression == 33005;
    throw Error(
        std::format("its compression, {} ({}), is not supported; save it with LZW or Deflate", compression,
                    codec != nullptr ? codec->name : std::array{"unknown", "JPEG 2000"}.at(isJpeg2000 ? 1 : 0)));
  }
  // Even a constant image takes a few bytes for each strip or tile.
  const double bestRatio = compression == COMPRESSION_NONE && !isSparse ? 1 : 1e6;
  const double bytes = static_cast<double>(page.width) * static_cast<double>(page.height) *
                       static_cast<double>(axes.pages()) * page.samples * page.bits / 8;
  if (!(bytes > 0 &&
        bytes < std::min(0x1p44, 2 * bestRatio * static_cast<double>(fs::file_size(TIFFFileName(file.get()))))) ||
      axes.channels * page.samples > 1 << 20) {
    throw Error(std::format("it is cut short, or its header is wrong: {} x {} x {} pixels do not fit in it", page.width,
                            page.height, axes.pages()));
  }
  ImageInfo info{
      .type = page.type(),
      .components = static_cast<int>(axes.channels) * page.samplesRead(),
      .axes = axes.slices > 1 ? 3 : 2,
      .size = {page.width, page.height, axes.slices, axes.frames},
      .geometry = axes.geometry,
      .display = page.photometric >= PHOTOMETRIC_RGB && axes.channels == 1 ? Display::Colour : Display::Intensity};
  info.axes = axes.frames > 1 ? 4 : info.axes;
  readMap(file, info);
  return info;
}

/// Reads any region, with a handle to the file for each thread.
class Stack {
 public:
  Stack(const fs::path& path, const TiffFile& file, const Warn& warn)
      : path_(path),
        values_(file),
        holdsMeasurements_(holdsMeasurements(file, isMap(file))),
        gap_(isMap(file) && lacksBlocks(file) ? std::optional(values_.noData().value_or(0)) : std::nullopt),
        offsets_(fullPagesOf(file, warn)) {
    TiffPages& first = handles_.emplace_back(path, holdsMeasurements_);
    first.turnTo(offsets_.front());
    page_ = first.page();
    axes_ = readAxes(first, std::ssize(offsets_), warn);
    info_ = describe(first, page_, axes_, gap_.has_value());
    blocks_ = first.blocks();
    isCompressed_ = first.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
  }

  [[nodiscard]] Region whole() const { return info_.region(); }
  [[nodiscard]] Index valuesPerVoxel() const { return info_.components * info_.volumes(); }
  [[nodiscard]] int orientation() const { return isOnMap(info_) ? ORIENTATION_TOPLEFT : page_.orientation; }
  [[nodiscard]] std::size_t blockBytes() const { return blocks_.bytes; }

  Image read(const Region& region) {
    Image image(info_.withRegion(region));
    const Target target{image.info(), static_cast<std::uint8_t*>(image.writeOnHost())};
    const std::vector<Cell> cells = cellsOf(region);
    const auto threads =
        std::min<Index>({cpu_.threads(), std::ssize(cells), static_cast<Index>(1 + (image.info().bytes() >> 20))});
    while (std::ssize(handles_) < threads) {
      handles_.emplace_back(path_, holdsMeasurements_);
    }
    keepsBlocks_ = isCompressed_ && region != whole();
    earlier_ = std::exchange(kept_, {});
    std::atomic<std::size_t> next = 0;
    cpu_.parallelFor(threads, 1, [&](Index thread, Index /*end*/) {
      try {
        for (std::size_t cell = next++; cell < cells.size(); cell = next++) {
          readCell(handles_[thread], cells[cell], target);
        }
      } catch (...) {
        next = cells.size();
        throw;
      }
    });
    earlier_.clear();
    return values_.appliedTo(image);
  }

 private:
  /// Neighbouring blocks of one page, as far as they are wanted.
  struct Cell {
    Index page;
    Region area;
  };

  struct Target {
    const ImageInfo& info;
    std::uint8_t* pixels;
  };

  /// By page and block.
  using Decoded = std::map<std::pair<Index, Index>, std::shared_ptr<void>>;

  [[nodiscard]] std::vector<Cell> cellsOf(const Region& region) const {
    const auto blocksInCell = static_cast<Index>(std::max<std::size_t>((1 << 20) / blocks_.bytes, 1));
    const bool isTiled = blocks_.width < page_.width;
    const Index width = blocks_.width * (isTiled ? blocksInCell : 1);
    const Index height = blocks_.height * (isTiled ? 1 : blocksInCell);
    std::vector<Cell> cells;
    for (Index page = 0; page < axes_.pages(); ++page) {
      const Index z = axes_.placeOf(page).slice % axes_.slices;
      for (Index y = region.start[1] / height * height; y < region.start[1] + region.size[1]; y += height) {
        for (Index x = 0; x < page_.width && z >= region.start[2] && z < region.start[2] + region.size[2]; x += width) {
          cells.push_back({page, Region{.start = {x, y, z}, .size = {width, height, 1}}.within(region)});
        }
      }
    }
    return cells;
  }

  void readCell(TiffPages& file, const Cell& cell, const Target& target) {
    file.turnTo(offsets_[cell.page < std::ssize(offsets_) ? cell.page : 0]);
    if (file.page() != page_) {
      throw Error(
          std::format("its page {} differs from the first in size or kind, so they make no stack", cell.page + 1));
    }
    const auto [width, height, planes, bytes] = file.blocks();
    const Index across = divideUp(page_.width, width);
    const Index down = divideUp(page_.height, height);
    const auto [channel, slice] = axes_.placeOf(cell.page);
    const Index samples = page_.samplesRead() / planes;
    const auto& [start, size] = cell.area;
    for (Index plane = 0; plane < planes; ++plane) {
      for (Index row = start[1] / height; row * height < start[1] + size[1]; ++row) {
        for (Index column = start[0] / width; column * width < start[0] + size[0]; ++column) {
          const std::shared_ptr<void> block = blockOf(file, cell.page, (plane * down + row) * across + column);
          const Region place{.start = {column * width, row * height, start[2]}, .size = {width, height, 1}};
          copy(block.get(), samples, place, place.within(cell.area),
               slice / axes_.slices * target.info.voxels() * info_.components + channel * page_.samplesRead() + plane,
               target);
        }
      }
    }
  }

  /// A part's halo and the next part share blocks, which are decoded once.
  std::shared_ptr<void> blockOf(TiffPages& file, Index page, Index number) {
    const auto found = earlier_.find({page, number});
    const std::shared_ptr<void> block = found == earlier_.end() ? allocateHost(file.blocks().bytes) : found->second;
    auto* const pixels = static_cast<std::uint8_t*>(block.get());
    if (found == earlier_.end()) {
      page < std::ssize(offsets_) ? file.decode(number, gap_, pixels) : file.readUnlisted(page, number, pixels);
    }
    if (keepsBlocks_) {
      const std::scoped_lock lock(keeping_);
      if (kept_.size() * blocks_.bytes < mostKeptBytes) {
        kept_[{page, number}] = block;
      }
    }
    return block;
  }

  /// `first` is where its volume and its component begin in the target, in values.
  void copy(const void* block, Index samples, const Region& place, const Region& area, Index first,
            const Target& target) {
    const ImageInfo& to = target.info;
    const Index components = to.components;
    const Index inBlock = ((area.start[1] - place.start[1]) * place.size[0] + area.start[0] - place.start[0]) * samples;
    const Index row = (area.start[2] - to.start[2]) * to.size[1] + area.start[1] - to.start[1];
    const Index inTarget = first + (row * to.size[0] + area.start[0] - to.start[0]) * components;
    CopyBlock job{.input = static_cast<const std::uint8_t*>(block) + inBlock * sizeOf(to.type),
                  .inputStrides = {samples, place.size[0] * samples, 1, 0, 0},
                  .output = target.pixels + inTarget * sizeOf(to.type),
                  .outputStrides = {components, to.size[0] * components, 1, 0, 0},
                  .size = {area.size[0], area.size[1], samples, 1, 1},
                  .type = to.type};
    if (samples == components) {
      job.inputStrides[0] = job.outputStrides[0] = job.size[2] = 1;
      job.size[0] *= samples;
    }
    cpu_.run(job);
  }

  fs::path path_;
  TiffValues values_;
  bool holdsMeasurements_;
  std::optional<double> gap_;
  std::vector<std::uint64_t> offsets_;
  std::deque<TiffPages> handles_;
  TiffPage page_{};
  TiffPages::Blocks blocks_{};
  TiffAxes axes_;
  ImageInfo info_;
  bool isCompressed_ = false;
  CpuExecutor cpu_;

  bool keepsBlocks_ = false;
  Decoded earlier_;
  std::mutex keeping_;
  Decoded kept_;
};

DataPtr readTiff(const fs::path& path, const Warn& warn) {
  Stack stack(path, TiffFile(path, "rm"), warn);
  return share(upright(stack.read(stack.whole()), stack.orientation()));
}

PartReader openTiffParts(const fs::path& path, const Warn& warn) {
  const auto stack = std::make_shared<Stack>(path, TiffFile(path, "rm"), warn);
  if (stack->orientation() > ORIENTATION_TOPLEFT || stack->blockBytes() > mostKeptBytes) {
    return {};
  }
  return {.whole = stack->whole(), .valuesPerVoxel = stack->valuesPerVoxel(), .read = [stack](const Region& region) {
            return stack->read(region);
          }};
}

}  // namespace

FileFormat tiffFormat() {
  return {.name = "TIFF",
          .type = std::string(Image::typeName),
          .endings = {".tif", ".tiff", ".btf", ".tf8", ".ome.tif", ".ome.tiff"},
          .read = readTiff,
          .write = writeTiff,
          .openParts = openTiffParts,
          .createParts = createTiffParts};
}

}  // namespace voxloom
