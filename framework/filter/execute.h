#pragma once

// The one way in which a filter is run. The graph, the ITK adapter and the benchmarks all come through here.

#include "framework/filter/call.h"

namespace voxloom {

/// Throws unless the inputs are all there, of the right types, not empty, and masks are on the first input's grid.
/// It reads no pixels.
void checkInputs(const FilterSpec& filter, const Ports& inputs);

/// With the masks' axes in the order of the first input's.
Ports withMasksInOrder(const FilterSpec& filter, Ports inputs, Executor& executor);

/// Cuts `region` of the first input from each image that does not stay whole.
Ports croppedInputs(const FilterSpec& filter, Ports inputs, const Region& region, Executor& executor);

/// Checks and converts the inputs, runs the filter, and waits for it.
Ports execute(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters, const PortNames& wanted,
              const Context& context);

/// The part of the first input that a region of the outputs depends on. The filter must declare a halo.
Region neededRegion(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters, const Region& region);

/// Like execute, for one region of the outputs. The filter must declare a halo.
Ports executeRegion(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                    const PortNames& wanted, const Context& context, const Region& region);

}  // namespace voxloom
