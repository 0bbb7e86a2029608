#include "framework/io/orientation.h"

#include <fstream>

#include "kernels/core/cpu_executor.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom {
namespace {

/// EXIF is laid out like a TIFF file, but without a picture, so libtiff refuses it.
int orientationIn(std::string_view exif) {
  const auto number = [&](std::size_t offset, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && offset + bytes <= exif.size(); ++i) {
      value = value << 8 | static_cast<std::uint8_t>(exif[offset + (exif.starts_with("II") ? bytes - 1 - i : i)]);
    }
    return value;
  };
  constexpr std::size_t orientationTag = 274;
  const std::size_t directory = number(4, 4);
  for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
    if (const std::size_t start = directory + 2 + 12 * entry; number(start, 2) == orientationTag) {
      return static_cast<int>(number(start + 8, 2));
    }
  }
  return 1;
}

}  // namespace

Image upright(const Image& image, int orientation) {
  if (orientation <= 1 || orientation > 8) {
    return image;
  }
  ImageInfo info = image.info();
  const Index pixel = info.components;
  std::array strides{pixel, pixel * info.size[0]};
  if (orientation > 4) {
    std::swap(strides[0], strides[1]);
    std::swap(info.size[0], info.size[1]);
    std::swap(info.geometry.spacing[0], info.geometry.spacing[1]);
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
                .size = {info.size[0], pixel, info.size[1], info.size[2] * info.volumes(), 1},
                .type = info.type});
  return result;
}

int exifOrientationOf(const std::filesystem::path& path) {
  constexpr std::string_view exifMark("Exif\0\0", 6);
  constexpr int startOfScan = 0xda;
  std::ifstream file(path, std::ios::binary);
  file.ignore(2);
  while (file.get() == 0xff && file.get() != startOfScan) {
    const int high = file.get();
    std::string segment(std::max(high * 256 + file.get() - 2, 0), 0);
    if (file.read(segment.data(), std::ssize(segment)) && segment.starts_with(exifMark)) {
      return orientationIn(std::string_view(segment).substr(exifMark.size()));
    }
  }
  return 1;
}

}  // namespace voxloom
