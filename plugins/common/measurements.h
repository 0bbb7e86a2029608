#pragma once

#include "framework/data/image.h"
#include "framework/data/table.h"

namespace voxloom::image {

/// A row for each of the uint32 labels from 1 to `count`. `intensity` is null, or has one value for each of their
/// pixels.
Table measurementsOf(Executor& executor, const Image& labels, Index count, const Image* intensity);

/// Its last five columns, for values on the executor's device.
std::vector<Table::Column> intensitiesOf(Executor& executor, const Image& labels, Index count, AnyPixels values);

}  // namespace voxloom::image
