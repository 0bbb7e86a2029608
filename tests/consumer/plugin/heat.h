#pragma once

#include "framework/filter/declare.h"
#include "kernels/core/dispatch.h"

namespace tutorial {

using namespace voxloom;

struct HeatStep {
  const float* before;
  float* after;
  Index width;
  Index channels;

  VOXLOOM_KERNEL void operator()(Index i) const {
    const Index x = i / channels % width;
    const float left = before[x > 0 ? i - channels : i];
    const float right = before[x < width - 1 ? i + channels : i];
    after[i] = (left + right + 2 * before[i]) / 4;
  }
};

struct HeatParams {
  int steps = 3;
};

inline FilterSpec declareHeat() {
  return Filter<HeatParams>("tutorial.heat", "Heat flow")
      .help("Lets the values spread along each row, step by step.")
      .input({.name = "input", .help = "Any image", .pixelType = PixelType::Float32})
      .output({.name = "output", .help = "After the last step"}, like("input", PixelType::Float32))
      .parameter(&HeatParams::steps, "steps", "How many", {.minimum = 1, .maximum = 100000})
      .halo([](const Ports&, const HeatParams& params) { return Vector3<Index>{params.steps, 0, 0}; })
      .run([](Call& call, const HeatParams& params) {
        const ImageInfo& info = call.inputs().info("input");
        Buffer<float> spare = call.executor().allocate<float>(info.values());
        const std::array buffers{call.write<float>("output"), spare.data()};
        const auto* before = call.read<float>("input");
        for (int left = params.steps - 1; left >= 0; --left) {
          forEach(call.executor(), info.values(),
                  HeatStep{before, buffers.at(left % 2), info.size[0], info.components});
          before = buffers.at(left % 2);
          call.progress(1 - static_cast<double>(left) / params.steps);
        }
      });
}

}  // namespace tutorial
