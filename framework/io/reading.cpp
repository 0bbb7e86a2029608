#include "framework/io/reading.h"

#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/sequence.h"
#include "framework/io/no_data.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

/// A component or, if there is only one, a volume.
Image channelOf(const Image& image, int channel) {
  const ImageInfo& info = image.info();
  const bool isComponent = info.components > 1;
  if (const Index channels = isComponent ? info.components : info.volumes(); channel >= channels) {
    throw UsageError(std::format("'channel' is {}, but the image has {}, which count from 0", channel, channels));
  }
  ImageInfo one = info.map(info.type, isComponent ? info.volumes() : 1);
  one.display = info.display == Display::Labels || info.display == Display::Mask ? info.display : Display::Intensity;
  one.range = info.range;
  one.noData = info.noData;
  Image result(one);
  const Index first = isComponent ? channel : channel * info.voxels();
  CpuExecutor().run(
      CopyBlock{.input = image.readOnHost().visit([&](const auto* values) -> const void* { return values + first; }),
                .inputStrides = {info.components, 0, 0, 0, 0},
                .output = result.writeOnHost(),
                .outputStrides = {1, 0, 0, 0, 0},
                .size = {one.values(), 1, 1, 1, 1},
                .type = info.type});
  return result;
}

Image withSpacing(const Image& image, const std::vector<double>& spacing) {
  ImageInfo info = image.info();
  if (info.chart != nullptr) {
    throw UsageError("'spacing' would move an image that has coordinates on the sky or on a map");
  }
  const std::size_t axes = spacing.size() == 1 ? std::min(info.axes, 3) : spacing.size();
  for (std::size_t axis = 0; axis < axes; ++axis) {
    info.geometry.spacing.at(axis) = spacing[axis % spacing.size()];
  }
  return image.describedAs(info);
}

}  // namespace

ReadOptions readOptionsIn(const Parameters& ofRead) {
  ReadOptions options;
  if (const auto* channel = std::get_if<std::int64_t>(&ofRead.at("channel"))) {
    options.channel = static_cast<int>(*channel);
  }
  if (const auto* spacing = std::get_if<std::vector<double>>(&ofRead.at("spacing"))) {
    options.spacing = *spacing;
  }
  if (const auto* marker = std::get_if<double>(&ofRead.at("nodata"))) {
    options.noData = *marker;
  }
  return options;
}

DataPtr withOptions(const DataPtr& data, const ReadOptions& options) {
  if (!options.channel && !options.spacing && !options.noData) {
    return data;
  }
  if (itemTypeOf(*data) != Image::typeName) {
    throw UsageError(
        std::format("'channel', 'spacing' and 'nodata' are for images, and this is {}", itemTypeOf(*data)));
  }
  if (const auto* sequence = dataAs<Sequence>(data)) {
    return share(Sequence(sequence->itemType(), sequence->layout(),
                          [items = *sequence, options](Index index, Observer& observer) {
                            return withOptions(items.item(index, observer), options);
                          }));
  }
  Image image = *dataAs<Image>(data);
  image = options.channel ? channelOf(image, *options.channel) : image;
  image = options.spacing ? withSpacing(image, *options.spacing) : image;
  return share(options.noData ? withNoDataAsNan(image, *options.noData) : image);
}

}  // namespace voxloom
