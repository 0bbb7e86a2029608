#include "framework/io/cut_short.h"

#include <itkStreamingImageIOBase.h>

#include <filesystem>
#include <fstream>

namespace voxloom {
namespace {

/// The end marker cannot occur inside coded pixels, but a thumbnail in an earlier segment has one of its own.
bool lacksJpegEnd(std::ifstream file) {
  constexpr int marker = 0xff;
  constexpr int startOfScan = 0xda;
  constexpr int endOfImage = 0xd9;
  const auto nextMarker = [&] {
    int code = file.ignore(std::numeric_limits<std::streamsize>::max(), marker).get();
    while (code == marker) {
      code = file.get();
    }
    return code;
  };
  nextMarker();
  while (file && nextMarker() != startOfScan) {
    const int high = file.get();
    file.ignore(std::max(high * 256 + file.get() - 2, 0));
  }
  while (file && nextMarker() != endOfImage) {
  }
  return !file;
}

std::uintmax_t statedBmpBytes(std::ifstream file) {
  std::uint32_t bytes = 0;
  file.ignore(2).read(reinterpret_cast<char*>(&bytes), sizeof bytes);
  return bytes;
}

struct HeaderSize : itk::StreamingImageIOBase {
  static SizeType of(const StreamingImageIOBase& io) { return (io.*&HeaderSize::GetHeaderSize)(); }
};

}  // namespace

bool isCutShort(const itk::ImageIOBase& io) {
  const std::string_view kind = io.GetNameOfClass();
  const std::uintmax_t bytes = std::filesystem::file_size(io.GetFileName());
  if (kind == "JPEGImageIO") {
    return lacksJpegEnd(std::ifstream(io.GetFileName(), std::ios::binary));
  }
  if (kind == "BMPImageIO") {
    return bytes < statedBmpBytes(std::ifstream(io.GetFileName(), std::ios::binary));
  }
  const auto* raw = dynamic_cast<const itk::StreamingImageIOBase*>(&io);
  return raw != nullptr && io.GetFileType() != itk::IOFileEnum::ASCII &&
         std::cmp_less(bytes, HeaderSize::of(*raw) + io.GetImageSizeInBytes());
}

}  // namespace voxloom
