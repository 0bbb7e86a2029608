#pragma once

#include <cstddef>

namespace voxloom {

/// The machine's memory and swap, or less in a container or a Slurm job.
std::size_t hostBytes();

}  // namespace voxloom
