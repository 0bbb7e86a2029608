#include "framework/io/tiff.h"

#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <format>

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

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), remember, &problem_);
    file_.reset(TIFFOpenExt(path.c_str(), "r", options.get()));
    require(file_ != nullptr);
  }

  /// The offsets of the pages that are neither thumbnails nor levels of a pyramid.
  std::vector<std::uint64_t> fullPages() {
    std::vector<std::uint64_t> offsets;
    offsets.reserve(TIFFNumberOfDirectories(file_.get()));  // which alone notices a link that is cut short
    for (bool more = true; more; more = TIFFReadDirectory(file_.get()) != 0) {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
        offsets.push_back(TIFFCurrentDirOffset(file_.get()));
      }
    }
    require(!offsets.empty());
    return offsets;
  }

  Page turnTo(std::uint64_t offset) {
    require(TIFFSetSubDirectory(file_.get(), offset) != 0);
    return {.width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            .height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            .samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
            .bits = std::max<int>(field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), 1),
            .format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
            .photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC),
            .orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION)};
  }

  void readConverted(const Page& page, std::uint8_t* pixels) {
    std::vector<std::uint32_t> colours(page.width * page.height);
    require(TIFFReadRGBAImageOriented(file_.get(), page.width, page.height, colours.data(), page.orientation, 1) != 0);
    for (const std::uint32_t colour : colours) {
      pixels = std::ranges::copy(std::array{TIFFGetR(colour), TIFFGetG(colour), TIFFGetB(colour)}, pixels).out;
    }
  }

  /// Strips are taken as tiles as wide as the page.
  void readSamples(const Page& page, std::uint8_t* pixels) {
    TIFF* file = file_.get();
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
      require((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, block.data(), std::ssize(block)) >=
              rows * rowBytes);
      for (Index row = 0; row < rows; ++row) {
        const Index first = ((y + row) * page.width + x) * page.samples + number / across / down;
        unpack(page.bits, &block[row * rowBytes], std::min(width, page.width - x) * page.samples / planes,
               pixels + first * sampleBytes, planes);
      }
    }
  }

 private:
  static int remember(TIFF* /*file*/, void* problem, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 200> text{};
    std::ignore = std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(problem) = text.data();
    return 1;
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

  template <class T>
  T field(std::uint32_t tag) {
    T value = 0;
    TIFFGetFieldDefaulted(file_.get(), tag, &value);
    return value;
  }

  void require(bool condition) const {
    if (!condition || !problem_.empty()) {
      throw Error(std::format("it is cut short, damaged or of a kind that libtiff does not read ({})", problem_));
    }
  }

  std::string problem_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, TIFFClose};
};

/// Orientations 1 to 4 start at the top left, top right, bottom right and bottom left; 5 to 8 store columns as rows.
Image upright(const Image& image, int orientation) {
  if (orientation <= ORIENTATION_TOPLEFT || orientation > ORIENTATION_LEFTBOT) {
    return image;
  }
  ImageInfo info = image.info();
  const Index pixel = info.components;
  std::array strides{pixel, pixel * info.size[0]};
  if (orientation > ORIENTATION_BOTLEFT) {
    std::swap(strides[0], strides[1]);
    std::swap(info.size[0], info.size[1]);
  }
  const int corner = (orientation - 1) % 4;
  Index first = 0;
  for (const auto& [axis, reversed] : {std::pair{0, corner == 1 || corner == 2}, {1, corner >= 2}}) {
    first += reversed ? (info.size.at(axis) - 1) * strides.at(axis) : 0;
    strides.at(axis) *= reversed ? -1 : 1;
  }
  Image result(info);
  const Index slice = pixel * info.size[0] * info.size[1];
  CpuExecutor().run(
      CopyBlock{.input = image.readOnHost().visit([&](const auto* values) -> const void* { return values + first; }),
                .inputStrides = {strides[0], 1, strides[1], slice, 0},
                .output = result.writeOnHost(),
                .outputStrides = {pixel, 1, pixel * info.size[0], slice, 0},
                .size = {info.size[0], pixel, info.size[1], info.size[2], 1},
                .type = info.type});
  return result;
}

}  // namespace

Image readTiff(const std::filesystem::path& path) {
  Reader reader(path);
  const std::vector<std::uint64_t> offsets = reader.fullPages();
  const Page page = reader.turnTo(offsets.front());
  const ImageInfo info{.type = page.type(),
                       .components = page.needsConversion() ? 3 : page.samples,
                       .axes = offsets.size() > 1 ? 3 : 2,
                       .size = {page.width, page.height, std::ssize(offsets), 1},
                       .display = page.photometric >= PHOTOMETRIC_RGB ? Display::Colour : Display::Intensity};
  if (!(static_cast<double>(page.width) * static_cast<double>(page.height) * static_cast<double>(offsets.size()) *
            page.samples <
        0x1p44)) {
    throw Error("its header gives no valid size");
  }
  Image image(info);
  const std::span bytes(static_cast<std::uint8_t*>(image.writeOnHost()), info.bytes());
  for (std::size_t slice = 0; slice < offsets.size(); ++slice) {
    if (reader.turnTo(offsets[slice]) != page) {
      throw Error(std::format("its page {} differs from the first in size or kind, so they make no stack", slice + 1));
    }
    std::uint8_t* pixels = bytes.data() + bytes.size() / offsets.size() * slice;
    page.needsConversion() ? reader.readConverted(page, pixels) : reader.readSamples(page, pixels);
  }
  // A bilevel mask is what it looks like. Deeper samples are measurements, and keep their values.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && page.bits == 1) {
    std::ranges::for_each(bytes, [](std::uint8_t& value) { value = 255 - value; });
  }
  return upright(image, page.orientation);
}

}  // namespace voxloom
