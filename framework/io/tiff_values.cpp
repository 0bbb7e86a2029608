#include "framework/io/tiff_values.h"

#include <cmath>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/no_data.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

std::optional<double> numberAfter(std::string_view text, std::string_view start, char end) {
  if (text.find(start) == std::string_view::npos) {
    return std::nullopt;
  }
  text.remove_prefix(text.find(start) + start.size());
  return parseNumber(trim(text.substr(0, text.find(end))));
}

}  // namespace

TiffValues::TiffValues(const TiffFile& file) : noData_(parseNumber(trim(file.text(TIFFTAG_GDAL_NODATA)))) {
  const std::string metadata = file.text(TIFFTAG_GDAL_METADATA);
  for (const std::string_view item : split(metadata, "<")) {
    const std::optional<double> band = numberAfter(item, "sample=\"", '"');
    const std::optional<double> value = numberAfter(item, ">", '<');
    if (!band || !value || !std::isfinite(*band + *value)) {
      continue;
    }
    if (item.find("role=\"scale\"") != std::string_view::npos && *value != 1) {
      lines_[*band].scale = *value;
    } else if (item.find("role=\"offset\"") != std::string_view::npos && *value != 0) {
      lines_[*band].offset = *value;
    }
  }
}

Image TiffValues::appliedTo(const Image& stored) const {
  Image image = noData_ ? withNoDataAsNan(stored, *noData_) : stored;
  if (lines_.empty()) {
    return image;
  }
  const auto scaleAs = [&]<class T>(T) {
    CpuExecutor cpu;
    const ImageInfo info = image.info().withType(pixelTypeOf<T>());
    Image scaled = converted(cpu, image, info.type).describedAs(info.shownAs(info.display));
    const std::span<T> values = scaled.writeOnHost<T>();
    for (int band = 0; band < info.components; ++band) {
      const Line line = lines_.contains(band) ? lines_.at(band) : Line();
      for (std::size_t i = band; i < values.size(); i += info.components) {
        values[i] = static_cast<T>(values[i] * line.scale + line.offset);
      }
    }
    return scaled;
  };
  return sizeOf(stored.info().type) <= 2 || stored.info().type == PixelType::Float32 ? scaleAs(float{})
                                                                                     : scaleAs(double{});
}

}  // namespace voxloom
