#pragma once

// The ways in which a filter can be reached.

#include "framework/graph/engine.h"
#include "framework/host.h"
#include "tests/support/support.h"

namespace voxloom::test {

/// One filter with inputs that it can work on.
class Case {
 public:
  Case(const FilterSpec& filter, const Vector3<Index>& size);

  /// A file that the filter wrote is read back, and counts as an output.
  [[nodiscard]] Ports direct(Executor& executor) const;
  [[nodiscard]] Ports inRegion(Executor& executor, const Region& region) const;
  [[nodiscard]] Ports within(Executor& executor, const Resources& resources) const;
  [[nodiscard]] Ports throughGraph(Engine& engine, Device device, RunObserver& observer) const;
  /// The images come back as `Pixel`, which is float or double. The input images must be float32.
  template <class Pixel = double>
  [[nodiscard]] Ports throughItk(Device device) const;

  [[nodiscard]] const FilterSpec& filter() const { return filter_; }

  Ports inputs;
  Parameters parameters;
  /// At first, every output.
  PortNames wanted;

 private:
  [[nodiscard]] Ports withFilesWritten(Ports outputs) const;

  const FilterSpec& filter_;
  TemporaryFolder folder_;
};

}  // namespace voxloom::test
