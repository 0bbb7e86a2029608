#include "framework/plugin/plugin.h"

VOXLOOM_PLUGIN("good", plugin) {
  struct Params {};
  plugin.add(voxloom::Filter<Params>("good.nothing", "Does nothing").run([](voxloom::Call&, const Params&) {}));
}
