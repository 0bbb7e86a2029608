// This file is compiled twice, so the one kernel runs on the CPU and on the GPU.

#include "framework/plugin/plugin.h"

#include "kernels/core/dispatch.h"

using namespace voxloom;

struct Scale {
  const float* input;
  float* output;
  float factor;

  VOXLOOM_KERNEL void operator()(Index i) const { output[i] = input[i] * factor; }
};

struct ScaleParams {
  double factor = 2;
};

VOXLOOM_PLUGIN("myplugin", plugin) {
  plugin.add(Filter<ScaleParams>("myplugin.scale", "Scale")
                 .help("Multiplies every value.")
                 .input({.name = "input", .help = "Any image", .pixelType = PixelType::Float32})
                 .output({.name = "output", .help = "The product"}, like("input", PixelType::Float32))
                 .parameter(&ScaleParams::factor, "factor", "What to multiply by")
                 .pointwise()
                 .run([](Call& call, const ScaleParams& params) {
                   forEach(call.executor(), call.inputs().info("input").values(),
                           Scale{.input = call.read<float>("input"),
                                 .output = call.write<float>("output"),
                                 .factor = static_cast<float>(params.factor)});
                 }));
}
