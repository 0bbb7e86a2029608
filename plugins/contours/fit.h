#pragma once

// One snake, from its start to its end.

#include <functional>

#include "kernels/contours/snake.h"
#include "plugins/contours/outlines.h"
#include "plugins/contours/regions.h"
#include "plugins/contours/window.h"

namespace voxloom::contours {

struct Fit {
  /// In the picture, not the window.
  Rings rings;
  TwoRegions regions;
  Stage stage;
  int rounds;
  /// In nats, over describing the window as one region.
  double gain;

  [[nodiscard]] Region bounds() const { return boundsOf(rings); }
};

/// Hears of the outline after each round, and may throw.
using Watcher = std::function<void(const Rings&)>;

/// Moves the rings, by at first that many pixels, and looks for holes. Gives nothing if one region describes the window
/// as well.
std::optional<Fit> fitSnake(const Window& window, const Rings& start, int step, const Watcher& watch);

}  // namespace voxloom::contours
