#pragma once

#include "framework/graph/pipeline.h"

namespace voxloom {

inline constexpr int pipelineFormat = 1;

/// Checks the file's structure, but not its filters or parameters: the engine does that.
Pipeline parsePipeline(std::string_view json);
std::string formatPipeline(const Pipeline& pipeline);

/// Paths in the result are relative to the file's folder.
Pipeline loadPipeline(const std::filesystem::path& path);

}  // namespace voxloom
