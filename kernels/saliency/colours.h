#pragma once

#include "kernels/core/count.h"
#include "kernels/image/colour.h"
#include "kernels/saliency/frames.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

template <class T, class Count>
struct Colours {
  using Pixels = const T*;

  Frames frames;
  Count components;

  [[nodiscard]] VOXLOOM_KERNEL Pixels of(Index frame) const {
    return static_cast<Pixels>(frames.pixels.data) + frame * frames.height * frames.width * components;
  }

  /// From 0 to 255. What is out of range is clamped, and NaN is black.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> at(Pixels frame, int y, int x) const {
    std::array<V, 3> rgb =
        image::loadRgb<V>(frame + Index{x} * components + Index{y} * (frames.width * components), components);
    for (int channel = 0; channel < 3 && !std::is_integral_v<T>; ++channel) {
      const V scaled = (rgb[channel] - frames.offset) * frames.gain;
      rgb[channel] = lanes::select(scaled > 0.F, lanes::min(scaled, 255.F), 0.F);
    }
    return rgb;
  }
};

/// Calls `use(Colours)`. Bytes of red, green and blue are the usual case, and get code of their own.
template <class Use>
void withColours(const Frames& frames, const Use& use) {
  if (frames.pixels.type != PixelType::UInt8) {
    use(Colours<float, int>{frames, frames.components});
  } else if (frames.components == 3) {
    use(Colours<std::uint8_t, Exactly<3>>{frames, {}});
  } else {
    use(Colours<std::uint8_t, int>{frames, frames.components});
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
