#pragma once

#include "framework/batch/runner.h"

namespace voxloom::batch {

struct Outcome {
  std::size_t done = 0;
  std::size_t failed = 0;
  std::size_t notRun = 0;
  std::filesystem::path report;
};

/// Writes each item's status into the state folder, and gathers the tables of those that are done.
Outcome conclude(const Registry& registry, const Batch& batch, const BatchSettings& settings);

/// Throws if a gathered table is in the way, which would otherwise show only at the end.
void requireGatherable(const Batch& batch, bool force);

}  // namespace voxloom::batch
