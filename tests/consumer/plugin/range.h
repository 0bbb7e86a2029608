#pragma once

#include "framework/filter/declare.h"
#include "kernels/core/dispatch.h"

namespace tutorial {

using namespace voxloom;

struct LocalRange {
  const float* input;
  float* output;
  Index width;
  Index height;
  Index channels;
  Index radius;

  VOXLOOM_KERNEL void operator()(Index i) const {
    const Index x = i / channels % width;
    const Index y = i / channels / width % height;
    float lowest = input[i];
    float highest = input[i];
    for (Index down = std::max(-radius, -y); down <= std::min(radius, height - 1 - y); ++down) {
      for (Index across = std::max(-radius, -x); across <= std::min(radius, width - 1 - x); ++across) {
        const float value = input[i + (down * width + across) * channels];
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
      }
    }
    output[i] = highest - lowest;
  }
};

struct RangeParams {
  int radius = 1;
};

inline FilterSpec declareRange() {
  return Filter<RangeParams>("tutorial.range", "Local range")
      .help("The highest value less the lowest, in a square around each pixel.")
      .input({.name = "input", .help = "Any image", .pixelType = PixelType::Float32})
      .output({.name = "output", .help = "The range"}, like("input", PixelType::Float32))
      .parameter(&RangeParams::radius, "radius", "Half the square's side", {.minimum = 1, .maximum = 50})
      .halo([](const Ports&, const RangeParams& params) { return Vector3<Index>{params.radius, params.radius, 0}; })
      .run([](Call& call, const RangeParams& params) {
        const ImageInfo& info = call.inputs().info("input");
        forEach(call.executor(), info.values(),
                LocalRange{call.read<float>("input"), call.write<float>("output"), info.size[0], info.size[1],
                           info.components, params.radius});
      });
}

}  // namespace tutorial
