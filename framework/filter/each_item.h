#pragma once

// A filter that is given a sequence where it takes one item runs on each item in turn.

#include "framework/filter/call.h"

namespace voxloom {

/// That of the first such sequence; null if there is none.
const Sequence::Layout* layoutOfItems(const FilterSpec& filter, const Ports& inputs);

/// The inputs for one item. Folders are matched by name, other sequences by number, and tables cut to their rows.
Ports inputsOfItem(const FilterSpec& filter, const Ports& inputs, Index index, Observer& observer);

/// Returns sequences, whose items are computed when they are asked for. `threads` is 0 for all.
Ports executeOnEachItem(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                        const PortNames& wanted, Device device, int threads, std::uint64_t seed,
                        const Resources& resources = {});

}  // namespace voxloom
