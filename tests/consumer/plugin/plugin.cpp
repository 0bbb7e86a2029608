#include "framework/plugin/plugin.h"

#include "scale.h"

VOXLOOM_PLUGIN("tutorial", plugin) {
  using namespace voxloom;
  struct Params {
    double factor = 2;
  };
  plugin.add(Filter<Params>("tutorial.scale", "Scale")
                 .help("Multiplies every value.")
                 .input({.name = "input", .help = "Any image", .pixelType = PixelType::Float32})
                 .output({.name = "output", .help = "The product"}, like("input"))
                 .parameter(&Params::factor, "factor", "What to multiply by")
                 .pointwise()
                 .run([](Call& call, const Params& params) {
                   call.executor().run(Scale{.input = call.read<float>("input"),
                                             .output = call.write<float>("output"),
                                             .count = call.inputs().info("input").values(),
                                             .factor = static_cast<float>(params.factor)});
                 }));
}
