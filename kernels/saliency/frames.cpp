#include "kernels/saliency/frames.h"

#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
namespace {

/// Enlarges along y rows that are already as wide as the output.
struct Stretch {
  image::Bilinear rows;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const float down = image::Bilinear::source(y, rows.stepY);
    const int upper = static_cast<int>(down);
    const V above = lanes::load<V>(rows.input.row(plane, upper) + x);
    const V below = lanes::load<V>(rows.input.row(plane, lanes::min(upper + 1, rows.input.height - 1)) + x);
    return lanes::min(lanes::fma(below - above, V(down - std::floor(down)), above), 1.F);
  }
};

}  // namespace

void FinishMaps::operator()(Backend& executor) const {
  Workspace space(executor);
  const Planes small{const_cast<float*>(maps), mapWidth, mapHeight, count};
  const Planes unit = fill(space, space.planes(mapWidth, mapHeight, count), stretched(space, small, 1));
  const Planes wide = space.planes(width, mapHeight, count);
  const Planes large{output, width, height, count};
  fill(space, large, Stretch{{fill(space, wide, image::Bilinear(unit, wide)), large}});
}

}  // namespace voxloom::saliency
