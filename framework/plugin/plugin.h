#pragma once

#include "framework/filter/declare.h"
#include "framework/plugin/manifest.h"
#include "framework/plugin/registry.h"

/// Begins the function that fills in a plugin. Use it once, outside any namespace:
///
///   VOXLOOM_PLUGIN("sar", plugin) { plugin.add(declareLee()); }
// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-anonymous-namespace)
#ifdef __CUDACC__
// In a file that also holds kernels, this pass reads the function only for the kernels that it launches.
#define VOXLOOM_PLUGIN(id, plugin) [[maybe_unused]] static void voxloomLaunches(::voxloom::Plugin& plugin)
#else
#define VOXLOOM_PLUGIN(id, plugin)                                                                      \
  extern "C" [[gnu::used, gnu::visibility("default"),                                                   \
               gnu::section(VOXLOOM_MANIFEST_SECTION)]] constexpr ::voxloom::Manifest voxloomManifest = \
      ::voxloom::manifestOfThisBuild(id);                                                               \
  extern "C" [[gnu::visibility("default")]] void voxloomDescribePlugin(::voxloom::Plugin& plugin)
#endif
// NOLINTEND(bugprone-macro-parentheses, misc-use-anonymous-namespace)
