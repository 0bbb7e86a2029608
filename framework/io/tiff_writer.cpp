#include <algorithm>
#include <cmath>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/losses.h"
#include "framework/io/no_data.h"
#include "framework/io/raw_parts.h"
#include "framework/io/tiff.h"
#include "framework/io/tiff_axes.h"
#include "framework/io/tiff_map.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

bool isRgb(const ImageInfo& info) {
  return info.display == Display::Colour && (info.components == 3 || info.components == 4);
}

int sampleFormatOf(PixelType type) {
  if (nameOf(type).starts_with("float")) {
    return SAMPLEFORMAT_IEEEFP;
  }
  return nameOf(type).starts_with("int") ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

void setLayout(TIFF* file, const ImageInfo& info, int samples, Index rowsPerStrip) {
  for (const auto& [tag, value] : std::initializer_list<std::pair<int, Index>>{
           {TIFFTAG_IMAGEWIDTH, info.size[0]},
           {TIFFTAG_IMAGELENGTH, info.size[1]},
           {TIFFTAG_SAMPLESPERPIXEL, samples},
           {TIFFTAG_BITSPERSAMPLE, 8 * sizeOf(info.type)},
           {TIFFTAG_SAMPLEFORMAT, sampleFormatOf(info.type)},
           {TIFFTAG_PHOTOMETRIC, isRgb(info) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
           {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
           {TIFFTAG_ROWSPERSTRIP, rowsPerStrip}}) {
    TIFFSetField(file, tag, static_cast<std::uint32_t>(value));
  }
  const std::vector<std::uint16_t> extras(samples - (isRgb(info) ? 3 : 1),
                                          isRgb(info) ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (!extras.empty()) {
    TIFFSetField(file, TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
  }
}

/// Microscopy takes channels as pages, and maps take them as bands.
TiffAxes axesOf(const ImageInfo& info, bool isOme) {
  TiffAxes axes{
      .channels = isRgb(info) || isOnMap(info) ? 1 : info.components, .slices = info.size[2], .frames = info.volumes()};
  if (!isOnMap(info)) {
    axes.geometry = {.spacing = info.geometry.spacing,
                     .origin = info.geometry.located || isOme ? Vector3<double>{} : info.geometry.worldOf(info.start),
                     .unit = info.geometry.unit,
                     .volumeSpacing = info.geometry.volumeSpacing};
  }
  return axes;
}

void describe(TiffFile& file, const TiffAxes& axes, const ImageInfo& info, bool isOme) {
  if (isOme) {
    describeForOme(file, axes, info);
  } else if (axes.pages() > 1 || axes.geometry != Geometry()) {
    describeForImageJ(file, axes);
  }
  if (isOnMap(info)) {
    writeMap(file, info);
  }
}

/// Points the page's strips at pixels that are yet to be written, from `offset` on.
void reserveStrips(const TiffFile& file, std::uint64_t offset, Index rows, Index rowsPerStrip, Index rowBytes) {
  std::uint64_t* offsets = nullptr;
  std::uint64_t* counts = nullptr;
  file.require(TIFFWriteCheck(file.get(), 0, "strips") != 0 &&
               TIFFGetField(file.get(), TIFFTAG_STRIPOFFSETS, &offsets) != 0 &&
               TIFFGetField(file.get(), TIFFTAG_STRIPBYTECOUNTS, &counts) != 0);
  for (Index row = 0; row < rows; row += rowsPerStrip) {
    *offsets++ = offset + row * rowBytes;
    *counts++ = std::min(rowsPerStrip, rows - row) * rowBytes;
  }
}

/// All pixels follow the file's header without a gap, and the pages' tags follow them.
PartWriter create(const ImageInfo& info, std::optional<double> noData, const fs::path& path, bool isOme) {
  if (std::max(info.size[0], info.size[1]) >> 32 != 0 || info.components > 65535) {
    throw Error(
        std::format("TIFF cannot hold {} pixels of {} component(s); use .nrrd", info.sizeText(), info.components));
  }
  constexpr std::uint64_t headerBytes = 16;
  const TiffAxes axes = axesOf(info, isOme);
  const auto rowBytes = static_cast<Index>(info.size[0] * info.pixelBytes()) / axes.channels;
  const Index rowsPerStrip = std::clamp<Index>((1 << 20) / rowBytes, 1, info.size[1]);
  TiffFile file(path, info.bytes() + 512 * axes.pages() > 4'200'000'000 ? "w8" : "w");
  fs::resize_file(path, headerBytes + info.bytes());
  for (Index page = 0; page < axes.pages(); ++page) {
    setLayout(file.get(), info, static_cast<int>(info.components / axes.channels), rowsPerStrip);
    if (page == 0) {
      describe(file, axes, info, isOme);
      file.setText(TIFFTAG_GDAL_NODATA, noData ? std::format("{}", *noData) : "");
    }
    reserveStrips(file, headerBytes + page * info.size[1] * rowBytes, info.size[1], rowsPerStrip, rowBytes);
    file.require(TIFFWriteDirectory(file.get()) != 0);
  }
  return rawWriter(path, headerBytes, info, axes.channels > 1 ? RawOrder::ComponentsInSlices : RawOrder::Interleaved);
}

bool isOmeName(const fs::path& path) { return lowerCase(path.stem().extension().string()) == ".ome"; }

/// As it is, or with the type and the marker of its `noData`.
PartWriter create(const ImageInfo& info, bool asStored, const fs::path& path) {
  const std::optional<double> marker = info.noData ? std::optional(asStored ? info.noData->marker : NAN) : std::nullopt;
  return create(asStored && info.noData ? info.withType(info.noData->type) : info, marker, path, isOmeName(path));
}

bool hasColourVolumes(const ImageInfo& info) { return info.hasColoursAsVolumes() && info.volumes() > 1; }

void warnOfTiffLosses(const ImageInfo& info, const fs::path& path, const Warn& warn) {
  if (!isOnMap(info)) {
    warnOfLosses(info, "TIFF", {.origin = !isOmeName(path) && !info.geometry.located, .orientation = false}, warn);
  }
}

}  // namespace

void writeTiff(const Data& data, const fs::path& path, const Warn& warn) {
  CpuExecutor cpu;
  const auto& given = static_cast<const Image&>(data);
  const Image image = hasColourVolumes(given.info()) ? volumesAsComponents(cpu, given) : given;
  warnOfTiffLosses(image.info(), path, warn);
  const std::optional<Image> stored = withNoDataAsStored(image);
  const PartWriter writer = create(image.info(), stored.has_value(), path);
  writer.put(stored.value_or(image));
  writer.finish();
}

PartWriter createTiffParts(const ImageInfo& whole, const fs::path& path, const Warn& warn) {
  if (hasColourVolumes(whole)) {
    return {};
  }
  warnOfTiffLosses(whole, path, warn);
  PartWriter plain = create(whole, false, path);
  if (!whole.noData || std::isnan(whole.noData->marker)) {
    return plain;
  }
  // Only the last part shows whether the old type holds them all, so both files are written while it does.
  const fs::path other = path.parent_path() / (path.filename().string().starts_with('a') ? "b" : "a") +=
      isOmeName(path) ? ".ome.tif" : ".tif";
  const auto stored = std::make_shared<PartWriter>(create(whole, true, other));
  return {.put =
              [=](const Image& part) {
                plain.put(part);
                if (const std::optional<Image> marked = stored->put ? withNoDataAsStored(part) : std::nullopt) {
                  stored->put(*marked);
                } else {
                  *stored = {};
                  fs::remove(other);
                }
              },
          .finish =
              [=] {
                plain.finish();
                if (stored->put) {
                  stored->finish();
                  fs::rename(other, path);
                }
              }};
}

}  // namespace voxloom
