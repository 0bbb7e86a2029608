#pragma once

#include "framework/graph/engine.h"

namespace voxloom::cli {

/// What every command takes.
struct Options {
  RunSettings settings{.memoise = false};
  /// The options of io.read that were given.
  Parameters reading;
  bool quiet = false;
  bool force = false;
};

}  // namespace voxloom::cli
