#include "framework/io/pictures.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {

Image asEightBit(const Image& image, const Warn& warn) {
  CpuExecutor cpu;
  const ImageInfo& info = image.info();
  if (info.type == PixelType::UInt8) {
    return image;
  }
  const ValueRange found = finiteRange(cpu, image);
  const bool fits = found.lowest >= 0 && found.highest <= 255;
  if (info.display == Display::Labels && !fits) {
    throw Error(std::format("labels up to {} do not fit in 8 bits; use .tif or .nrrd", found.highest));
  }
  const bool isFloat = info.type == PixelType::Float32 || info.type == PixelType::Float64;
  const bool alwaysFits = !info.range || (info.range->front() >= 0 && info.range->back() <= 255);
  if (fits && ((!isFloat && alwaysFits) || info.display == Display::Labels)) {
    return converted(cpu, image, PixelType::UInt8);
  }
  const double lowest = info.range ? info.range->front() : found.lowest;
  const double highest = info.range ? info.range->back() : found.highest;
  warn(std::format(
      "saved as 8 bits, {}; .tif, .nrrd and .nii keep the values",
      lowest == 0 && highest == 255 ? "rounded" : std::format("with 0 for {:g} and 255 for {:g}", lowest, highest)));
  const double scale = highest > lowest ? 255 / (highest - lowest) : 0;
  Image stretched(info.withType(PixelType::Float32));
  const std::span<float> levels = stretched.writeOnHost<float>();
  image.readOnHost().visit([&](const auto* values) {
    for (float& level : levels) {
      level = static_cast<float>((static_cast<double>(*values++) - lowest) * scale);
    }
  });
  return converted(cpu, stretched, PixelType::UInt8);
}

Image previewOf(const Image& image) {
  CpuExecutor cpu;
  const ImageInfo& info = image.info();
  Region middle = info.region();
  middle.start[2] += middle.size[2] / 2;
  middle.size[2] = 1;
  const Image slice = converted(cpu, componentsAsVolumes(cpu, cropped(cpu, image, middle)), PixelType::Float32);
  const std::span<const float> values = slice.readOnHost<float>();

  const bool directions = info.display == Display::FibreDirections;
  const int channels = (directions || info.display == Display::Colour) && slice.info().volumes() >= 3 ? 3 : 1;
  constexpr Index longestSide = 512;
  const Index longest = std::max(info.size[0], info.size[1]);
  const Index width = std::max<Index>(info.size[0] * longestSide / longest, 1);
  const Index height = std::max<Index>(info.size[1] * longestSide / longest, 1);
  Image picture(ImageInfo{.components = channels,
                          .size = {width, height, 1, 1},
                          .display = channels == 3 ? Display::Colour : Display::Intensity,
                          .range = directions ? std::array{0.0, 1.0} : info.range});
  auto pixel = picture.writeOnHost<float>().begin();
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const Index row = info.chart != nullptr && info.chart->firstRowAtBottom ? height - 1 - y : y;
      const Index nearest = row * info.size[1] / height * info.size[0] + x * info.size[0] / width;
      for (int channel = 0; channel < channels; ++channel) {
        const float value = values[channel * slice.info().voxels() + nearest];
        *pixel++ = directions ? std::abs(value) : value;
      }
    }
  }
  return asEightBit(picture, [](const std::string&) {});
}

}  // namespace voxloom
