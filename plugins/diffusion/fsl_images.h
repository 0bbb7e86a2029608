#pragma once

// How FSL names image files.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace voxloom::diffusion {

/// The ending that FSLOUTPUTTYPE asks for, or ".nii.gz".
std::string outputEnding();

/// The files that FSL would take for the image of that stem, in all its formats.
std::vector<std::filesystem::path> filesOfImage(const std::string& stem);

/// The file of that name, or else the one NIfTI file that it names without its ending, or with another.
std::optional<std::filesystem::path> findImage(const std::filesystem::path& name);

/// The same, and an error if there is none.
std::filesystem::path imageNamed(const std::filesystem::path& name);

}  // namespace voxloom::diffusion
