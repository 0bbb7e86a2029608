#include "kernels/diffusion/protocol.h"

#include <algorithm>
#include <cmath>

namespace voxloom::diffusion {

Protocol::Protocol(Executor& executor, const std::vector<Measurement>& measurements)
    : count_(static_cast<int>(measurements.size())) {
  const auto rowLength = static_cast<std::size_t>(padded());
  std::vector<double> rows(5 * rowLength);
  std::vector<int> volumes;
  for (const Measurement& measurement : measurements) {
    const std::size_t column = volumes.size();
    rows[column] = measurement.b;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      rows[(1 + axis) * rowLength + column] = std::sqrt(measurement.b) * measurement.direction[axis];
    }
    rows[4 * rowLength + column] = 1;
    largestB_ = std::max(largestB_, measurement.b);
    volumes.push_back(measurement.volume);
  }
  volumes_ = executor.upload(volumes);
  rows_ = {executor.upload(std::vector<float>(rows.begin(), rows.end())), executor.upload(rows)};
}

}  // namespace voxloom::diffusion
