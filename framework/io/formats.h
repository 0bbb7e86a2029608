#pragma once

#include "framework/plugin/registry.h"

namespace voxloom {

/// NIfTI-1. ITK's own reader turns NaN into 0 and a cut-off file into zeros, so the voxels are read here.
std::vector<FileFormat> niftiFormats();

FileFormat npyFormat();

/// The formats that ITK's readers and writers serve.
std::vector<FileFormat> itkFormats();

/// The built-in plugin "io": those formats and CSV, the filters io.read and io.write over all of the registry's, and
/// io.table.
Plugin ioPlugin(const Registry& registry);

}  // namespace voxloom
