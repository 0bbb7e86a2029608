#pragma once

#include "framework/plugin/plugin.h"

namespace voxloom::image {

/// Each adds its filters and their benchmarks.
void addToolbox(Plugin& plugin);
void addVolumeFilters(Plugin& plugin);

/// A benchmark's port "input".
std::function<Ports(Executor&)> noiseOf(Index width, Index height, Index depth);

}  // namespace voxloom::image
