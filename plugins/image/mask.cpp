#include <cmath>
#include <format>
#include <limits>

#include "kernels/image/masks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  double outside = 0;
};

bool holds(PixelType type, double value) {
  return withPixelType(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      return value == std::round(value) && value >= static_cast<double>(Limits::lowest()) &&
             value < std::ldexp(1.0, Limits::digits);
    } else {
      return std::abs(value) <= Limits::max();
    }
  });
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  if (!holds(info.type, params.outside)) {
    throw UsageError(
        std::format("'outside' is {}, which the input's type, {}, cannot hold", params.outside, nameOf(info.type)));
  }
  call.executor().run(ApplyMask{.input = call.read("input"),
                                .mask = call.read<std::uint8_t>("mask"),
                                .output = call.allocate("output").write(call.executor()),
                                .components = info.components,
                                .voxels = info.voxels(),
                                .volumes = info.volumes(),
                                .outside = params.outside});
}

}  // namespace

FilterSpec declareMask() {
  return Filter<Params>("image.mask", "Apply a mask")
      .help("Keeps every component and volume of the voxels in which the mask is above zero, and replaces the rest.")
      .input({.name = "input", .help = "Any image"})
      .input({.name = "mask", .help = "An image on the same grid", .isMask = true})
      .output({.name = "output", .help = "The masked image, of the input's type"}, like("input"))
      .parameter(&Params::outside, "outside", "The value given to the voxels outside the mask")
      .pointwise()
      .run(run);
}

}  // namespace voxloom::image
