#pragma once

#include "plugins/image/filters.h"

namespace voxloom::image {

FilterSpec declareCrop();
FilterSpec declareMask();
FilterSpec declareThreshold();

}  // namespace voxloom::image
