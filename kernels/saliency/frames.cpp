#include "kernels/saliency/frames.h"

#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
namespace {

/// Rounding could leave a value just above 1.
struct UpToOne {
  image::Bilinear enlarged;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return lanes::min(enlarged.at<V>(plane, y, x), 1.F);
  }
};

}  // namespace

void FinishMaps::operator()(Backend& executor) const {
  Workspace space(executor);
  const Planes small{const_cast<float*>(maps), mapWidth, mapHeight, count};
  const Planes unit = space.planes(mapWidth, mapHeight, count);
  forEachCrew<mapThreads>(executor, count, 0, StretchMaps{small, unit, 1, nullptr});
  // Along x first, while the rows are few.
  const Planes wide = space.planes(width, mapHeight, count);
  const Planes large{output, width, height, count};
  fill(space, large, UpToOne{{fill(space, wide, image::Bilinear(unit, wide)), large}});
}

}  // namespace voxloom::saliency
