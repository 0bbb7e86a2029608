#include "plugins/fits/cfitsio/inflated.h"

#include <cmath>
#include <format>

#include "framework/io/gzip.h"
#include "kernels/core/error.h"
#include "plugins/fits/cfitsio/cards.h"

namespace voxloom::fits {
namespace {

constexpr std::size_t cardBytes = 80;
constexpr std::size_t blockBytes = 36 * cardBytes;
constexpr std::size_t mostHeaderBytes = 4000 * blockBytes;

/// Returns whether the block was all there.
bool appendBlock(ByteReader& reader, std::string& bytes) {
  std::array<char, blockBytes> block{};
  std::span missing = std::as_writable_bytes(std::span(block)).subspan(0);
  for (std::size_t count = 1; count > 0 && !missing.empty(); missing = missing.subspan(count)) {
    count = reader.readSome(missing);
  }
  bytes.append(block.data(), block.size() - missing.size());
  return missing.empty();
}

/// Empty at the end of the file, and for anything after the last extension that is not one.
std::string nextHeader(ByteReader& reader, std::string_view start) {
  std::string header;
  while (appendBlock(reader, header) && header.starts_with(start)) {
    for (std::size_t card = header.size() - blockBytes; card < header.size(); card += cardBytes) {
      if (header.compare(card, 8, "END     ") == 0) {
        return header;
      }
    }
    if (header.size() > mostHeaderBytes) {
      throw Error(std::format("a header has more than the limit of {} cards", mostHeaderBytes / cardBytes));
    }
  }
  if (header.starts_with(start)) {
    throw Error("it is cut short; copy or download it again");
  }
  return "";
}

double dataBytesOf(const Cards& header) {
  const double axes = std::min(header.number("NAXIS").value_or(0), 999.0);
  double values = axes > 0 ? 1 : 0;
  for (int axis = 1; axis <= axes; ++axis) {
    values *= header.number(std::format("NAXIS{}", axis)).value_or(0);
  }
  return std::abs(header.number("BITPIX").value_or(8)) / 8 * header.number("GCOUNT").value_or(1) *
         (header.number("PCOUNT").value_or(0) + values);
}

}  // namespace

std::string inflated(const std::filesystem::path& path) {
  constexpr std::size_t stepBytes = 64 << 20;
  ByteReader reader(path);
  std::string bytes;
  for (std::string header; !(header = nextHeader(reader, bytes.empty() ? "SIMPLE  =" : "XTENSION=")).empty();) {
    const double claimed = dataBytesOf(Cards(header));
    if (!(claimed >= 0 && claimed <= reader.mostBytes())) {
      throw Error("its header gives a size that does not fit in it");
    }
    bytes += header;
    const std::size_t end = bytes.size() + static_cast<std::size_t>(claimed);
    while (bytes.size() < end) {
      const std::size_t start = bytes.size();
      bytes.resize(std::min(start + stepBytes, end));
      reader.read(std::as_writable_bytes(std::span(bytes)).subspan(start));
    }
    // Some writers leave out the padding of the last unit.
    bytes.resize((end + blockBytes - 1) / blockBytes * blockBytes);
    for (std::size_t at = end, count = 1; at < bytes.size() && count > 0; at += count) {
      count = reader.readSome(std::as_writable_bytes(std::span(bytes)).subspan(at));
    }
  }
  reader.finish();
  if (bytes.empty()) {
    throw Error("it is cut short, or is no FITS file");
  }
  return bytes;
}

}  // namespace voxloom::fits
