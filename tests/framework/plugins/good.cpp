#include "framework/plugin/plugin.h"

struct Params {};

VOXLOOM_PLUGIN("good", plugin) {
  plugin.add(voxloom::Filter<Params>("good.nothing", "Does nothing").run([](voxloom::Call&, const Params&) {}));
}
