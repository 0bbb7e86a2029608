#pragma once

#include <format>

#include "framework/graph/engine.h"

namespace voxloom {

/// Whether a node that has run out of memory may try again on the CPU without a budget. If so, it tells the observer.
inline bool movesToCpu(const Step& step, Device device, const OutOfMemory& shortage, const RunSettings& settings,
                       RunObserver& observer) {
  if (settings.device || step.filter->hostOnly || (!device.isCuda() && settings.resources.memory == 0)) {
    return false;
  }
  observer.onWarning(
      std::format("{} runs on the CPU, in the host's whole memory: {}", step.node->name, shortage.what()));
  observer.onNodeStart(step, {.reason = "too little memory"});
  return true;
}

}  // namespace voxloom
