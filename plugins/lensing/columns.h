#pragma once

#include <string_view>

#include "framework/data/table.h"

namespace voxloom::lensing {

/// A column that is mistyped, in another unit or under another program's name would leave its quantity at the default.
/// `optional` has blanks between the columns, and each is followed by its usual other names, as in "angle/pa/theta".
void refuseLookalikes(const Table& table, std::string_view optional);

}  // namespace voxloom::lensing
