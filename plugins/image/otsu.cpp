#include <cmath>
#include <format>
#include <limits>

#include "framework/data/image_ops.h"
#include "kernels/image/histogram.h"
#include "kernels/image/masks.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/operands.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Params {
  int bins = 256;
};

/// The highest value of the input's type that belongs to the lower class.
double findThreshold(Call& call, const Params& params) {
  const Image& input = call.inputs().image("input");
  const PixelType type = input.info().type;
  const auto [lowest, highest] = finiteRange(call.executor(), input);
  if (lowest > highest) {
    throw Error("'input' has no finite value, so it has no threshold");
  }
  if (lowest == highest) {
    call.warn(std::format("every finite value of 'input' is {}, so none lies above the threshold", lowest));
    return lowest;
  }
  // Bins of whole numbers hold equally many, and their edges lie between them.
  const bool whole = type < PixelType::Float32;
  const double width =
      whole ? std::ceil((highest - lowest + 1) / params.bins) : highest / params.bins - lowest / params.bins;
  const int split = bestSplit(call.executor().run(CountInBins{.input = call.read("input"),
                                                              .count = input.info().values(),
                                                              .lowest = whole ? lowest - 0.5 : lowest,
                                                              .binWidth = width,
                                                              .bins = params.bins}));
  const double edge = std::fma(width, split, lowest);
  if (type == PixelType::Float32) {
    return std::min(static_cast<float>(edge), std::nextafter(static_cast<float>(highest), -INFINITY));
  }
  return whole ? edge - 1 : std::min(edge, std::nextafter(highest, -infinity));
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  requireFitsDouble(call.executor(), call.inputs().image("input"), "input");
  const double threshold = findThreshold(call, params);
  call.setOutput("threshold", share(Table({{.name = "threshold", .cells = Table::Numbers{threshold}}})));
  if (call.wants("output")) {
    const double next = info.type == PixelType::Float32 ? std::nextafter(static_cast<float>(threshold), INFINITY)
                                                        : std::nextafter(threshold, infinity);
    call.executor().run(Threshold{.input = call.read("input"),
                                  .output = call.write<std::uint8_t>("output"),
                                  .count = info.values(),
                                  .lower = next,
                                  .upper = infinity});
  }
}

}  // namespace

FilterSpec declareOtsu() {
  return Filter<Params>("image.otsu", "Otsu's threshold")
      .help(
          "Finds the threshold that best splits the histogram into two classes, and marks what lies above it. One "
          "threshold serves all components and volumes. NaN and infinities are left out of the histogram, and NaN is "
          "never marked.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "A mask: 255 above the threshold, else 0"},
              [](const Ports& inputs, const Params&) {
                return inputs.info("input").withType(PixelType::UInt8).shownAs(Display::Mask, {{0, 255}});
              })
      .output({.name = "threshold", .help = "One row, with the threshold", .type = std::string(Table::typeName)})
      .parameter(&Params::bins, "bins", "Of the histogram, which spans the finite values",
                 {.minimum = 2, .maximum = CountInBins::mostBins})
      .cost([](const Ports& inputs, const Params&) {
        return 1.5e-9 * static_cast<double>(inputs.info("input").values());
      })
      .run(run);
}

}  // namespace voxloom::image
