#pragma once

#include <filesystem>

#include "framework/filter/call.h"

namespace voxloom {

/// Where finished batches are kept.
struct Checkpoints {
  std::filesystem::path folder;
  /// Text that changes with whatever else decides the result: the inputs that are not images, and the filter's code.
  std::string identity;
  /// Hears how many voxels an earlier run had finished, or 0 if what it left does not match this run.
  std::function<void(Index voxels)> onEarlierRun;
};

/// Like execute, for a voxelwise filter on packed images, with the results on the host. It works in batches, and saves
/// each while the next is computed. It goes on from those that it finds if inputs, parameters, seed, kind of device
/// and version all match, and gives the same bytes. The filter's warnings would come with every batch, and are dropped.
Ports executeResumably(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                       const PortNames& wanted, const Context& context, const Checkpoints& checkpoints);

}  // namespace voxloom
