#include "framework/io/tiff.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <fstream>

#include "framework/data/text.h"
#include "framework/io/no_data.h"
#include "framework/io/orientation.h"
#include "framework/io/tiff_axes.h"
#include "framework/io/tiff_map.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {
namespace {

/// What must be alike in all pages.
struct Page {
  Index width;
  Index height;
  int samples;
  int bits;
  int format;
  int photometric;
  int orientation;

  /// Palettes and other colour spaces are left to libtiff, which gives 8-bit RGBA.
  [[nodiscard]] bool needsConversion() const { return photometric > PHOTOMETRIC_RGB; }

  [[nodiscard]] PixelType type() const {
    using enum PixelType;
    if (needsConversion() || (bits < 8 && 8 % bits == 0)) {
      return UInt8;
    }
    std::vector types{UInt8, UInt16, UInt32, UInt64};
    if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_IEEEFP) {
      types = format == SAMPLEFORMAT_INT ? std::vector{Int8, Int16, Int32, Int64} : std::vector{Float32, Float64};
    }
    const auto found =
        std::ranges::find(types, bits, [](PixelType each) { return static_cast<int>(8 * sizeOf(each)); });
    if (found == types.end() || format > SAMPLEFORMAT_VOID) {
      throw Error(std::format("its samples, of {} bits in TIFF's format {}, are not supported", bits, format));
    }
    return *found;
  }

  bool operator==(const Page&) const = default;
};

class Reader : public TiffFile {
 public:
  explicit Reader(const std::filesystem::path& path) : TiffFile(path, "r") {
    ImageInfo place;
    readMap(*this, place);
    const std::string description = text(TIFFTAG_IMAGEDESCRIPTION);
    noData_ = parseNumber(trim(text(TIFFTAG_GDAL_NODATA)));
    const std::uint32_t blocks = TIFFIsTiled(get()) != 0 ? TIFFNumberOfTiles(get()) : TIFFNumberOfStrips(get());
    for (std::uint32_t block = 0; block < blocks && isOnMap(place) && !isSparse_; ++block) {
      isSparse_ = TIFFGetStrileByteCount(get(), block) == 0;
    }
    holdsMeasurements_ =
        isOnMap(place) || description.starts_with("ImageJ=") || description.find("<OME") != std::string::npos;
  }

  [[nodiscard]] std::optional<double> noData() const { return noData_; }
  /// GDAL may leave out the blocks that have no data.
  [[nodiscard]] bool isSparse() const { return isSparse_; }

  /// The offsets of the pages that are neither thumbnails nor levels of a pyramid.
  std::vector<std::uint64_t> fullPages() {
    std::vector<std::uint64_t> offsets;
    offsets.reserve(TIFFNumberOfDirectories(get()));  // which alone notices a link that is cut short
    for (bool more = true; more; more = TIFFReadDirectory(get()) != 0) {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
        offsets.push_back(TIFFCurrentDirOffset(get()));
      }
    }
    require(!offsets.empty());
    return offsets;
  }

  Page turnTo(std::uint64_t offset) {
    require(TIFFSetSubDirectory(get(), offset) != 0);
    const int photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    return {
        .width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
        .height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
        .samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
        .bits = std::max<int>(field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), 1),
        .format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
        .photometric = photometric == PHOTOMETRIC_PALETTE && holdsMeasurements_ ? PHOTOMETRIC_MINISBLACK : photometric,
        .orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION)};
  }

  void readConverted(const Page& page, std::uint8_t* pixels) {
    std::vector<std::uint32_t> colours(page.width * page.height);
    require(TIFFReadRGBAImageOriented(get(), page.width, page.height, colours.data(), page.orientation, 1) != 0);
    for (const std::uint32_t colour : colours) {
      pixels = std::ranges::copy(std::array{TIFFGetR(colour), TIFFGetG(colour), TIFFGetB(colour)}, pixels).out;
    }
  }

  /// Strips are taken as tiles as wide as the page.
  void readSamples(const Page& page, std::uint8_t* pixels) {
    TIFF* file = get();
    const bool tiled = TIFFIsTiled(file) != 0;
    const Index width = tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
    const Index height = field<std::uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const int planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page.samples : 1;
    const Index rowBytes = tiled ? TIFFTileRowSize(file) : TIFFScanlineSize(file);
    std::vector<std::uint8_t> block(tiled ? TIFFTileSize(file) : TIFFStripSize(file));
    require(width > 0 && height > 0 && !block.empty());
    const auto sampleBytes = static_cast<Index>(sizeOf(page.type()));
    const Index across = divideUp(page.width, width);
    const Index down = divideUp(page.height, height);
    for (Index number = 0; number < planes * down * across; ++number) {
      const Index x = number % across * width;
      const Index y = number / across % down * height;
      const Index rows = std::min(height, page.height - y);
      if (isSparse_ && TIFFGetStrileByteCount(file, number) == 0) {
        fillWithNoData(page.type(), block);
      } else {
        require((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, block.data(), std::ssize(block)) >=
                rows * rowBytes);
      }
      for (Index row = 0; row < rows; ++row) {
        const Index first = ((y + row) * page.width + x) * page.samples + number / across / down;
        unpack(page.bits, &block[row * rowBytes], std::min(width, page.width - x) * page.samples / planes,
               pixels + first * sampleBytes, planes);
      }
    }
  }

 private:
  void fillWithNoData(PixelType type, std::span<std::uint8_t> block) const {
    const std::vector<double> markers(block.size() / sizeOf(type), noData_.value_or(0));
    CpuExecutor().run(ConvertPixels{.input = {markers.data(), PixelType::Float64},
                                    .output = block.data(),
                                    .outputType = type,
                                    .count = std::ssize(markers)});
  }

  static void unpack(int bits, const std::uint8_t* from, Index count, std::uint8_t* to, Index stride) {
    const Index bytes = bits / 8;
    if (bits >= 8 && stride == 1) {
      std::memcpy(to, from, count * bytes);
      return;
    }
    for (Index i = 0; i < count; ++i) {
      if (bits < 8) {
        const int largest = (1 << bits) - 1;
        to[i * stride] = ((from[i * bits / 8] >> (8 - bits - i * bits % 8)) & largest) * 255 / largest;
      } else {
        std::memcpy(to + i * stride * bytes, from + i * bytes, bytes);
      }
    }
  }

  /// Then a palette only says how to show its values.
  bool holdsMeasurements_ = false;
  bool isSparse_ = false;
  std::optional<double> noData_;
};

/// What ImageJ writes for a stack of over 4 GB.
void readUnlistedPlane(const Reader& reader, const std::filesystem::path& path, Index plane,
                       std::span<std::uint8_t> pixels, Index sampleBytes) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(TIFFGetStrileOffset(reader.get(), 0) + plane * pixels.size()));
  file.read(reinterpret_cast<char*>(pixels.data()), std::ssize(pixels));
  reader.require(file.good() && reader.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE);
  for (Index first = 0; TIFFIsByteSwapped(reader.get()) != 0 && first < std::ssize(pixels); first += sampleBytes) {
    std::ranges::reverse(pixels.subspan(first, sampleBytes));
  }
}

ImageInfo describe(const Reader& reader, const Page& page, const TiffAxes& axes, std::uintmax_t fileBytes) {
  const int compression = reader.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    const TIFFCodec* codec = TIFFFindCODEC(compression);
    const bool isJpeg2000 = compression == COMPRESSION_JP2000 || compression == 33003 || compression == 33005;
    throw Error(
        std::format("its compression, {} ({}), is not supported; save it with LZW or Deflate", compression,
                    codec != nullptr ? codec->name : std::array{"unknown", "JPEG 2000"}.at(isJpeg2000 ? 1 : 0)));
  }
  // Even a constant image takes a few bytes for each strip or tile.
  const double bestRatio = compression == COMPRESSION_NONE && !reader.isSparse() ? 1 : 1e6;
  const double bytes = static_cast<double>(page.width) * static_cast<double>(page.height) *
                       static_cast<double>(axes.pages()) * page.samples * page.bits / 8;
  if (!(bytes > 0 && bytes < std::min(0x1p44, 2 * bestRatio * static_cast<double>(fileBytes))) ||
      axes.channels * page.samples > 1 << 20) {
    throw Error(std::format("it is cut short, or its header is wrong: {} x {} x {} pixels do not fit in it", page.width,
                            page.height, axes.pages()));
  }
  ImageInfo info{
      .type = page.type(),
      .components = static_cast<int>(axes.channels) * (page.needsConversion() ? 3 : page.samples),
      .axes = axes.slices > 1 ? 3 : 2,
      .size = {page.width, page.height, axes.slices, axes.frames},
      .geometry = axes.geometry,
      .display = page.photometric >= PHOTOMETRIC_RGB && axes.channels == 1 ? Display::Colour : Display::Intensity};
  info.axes = axes.frames > 1 ? 4 : info.axes;
  readMap(reader, info);
  return info;
}

DataPtr readTiff(const std::filesystem::path& path, const Warn& warn) {
  Reader reader(path);
  const std::vector<std::uint64_t> offsets = reader.fullPages();
  const Page page = reader.turnTo(offsets.front());
  const TiffAxes axes = readAxes(reader, std::ssize(offsets), warn);
  const ImageInfo info = describe(reader, page, axes, std::filesystem::file_size(path));
  const std::optional<double> noData = reader.noData();

  Image image(info);
  const std::span bytes(static_cast<std::uint8_t*>(image.writeOnHost()), info.bytes());
  const std::size_t sliceBytes = bytes.size() / (axes.slices * axes.frames);
  const Index samples = info.components / axes.channels;
  const auto sampleBytes = static_cast<Index>(sizeOf(info.type));
  std::vector<std::uint8_t> ofChannel(axes.channels > 1 ? sliceBytes / axes.channels : 0);
  CpuExecutor cpu;
  for (Index number = 0; number < axes.pages(); ++number) {
    const auto [channel, slice] = axes.placeOf(number);
    const std::span pixels = axes.channels > 1 ? ofChannel : bytes.subspan(slice * sliceBytes, sliceBytes);
    if (number >= std::ssize(offsets)) {
      readUnlistedPlane(reader, path, number, pixels, sampleBytes);
    } else if (reader.turnTo(offsets[number]) != page) {
      throw Error(std::format("its page {} differs from the first in size or kind, so they make no stack", number + 1));
    } else {
      page.needsConversion() ? reader.readConverted(page, pixels.data()) : reader.readSamples(page, pixels.data());
    }
    if (axes.channels > 1) {
      cpu.run(CopyBlock{.input = pixels.data(),
                        .inputStrides = {samples, 1, 0, 0, 0},
                        .output = &bytes[slice * sliceBytes + channel * samples * sampleBytes],
                        .outputStrides = {info.components, 1, 0, 0, 0},
                        .size = {page.width * page.height, samples, 1, 1, 1},
                        .type = info.type});
    }
  }
  // A bilevel mask is what it looks like. Deeper samples are measurements, and keep their values.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && page.bits == 1) {
    std::ranges::for_each(bytes, [](std::uint8_t& value) { value = 255 - value; });
  }
  image = upright(image, isOnMap(info) ? 1 : page.orientation);
  return share(noData ? withNoDataAsNan(image, *noData) : image);
}

}  // namespace

FileFormat tiffFormat() {
  return {.name = "TIFF",
          .type = std::string(Image::typeName),
          .endings = {".tif", ".tiff", ".btf", ".tf8", ".ome.tif", ".ome.tiff"},
          .read = readTiff,
          .write = writeTiff};
}

}  // namespace voxloom
