#pragma once

// How FSL names image files.

#include <filesystem>
#include <optional>
#include <string>

namespace voxloom::diffusion {

/// The ending that FSLOUTPUTTYPE asks for, or ".nii.gz".
std::string outputEnding();

/// The file of that name, or else the one NIfTI file that it names without its ending, or with another.
std::optional<std::filesystem::path> findImage(const std::filesystem::path& name);

/// The same, and an error if there is none.
std::filesystem::path imageNamed(const std::filesystem::path& name);

}  // namespace voxloom::diffusion
