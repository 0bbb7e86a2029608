#pragma once

#include "framework/batch/batch.h"
#include "framework/graph/engine.h"

namespace voxloom::batch {

struct BatchSettings {
  RunSettings run;
  bool force = false;
  /// Items at once; 0 to go by the cores and the memory.
  int jobs = 0;
};

/// Of every `step`th item from `first` on, the places of those that have an output missing or out of date.
std::vector<std::size_t> pendingItems(const Registry& registry, const Batch& batch, std::uint64_t seed,
                                      std::size_t first = 0, std::size_t step = 1);

/// Several at once, so that reading and writing overlap computing. The observer hears from one thread at a time, and
/// of each failure as a warning. Returns how many failed.
std::size_t runItems(const Registry& registry, const Batch& batch, const std::vector<std::size_t>& items,
                     const BatchSettings& settings, Observer& observer);

}  // namespace voxloom::batch
