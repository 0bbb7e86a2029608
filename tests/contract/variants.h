#pragma once

// A filter has a kernel of its own for many a pixel type, shape and choice, which its example alone would not reach.

#include "tests/contract/routes.h"

namespace voxloom::test {

/// Its words, or for a flag the opposite of its default.
std::vector<Value> choicesOf(const ParameterSpec& parameter);

/// The example as a plane and as a volume, in each pixel type: with several components, and with each choice and flag.
/// A filter may refuse any of them.
void forEachVariant(const FilterSpec& filter, const std::function<void(const Case&)>& check);

}  // namespace voxloom::test
