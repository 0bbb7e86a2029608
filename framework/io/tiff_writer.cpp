#include <algorithm>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/losses.h"
#include "framework/io/no_data.h"
#include "framework/io/tiff.h"
#include "framework/io/tiff_axes.h"
#include "framework/io/tiff_map.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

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

}  // namespace

void writeTiff(const Data& data, const std::filesystem::path& path, const Warn& warn) {
  CpuExecutor cpu;
  const auto& given = static_cast<const Image&>(data);
  const bool hasColourVolumes = given.info().display == Display::Colour && given.info().components == 1;
  const auto [image, noData] = withNoDataAsStored(hasColourVolumes ? volumesAsComponents(cpu, given) : given);
  const ImageInfo& info = image.info();
  if (std::max(info.size[0], info.size[1]) >> 32 != 0 || info.components > 65535) {
    throw Error(
        std::format("TIFF cannot hold {} pixels of {} component(s); use .nrrd", info.sizeText(), info.components));
  }
  const bool isOme = lowerCase(path.stem().extension().string()) == ".ome";
  if (!isOnMap(info)) {
    warnOfLosses(info, "TIFF", {.origin = !isOme && !info.geometry.located, .orientation = false}, warn);
  }

  const TiffAxes axes = axesOf(info, isOme);
  const Image planes = axes.channels > 1 ? componentsAsVolumes(cpu, image) : image;
  const auto* pixels = static_cast<const std::byte*>(planes.readOnHost().data);
  const auto rowBytes = static_cast<Index>(info.size[0] * planes.info().pixelBytes());
  const Index rowsPerStrip = std::clamp<Index>((1 << 20) / rowBytes, 1, info.size[1]);
  const bool isBig = info.bytes() + 512 * axes.pages() > 4'200'000'000;
  TiffFile file(path, isBig ? "w8" : "w");
  for (Index page = 0; page < axes.pages(); ++page) {
    setLayout(file.get(), info, planes.info().components, rowsPerStrip);
    if (page == 0) {
      describe(file, axes, info, isOme);
      file.setText(TIFFTAG_GDAL_NODATA, noData ? std::format("{}", *noData) : "");
    }
    const auto [channel, slice] = axes.placeOf(page);
    const std::byte* first = pixels + (channel * axes.slices * axes.frames + slice) * info.size[1] * rowBytes;
    for (Index row = 0; row < info.size[1]; row += rowsPerStrip) {
      file.require(TIFFWriteRawStrip(file.get(), row / rowsPerStrip, const_cast<std::byte*>(first + row * rowBytes),
                                     std::min(rowsPerStrip, info.size[1] - row) * rowBytes) >= 0);
    }
    file.require(TIFFWriteDirectory(file.get()) != 0);
  }
}

}  // namespace voxloom
