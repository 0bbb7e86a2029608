#pragma once

#include "framework/plugin/registry.h"

namespace voxloom {

/// The built-in file formats and every plugin in the usual folders, loaded on first use.
const Registry& defaultRegistry();

}  // namespace voxloom
