#include <format>
#include <numeric>

#include "kernels/image/projection.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/components.h"
#include "plugins/image/operands.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

enum class Axis : std::uint8_t { X, Y, Z, Volumes };

struct Params {
  Axis axis = Axis::Z;
  Projected statistic = Projected::Maximum;
};

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  const auto axis = static_cast<int>(params.axis);
  ImageInfo output = params.axis == Axis::Volumes
                         ? oneVolumeOf(input)
                         : planeOf(input, axis, 0.5 * static_cast<double>(input.size.at(axis) - 1));
  if (params.statistic <= Projected::Minimum) {
    return output;
  }
  const ImageInfo blend = blendOf(output, Project::outputType(input.type, params.statistic));
  return params.statistic == Projected::Mean ? blend : blend.shownAs(blend.display);
}

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  const auto axis = static_cast<int>(params.axis);
  const Index length = info.size.at(axis);
  if (length == 1) {
    call.warn(std::format("'input' is {}, so it has only one value along that 'axis'", info.sizeText()));
  }
  if (params.statistic <= Projected::Minimum) {
    requireFitsDouble(executor, call.inputs().image("input"), "input");
  }
  // Along x, interleaved components would leave most lanes idle.
  const bool apart = params.axis == Axis::X;
  const Image input =
      apart ? componentsAsVolumes(executor, call.inputs().image("input")) : call.inputs().image("input");
  const Index stride =
      std::accumulate(info.size.begin(), info.size.begin() + axis, Index{input.info().components}, std::multiplies());
  Image output(shape(call.inputs(), params));
  executor.run(Project{.input = input.read(executor),
                       .output = output.write(executor),
                       .sheets = info.values() / length / stride,
                       .length = length,
                       .stride = stride,
                       .statistic = params.statistic});
  call.setOutput("output", share(apart ? asComponentsOf(executor, output, output.info()) : output));
}

}  // namespace

FilterSpec declareProject() {
  return Filter<Params>("image.project", "Projection")
      .help(
          "Folds each line along an axis into one value. The other axes keep their order, and the result lies in the "
          "middle of the volume. Components stay apart. NaN is left out; a line of nothing else gives NaN, or a sum of "
          "0.")
      .input({.name = "input", .help = "Any image"})
      .output({.name = "output",
               .help = "Extremes keep the input's type. The rest are float32, or float64 if that cannot hold the input",
               .agreement = Agreement::within(1e-6)},
              shape)
      .choice(&Params::axis, "axis", "To fold; the volumes are the fourth", {"x", "y", "z", "volumes"})
      .choice(&Params::statistic, "statistic", "What to keep of each line",
              {"maximum", "minimum", "mean", "sum", "deviation"})
      .cost(
          [](const Ports& inputs, const Params&) { return 4e-10 * static_cast<double>(inputs.info("input").values()); })
      .run(run);
}

}  // namespace voxloom::image
