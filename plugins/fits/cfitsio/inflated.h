#pragma once

#include <filesystem>
#include <string>

namespace voxloom::fits {

/// As much of a gzip file as its headers account for. CFITSIO would inflate all of it, whatever it holds.
std::string inflated(const std::filesystem::path& path);

}  // namespace voxloom::fits
