#pragma once

#include <atomic>

#include "framework/plugin/registry.h"

namespace voxloom::test {

/// The usual plugins, a rejected one, and one that the GUI has never heard of:
///
///   stranger.grow   image, seeds, outline -> labels: a disc at each seed; rings: a square around each
///   stranger.flow   image -> field: (1, 0) everywhere
const Registry& registryWithStranger();

/// While it is set, stranger.grow shows a first ring and then waits.
std::atomic<bool>& strangerHolds();

}  // namespace voxloom::test
