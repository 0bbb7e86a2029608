#include "plugins/contours/filters.h"

#include <format>

#include "framework/data/image_ops.h"
#include "kernels/image/masks.h"
#include "plugins/common/measurements.h"

namespace voxloom::contours {

std::vector<Vector3<Index>> seedsIn(const Table& table, const ImageInfo& image) {
  std::vector<Vector3<Index>> seeds(table.rows());
  for (int axis = 0; axis < (image.size[2] > 1 ? 3 : 2); ++axis) {
    const std::string name(1, "xyz"[axis]);
    for (std::size_t row = 0; row < seeds.size(); ++row) {
      const double given = table.numbers(name)[row];
      const double place = std::floor(given + 0.5) - static_cast<double>(image.start.at(axis));
      if (!(place >= 0 && place < static_cast<double>(image.size.at(axis)))) {
        throw Error(std::format("row {} of 'seeds' has {} = {}, which is outside the image's {} pixels", row + 1, name,
                                given, image.sizeText()));
      }
      seeds[row].at(axis) = static_cast<Index>(place);
    }
  }
  return seeds;
}

namespace {

Image withGaps(Executor& executor, const Image& image, double noData) {
  const Index count = image.info().values();
  const Buffer<std::uint8_t> mask = executor.allocate<std::uint8_t>(count);
  executor.run(image::Threshold{image.read(executor), mask.data(), count, noData, noData});
  executor.run(image::Threshold{{mask.data(), PixelType::UInt8}, mask.data(), count, 0, 0});
  const Image real = converted(executor, image, PixelType::Float64);
  Image result(real.info());
  executor.run(image::ApplyMask{real.read(executor), mask.data(), result.write(executor), 1, count, 1, NAN});
  return result;
}

}  // namespace

Table measurementsOf(const Call& call, const NoiseParams& params, const Image& labels, Index count) {
  Executor& executor = call.executor();
  std::vector<Table::Column> columns = image::measurementsOf(executor, labels, count, nullptr).columns();
  for (const std::string port : {"image", "intensity"}) {
    if (!call.inputs().contains(port)) {
      continue;
    }
    call.inputs().requireSameGrid(port, "image");
    const Image given = componentsAsVolumes(executor, call.inputs().image(port));
    const Image channels = params.noData && port == "image" ? withGaps(executor, given, *params.noData) : given;
    const ImageInfo& info = channels.info();
    for (Index channel = 0; channel < info.volumes(); ++channel) {
      AnyPixels values = channels.read(executor);
      values.data = static_cast<const std::byte*>(values.data) + info.bytes() / info.volumes() * channel;
      for (Table::Column& column : image::intensitiesOf(executor, labels, count, values)) {
        column.name = std::format("{}{}{}", port == "image" ? "" : "intensity_", column.name,
                                  info.volumes() > 1 ? std::format("_{}", channel) : "");
        columns.push_back(std::move(column));
      }
    }
  }
  return Table(std::move(columns), Table::Shape::Points);
}

}  // namespace voxloom::contours
