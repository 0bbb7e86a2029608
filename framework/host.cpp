#include "framework/host.h"

#include "framework/io/formats.h"
#include "framework/plugin/loader.h"

namespace voxloom {

const Registry& defaultRegistry() {
  // Never destroyed: it holds plugins' code, whose statics may go first when the process ends.
  static const Registry* const registry = [] {
    auto* filled = new Registry;
    filled->add("io", ioPlugin(*filled));
    loadPlugins(*filled, pluginFolders());
    return filled;
  }();
  return *registry;
}

}  // namespace voxloom
