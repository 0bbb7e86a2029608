#pragma once

#include "framework/graph/plan.h"

namespace voxloom::batch {

/// JSON: the version, the seed, and each step that leads to this writer with all its parameters and its device. Names
/// of files and of nodes often name a patient, so it has only the files' endings, and numbers the steps.
std::string provenanceOf(const Registry& registry, const std::vector<Step>& steps, const Step& writer,
                         std::uint64_t seed, const std::map<std::string, std::string>& deviceByNode);

/// Of a gathered table: each one that differs, as a list.
std::string provenanceOfAll(const std::vector<std::string>& parts);

}  // namespace voxloom::batch
