#pragma once

// The ways in which a filter can be reached, each giving all its outputs.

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
  /// The images come back as float64. The input images must be float32.
  [[nodiscard]] Ports throughItk(Device device) const;

  [[nodiscard]] const FilterSpec& filter() const { return filter_; }

  Ports inputs;
  Parameters parameters;

 private:
  [[nodiscard]] PortNames allOutputs() const;
  [[nodiscard]] Ports withFilesWritten(Ports outputs) const;

  const FilterSpec& filter_;
  TemporaryFolder folder_;
};

}  // namespace voxloom::test
