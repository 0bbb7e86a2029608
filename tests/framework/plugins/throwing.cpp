#include "framework/plugin/plugin.h"

VOXLOOM_PLUGIN("throwing", plugin) {
  plugin.filters.emplace_back();
  throw std::runtime_error("no licence server");
}
