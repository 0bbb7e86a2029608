#pragma once

// What the program asks of the desktop module. It is loaded only for these two commands, so that no other pays for
// starting Qt and VTK, or needs them installed.

#include "framework/cli/options.h"

namespace voxloom::cli {

struct Figure {
  /// Data or a pipeline.
  std::filesystem::path source;
  std::filesystem::path picture;
  std::array<int, 2> size;
  /// In place of the one that a pipeline has saved.
  std::optional<std::string> view;
};

struct Desktop {
  void (*showWindow)(const Registry& registry, const std::vector<std::filesystem::path>& files, const Options& options);
  void (*render)(const Registry& registry, const Figure& figure, const Options& options, RunObserver& observer);
};

}  // namespace voxloom::cli

extern "C" const voxloom::cli::Desktop voxloomDesktop;
