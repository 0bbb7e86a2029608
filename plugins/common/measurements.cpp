#include "plugins/common/measurements.h"

#include <algorithm>
#include <numeric>

#include "kernels/image/measure.h"

namespace voxloom::image {
namespace {

using Columns = std::vector<Table::Column>;

template <class Row, class Cell>
void addColumn(Columns& columns, const std::string& name, const std::vector<Row>& rows, const Cell& cell) {
  Table::Numbers numbers(rows.size());
  std::ranges::transform(rows, numbers.begin(),
                         [&](const Row& row) { return static_cast<double>(std::invoke(cell, row)); });
  columns.push_back({.name = name, .cells = std::move(numbers)});
}

void addShapes(Columns& columns, const std::vector<LabelShape>& shapes, const ImageInfo& info) {
  const int axes = std::min(info.axes, 3);
  const Vector3<double>& spacing = info.geometry.spacing;
  const double pixelSize = std::accumulate(spacing.begin(), spacing.begin() + axes, 1.0, std::multiplies());
  const auto centroidOf = [&](const LabelShape& shape) {
    Vector3<double> centroid{};
    for (int axis = 0; axis < 3; ++axis) {
      centroid[axis] = static_cast<double>(info.start[axis]) + shape.centroid(axis);
    }
    return centroid;
  };
  const auto addForEachAxis = [&](const std::string& before, const std::string& after, const auto& cell) {
    for (int axis = 0; axis < axes; ++axis) {
      addColumn(columns, std::string(before).append(1, "xyz"[axis]).append(after), shapes,
                [&](const LabelShape& shape) { return cell(shape, axis); });
    }
  };
  addColumn(columns, "label", shapes, [&](const LabelShape& shape) { return &shape - shapes.data() + 1; });
  addColumn(columns, "pixels", shapes, &LabelShape::pixels);
  addColumn(columns, axes == 2 ? "area" : "volume", shapes,
            [&](const LabelShape& shape) { return static_cast<double>(shape.pixels) * pixelSize; });
  addForEachAxis("", "", [&](const LabelShape& shape, int axis) { return centroidOf(shape)[axis]; });
  addForEachAxis("world_", "",
                 [&](const LabelShape& shape, int axis) { return info.geometry.worldAt(centroidOf(shape))[axis]; });
  addForEachAxis("", "0", [&](const LabelShape& shape, int axis) { return info.start[axis] + shape.lowest[axis]; });
  addForEachAxis("", "1",
                 [&](const LabelShape& shape, int axis) { return info.start[axis] + shape.highest[axis] + 1; });
}

}  // namespace

Columns intensitiesOf(Executor& executor, const Image& labels, Index count, AnyPixels values) {
  const std::vector<LabelIntensity> intensities = executor.run(
      MeasureIntensities{{labels.read<std::uint32_t>(executor), labels.info().region().size, count}, values});
  Columns columns;
  addColumn(columns, "mean", intensities, &LabelIntensity::mean);
  addColumn(columns, "deviation", intensities, &LabelIntensity::deviation);
  addColumn(columns, "minimum", intensities, &LabelIntensity::minimum);
  addColumn(columns, "maximum", intensities, &LabelIntensity::maximum);
  addColumn(columns, "sum", intensities, &LabelIntensity::sum);
  return columns;
}

Table measurementsOf(Executor& executor, const Image& labels, Index count, const Image* intensity) {
  const Labelled labelled{labels.read<std::uint32_t>(executor), labels.info().region().size, count};
  Columns columns;
  addShapes(columns, executor.run(MeasureShapes{labelled}), labels.info());
  if (intensity != nullptr) {
    std::ranges::move(intensitiesOf(executor, labels, count, intensity->read(executor)), std::back_inserter(columns));
  }
  return Table(std::move(columns), Table::Shape::Points);
}

}  // namespace voxloom::image
