#include "kernels/saliency/overlay.h"

#include "kernels/image/planes.h"
#include "kernels/saliency/colours.h"

namespace voxloom::saliency {
namespace {

template <class Colours>
struct Blend {
  Colours colours;
  PaintOverlay job;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index x) const {
    const auto [frame, y] = image::Run::of(row, job.frames.height, 1);
    const Index pixel = row * job.frames.width + x;
    const std::array<V, 3> rgb = colours.template at<V>(colours.of(frame), y, static_cast<int>(x));
    const V given = job.maps == nullptr ? V(0) : lanes::load<V>(job.maps + pixel);
    const V heat = lanes::select(given > 0.F, given, 0.F);
    const std::array<V, 3> hot{V(1), lanes::fma(heat, 2.F, -0.6F), lanes::fma(heat, 4.F, -3.2F)};
    std::array<std::array<std::int32_t, lanes::width<V>>, 3> levels;
    VOXLOOM_UNROLL_ALL
    for (int channel = 0; channel < 3; ++channel) {
      const V tint = lanes::min(lanes::max(hot[channel], 0.F), 1.F) * 255.F;
      lanes::store<V>(levels[channel].data(),
                      lanes::round(lanes::fma(tint - rgb[channel], lanes::sqrt(heat) * job.opacity, rgb[channel])));
    }
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < 3 * lanes::width<V>; ++i) {
      job.output[3 * pixel + i] = static_cast<std::uint8_t>(levels[i % 3][i / 3]);
    }
  }
};

/// All dots have one colour, so it does not matter which of those that overlap comes last.
struct Stamp {
  PaintOverlay job;
  const PaintOverlay::Dot* dots;

  VOXLOOM_KERNEL void operator()(Index i) const {
    const int side = job.dotSide;
    const PaintOverlay::Dot dot = dots[i / side / side];
    const Index x = dot.x + i % side - side / 2;
    const Index y = dot.y + i / side % side - side / 2;
    if (x >= 0 && x < job.frames.width && y >= 0 && y < job.frames.height) {
      std::uint8_t* pixel = job.output + 3 * ((Index{dot.frame} * job.frames.height + y) * job.frames.width + x);
      pixel[0] = 0;
      pixel[1] = pixel[2] = 255;
    }
  }
};

}  // namespace

void PaintOverlay::operator()(Backend& executor) const {
  withColours(frames, [&]<class Colours>(const Colours& colours) {
    forEachInRows<float>(executor, frames.count * frames.height, frames.width, Blend<Colours>{colours, *this});
  });
  if (!dots->empty()) {
    const Index count = std::ssize(*dots) * dotSide * dotSide;
    forEach(executor, count, Stamp{*this, executor.upload(*dots).data()}, count);
  }
}

}  // namespace voxloom::saliency
