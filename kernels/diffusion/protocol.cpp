#include "kernels/diffusion/protocol.h"

#include <algorithm>
#include <cmath>

namespace voxloom::diffusion {

Protocol::Protocol(Executor& executor, const std::vector<Measurement>& measurements)
    : count_(static_cast<int>(measurements.size())),
      confounds_(measurements.empty() ? 0 : static_cast<int>(measurements.front().confounds.size())) {
  const auto rowLength = static_cast<std::size_t>(padded());
  std::vector<double> table(rows() * rowLength);
  std::vector<int> volumes;
  for (const Measurement& measurement : measurements) {
    const std::size_t column = volumes.size();
    table[column] = measurement.b;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      table[(1 + axis) * rowLength + column] = std::sqrt(measurement.b) * measurement.direction[axis];
    }
    table[4 * rowLength + column] = 1;
    for (std::size_t which = 0; which < measurement.confounds.size(); ++which) {
      table[(5 + which) * rowLength + column] = measurement.confounds[which];
    }
    largestB_ = std::max(largestB_, measurement.b);
    volumes.push_back(measurement.volume);
  }
  volumes_ = executor.upload(volumes);
  rows_ = {executor.upload(std::vector<float>(table.begin(), table.end())), executor.upload(table)};
}

Protocol Protocol::forEachVoxel(Executor& executor, Index voxels) const {
  Protocol each = *this;
  each.voxelStride_ = Index{rows()} * padded();
  each.rows_ = {executor.allocate<float>(voxels * each.voxelStride_),
                executor.allocate<double>(voxels * each.voxelStride_)};
  return each;
}

}  // namespace voxloom::diffusion
