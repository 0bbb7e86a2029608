#include "framework/io/tiff_pages.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <span>

#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {
namespace {

/// From rows of bits, highest first. Those under 8 bits are pictures, and stretched to 255; a bilevel one is what it
/// looks like.
void unpack(const TiffPage& page, const std::uint8_t* from, Index count, std::uint8_t* to) {
  const unsigned largest = (1U << page.bits) - 1;
  const unsigned flip = page.bits == 1 && page.photometric == PHOTOMETRIC_MINISWHITE ? 1 : 0;
  unsigned pending = 0;
  int held = 0;
  for (Index i = 0; i < count; ++i) {
    for (; held < page.bits; held += 8) {
      pending = pending << 8 | *from++;
    }
    held -= page.bits;
    const unsigned value = (pending >> held & largest) ^ flip;
    if (page.bits < 8) {
      to[i] = value * 255 / largest;
    } else {
      reinterpret_cast<std::uint16_t*>(to)[i] = value;
    }
  }
}

}  // namespace

PixelType TiffPage::type() const {
  using enum PixelType;
  if (needsConversion() || bits < 8) {
    return UInt8;
  }
  if (bits > 8 && bits < 16 && format == SAMPLEFORMAT_UINT) {
    return UInt16;
  }
  std::vector types{UInt8, UInt16, UInt32, UInt64};
  if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_IEEEFP) {
    types = format == SAMPLEFORMAT_INT ? std::vector{Int8, Int16, Int32, Int64} : std::vector{Float32, Float64};
  }
  const auto found = std::ranges::find(types, bits, [](PixelType each) { return static_cast<int>(8 * sizeOf(each)); });
  if (found == types.end() || format > SAMPLEFORMAT_VOID) {
    throw Error(std::format("its samples, of {} bits in TIFF's format {}, are not supported", bits, format));
  }
  return *found;
}

TiffPages::TiffPages(const std::filesystem::path& path, bool holdsMeasurements)
    : TiffFile(path, "rm"), holdsMeasurements_(holdsMeasurements) {}  // mapped, all that was read would stay in memory

void TiffPages::turnTo(std::uint64_t offset) {
  if (offset == offset_) {
    return;
  }
  require(offset == TIFFCurrentDirOffset(get()) || TIFFSetSubDirectory(get(), offset) != 0);
  offset_ = offset;
  int photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  if (photometric == PHOTOMETRIC_YCBCR && field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    photometric = PHOTOMETRIC_RGB;
  }
  page_ = {
      .width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
      .height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
      .samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
      .bits = std::max<int>(field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), 1),
      .format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
      .photometric = photometric == PHOTOMETRIC_PALETTE && holdsMeasurements_ ? PHOTOMETRIC_MINISBLACK : photometric,
      .orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION)};
}

TiffPages::Blocks TiffPages::blocks() const {
  Blocks blocks{.width = page_.width, .height = page_.height, .planes = 1};
  if (!page_.needsConversion()) {
    const bool tiled = TIFFIsTiled(get()) != 0;
    blocks.width = tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page_.width;
    blocks.height = tiled ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                          : std::min<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page_.height);
    blocks.planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page_.samples : 1;
  }
  constexpr Index usualSide = 4096;
  require(blocks.width > 0 && blocks.height > 0 && blocks.width <= page_.width + usualSide &&
          blocks.height <= page_.height + usualSide);
  blocks.bytes = blocks.width * blocks.height * (page_.samplesRead() / blocks.planes) * sizeOf(page_.type());
  return blocks;
}

Index TiffPages::rowsIn(Index block) const {
  const Blocks all = blocks();
  const Index y = block / divideUp(page_.width, all.width) % divideUp(page_.height, all.height) * all.height;
  return std::min(all.height, page_.height - y);
}

void TiffPages::decodeConverted(std::uint8_t* pixels) {
  const Buffer<std::uint32_t> colours = CpuExecutor().allocate<std::uint32_t>(page_.width * page_.height);
  require(TIFFReadRGBAImageOriented(get(), page_.width, page_.height, colours.data(), page_.orientation, 1) != 0);
  for (const std::uint32_t colour : std::span(colours.data(), colours.size())) {
    pixels = std::ranges::copy(std::array{TIFFGetR(colour), TIFFGetG(colour), TIFFGetB(colour)}, pixels).out;
  }
}

void TiffPages::decode(Index block, std::optional<double> gap, std::uint8_t* pixels) {
  if (page_.needsConversion()) {
    decodeConverted(pixels);
    return;
  }
  const Blocks all = blocks();
  const auto count = static_cast<Index>(all.bytes / sizeOf(page_.type()));
  if (gap && TIFFGetStrileByteCount(get(), block) == 0) {
    withPixelType(page_.type(), [&]<class T>(T value) {
      CpuExecutor().run(ConvertPixels{
          .input = {&*gap, PixelType::Float64}, .output = &value, .outputType = page_.type(), .count = 1});
      std::fill_n(reinterpret_cast<T*>(pixels), count, value);
    });
    return;
  }
  const Index inRow = count / all.height;
  const auto rowBytes = divideUp<Index>(inRow * page_.bits, 8);
  const Index rows = rowsIn(block);
  const bool isPacked = page_.bits % 8 != 0;
  const std::shared_ptr<void> packed = isPacked ? allocateHost(all.height * rowBytes) : nullptr;
  require((TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
              get(), block, isPacked ? packed.get() : pixels, all.height * rowBytes) >= rows * rowBytes);
  for (Index row = 0; isPacked && row < rows; ++row) {
    unpack(page_, static_cast<const std::uint8_t*>(packed.get()) + row * rowBytes, inRow,
           pixels + row * (all.bytes / all.height));
  }
}

void TiffPages::readUnlisted(Index page, Index block, std::uint8_t* pixels) {
  const Blocks all = blocks();
  require(field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && TIFFIsTiled(get()) == 0 && all.planes == 1 &&
          page_.bits % 8 == 0);
  const auto rowBytes = static_cast<Index>(all.bytes) / all.height;
  const std::span bytes(pixels, rowsIn(block) * rowBytes);
  std::ifstream file(TIFFFileName(get()), std::ios::binary);
  file.seekg(static_cast<Index>(TIFFGetStrileOffset(get(), 0)) + (page * page_.height + block * all.height) * rowBytes);
  require(file.read(reinterpret_cast<char*>(pixels), std::ssize(bytes)).good());
  const std::size_t sampleBytes = sizeOf(page_.type());
  for (std::size_t first = 0; TIFFIsByteSwapped(get()) != 0 && first < bytes.size(); first += sampleBytes) {
    std::ranges::reverse(bytes.subspan(first, sampleBytes));
  }
}

}  // namespace voxloom
