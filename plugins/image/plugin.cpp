#include "framework/data/image_ops.h"
#include "plugins/image/filters.h"

namespace voxloom::image {

std::function<Ports(Executor&)> noiseOf(Index width, Index height, Index depth) {
  return [=](Executor& executor) {
    return Ports{
        {"input", share(noiseImage(executor, {.axes = depth > 1 ? 3 : 2, .size = {width, height, depth, 1}}, 1))}};
  };
}

}  // namespace voxloom::image

VOXLOOM_PLUGIN("image", plugin) {
  voxloom::image::addToolbox(plugin);
  voxloom::image::addVolumeFilters(plugin);
}
