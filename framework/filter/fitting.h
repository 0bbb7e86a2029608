#pragma once

#include "framework/filter/execute.h"

namespace voxloom {

/// Like execute or, given a region, executeRegion, within the context's resources. If memory is short it makes room,
/// and then works in tiles, whose results it joins on the host. Partners share the tiles. It throws OutOfMemory if the
/// filter cannot be split far enough. On the CPU, whole inputs and joined results do not count against the budget.
Ports executeFitting(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                     const PortNames& wanted, const Context& context, const std::optional<Region>& region = {});

/// Moves the images among them to the host, and returns whether a GPU had any.
bool leaveGpus(const Ports& ports);

}  // namespace voxloom
