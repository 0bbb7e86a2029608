#pragma once

#include "framework/data/data.h"

namespace voxloom::fits {

/// Writes a table's points, lines or polygons for ds9: on the sky if it has the columns ra and dec, and else in pixels.
FileFormat regionFormat();

}  // namespace voxloom::fits
