#pragma once

// The active grid (Galland, Bertaux and Réfrégier 2003): a planar graph whose regions merge, and whose nodes move and
// go, for as long as that shortens the description of the picture. The device sums along the trial edges.

#include "plugins/contours/outlines.h"
#include "plugins/contours/window.h"

namespace voxloom::contours {

/// `inner` lies on the side that a clockwise ring encloses. Region 0 is what lies around the picture.
struct Border {
  Edge edge;
  std::uint32_t inner;
  std::uint32_t outer;
};

/// Regions count from 1, in the order of their first cells. `progress` gets a fraction, and may throw.
std::vector<Border> partition(const Window& window, double smoothness, const std::function<void(double)>& progress);

}  // namespace voxloom::contours
