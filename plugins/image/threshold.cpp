#include <limits>

#include "kernels/image/masks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {
  std::optional<double> lower;
  std::optional<double> upper;
};

ImageInfo shape(const Ports& inputs, const Params& /*params*/) {
  return inputs.info("input").withType(PixelType::UInt8).shownAs(Display::Mask, {{0, 255}});
}

void run(Call& call, const Params& params) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double lower = params.lower.value_or(-infinity);
  const double upper = params.upper.value_or(infinity);
  requireOrdered(lower, upper);
  call.executor().run(Threshold{.input = call.read("input"),
                                .output = call.write<std::uint8_t>("output"),
                                .count = call.inputs().info("input").values(),
                                .lower = lower,
                                .upper = upper});
}

}  // namespace

FilterSpec declareThreshold() {
  return Filter<Params>("image.threshold", "Threshold")
      .help(
          "Marks the values from lower to upper, both included. A bound that is not set does not limit. NaN is never "
          "marked.")
      .input(anyImage())
      .output({.name = "output", .help = "A mask: 255 where marked, else 0"}, shape)
      .parameter(&Params::lower, "lower", "The smallest value marked", {.valueOf = "input"})
      .parameter(&Params::upper, "upper", "The largest value marked", {.valueOf = "input"})
      .pointwise()
      .example(exampleWith({{"lower", 0.25}, {"upper", 0.75}}))
      .run(run);
}

}  // namespace voxloom::image
