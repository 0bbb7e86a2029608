#include "framework/plugin/plugin.h"

void fromAMissingLibrary(voxloom::Plugin& plugin);

VOXLOOM_PLUGIN("unlinked", plugin) { fromAMissingLibrary(plugin); }
