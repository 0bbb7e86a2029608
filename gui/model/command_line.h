#pragma once

#include "framework/graph/engine.h"
#include "gui/model/showing.h"

namespace voxloom::gui {

/// Shell commands, one for each filter, that compute a node's shown outputs from the same files.
std::string commandLineFor(const Registry& registry, const Project& project, const std::string& node,
                           const RunSettings& settings, const ResultOf& resultOf);

/// The command that runs a saved pipeline.
std::string commandLineFor(const std::filesystem::path& pipeline, const RunSettings& settings);

/// A file name for an output, in a format that keeps all of it.
std::string fileNameFor(const Registry& registry, const Address& output, const DataPtr& data);

}  // namespace voxloom::gui
