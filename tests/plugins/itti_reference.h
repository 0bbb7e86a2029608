#pragma once

#include <map>

#include "framework/data/image.h"

namespace voxloom::test {

/// The classic model with maxnorm, straight from its formulas and in double: each channel's map for the second of two
/// RGB frames.
std::map<std::string, std::vector<double>> referenceConspicuities(const Image& clip);

}  // namespace voxloom::test
