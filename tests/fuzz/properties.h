#pragma once

// What holds for any bytes given to one of our own parsers. The seeded tests and the fuzzer share it.

#include "framework/plugin/registry.h"

namespace voxloom::test {

/// Each has a folder of valid files under `seeds`.
inline constexpr std::array parserNames{"par", "gradients", "tables", "pipelines"};

/// The bytes are refused with an Error that says something, or else what they give can be saved, and reads back as the
/// same. Otherwise it throws std::logic_error. Returns whether they were accepted.
bool checkParser(std::string_view parser, std::string_view bytes, const std::vector<FileFormat>& formats,
                 const std::filesystem::path& scratch);

}  // namespace voxloom::test
