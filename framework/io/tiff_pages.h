#pragma once

#include <optional>

#include "framework/io/tiff_file.h"
#include "kernels/core/pixel_type.h"
#include "kernels/core/portable.h"

namespace voxloom {

/// What must be alike in all pages.
struct TiffPage {
  Index width;
  Index height;
  int samples;
  int bits;
  int format;
  int photometric;
  int orientation;

  /// Palettes and other colour spaces are left to libtiff, which gives 8-bit RGB.
  [[nodiscard]] bool needsConversion() const { return photometric > PHOTOMETRIC_RGB; }
  [[nodiscard]] int samplesRead() const { return needsConversion() ? 3 : samples; }
  [[nodiscard]] PixelType type() const;

  bool operator==(const TiffPage&) const = default;
};

/// Decodes a file's pages a block at a time. A block is a tile, a strip, or all of a page that needs conversion.
class TiffPages : public TiffFile {
 public:
  struct Blocks {
    Index width;
    Index height;
    /// Over 1 if each sample has blocks of its own.
    int planes;
    /// Of one, as it is decoded.
    std::size_t bytes;
  };

  /// A palette of measurements only says how to show their values.
  TiffPages(const std::filesystem::path& path, bool holdsMeasurements);

  void turnTo(std::uint64_t offset);
  [[nodiscard]] const TiffPage& page() const { return page_; }
  [[nodiscard]] Blocks blocks() const;

  /// Blocks count along x, then y, then the planes. One that the file leaves out gets `gap`, if that is given.
  void decode(Index block, std::optional<double> gap, std::uint8_t* pixels);
  /// ImageJ gives a stack of over 4 GB one page, and the pixels of the others follow that one's.
  void readUnlisted(Index page, Index block, std::uint8_t* pixels);

 private:
  [[nodiscard]] Index rowsIn(Index block) const;
  void decodeConverted(std::uint8_t* pixels);

  bool holdsMeasurements_;
  std::uint64_t offset_ = 0;
  TiffPage page_{};
};

}  // namespace voxloom
