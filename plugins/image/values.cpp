// Filters that change each value of one image.

#include <cmath>
#include <format>
#include <limits>

#include "kernels/core/statistics.h"
#include "kernels/image/arithmetic.h"
#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Params {
  Function function = Function::Abs;
  std::optional<double> floor;
  std::optional<double> ceiling;
  double lower = 0;
  double upper = 1;
  PixelType type = PixelType::Float32;
  bool warn = true;
  double amplitude = 1;
  bool spareFrame = false;
  int stream = 0;
};

Values valuesOf(Call& call, const Image& input) {
  return {input.read(call.executor()), call.allocate("output").write(call.executor()), input.info().values()};
}

FilterSpec declareFunction() {
  return Filter<Params>("image.function", "Function")
      .help("Applies a function to each value. The root or logarithm of a negative value is NaN.")
      .input(anyImage())
      .output({.name = "output", .help = "The result, in floats"}, computed)
      .choice(&Params::function, "function",
              "Rectifying turns negative values to 0; the logarithm is the natural one; decibels are those of a power "
              "or intensity",
              {"abs", "square", "sqrt", "rectify", "log", "decibels"})
      .pointwise()
      .run([](Call& call, const Params& params) {
        const Image input = inCommonType(call, "input");
        call.executor().run(ApplyFunction{valuesOf(call, input), params.function});
      });
}

FilterSpec declareClamp() {
  return Filter<Params>("image.clamp", "Clamp")
      .help("Moves the values beyond a bound to that bound. A bound that is not set does not limit. NaN stays.")
      .input(anyImage())
      .output({.name = "output", .help = "An image of the same type"}, like("input"))
      .parameter(&Params::floor, "lower", "The smallest value kept", {.valueOf = "input"})
      .parameter(&Params::ceiling, "upper", "The largest value kept", {.valueOf = "input"})
      .pointwise()
      .example(exampleWith({{"lower", 0.25}, {"upper", 0.75}}))
      .run([](Call& call, const Params& params) {
        const Image& input = call.inputs().image("input");
        requireOrdered(params.floor.value_or(-infinity), params.ceiling.value_or(infinity));
        // A bound beyond all that the type holds limits nothing.
        const auto [least, most] = limitsOf(input.info().type);
        const double lower = params.floor >= least ? *params.floor : -infinity;
        const double upper = params.ceiling && *params.ceiling <= most ? *params.ceiling : infinity;
        requireHolds(input.info().type, "lower", std::isinf(lower) ? 0 : lower);
        requireHolds(input.info().type, "upper", std::isinf(upper) ? 0 : upper);
        call.executor().run(Clamp{valuesOf(call, input), lower, upper});
      });
}

void normalise(Call& call, const Params& params) {
  requireOrdered(params.lower, params.upper);
  const Image input = inCommonType(call, "input");
  requireHolds(exactRealOf(input.info().type), "lower", params.lower);
  requireHolds(exactRealOf(input.info().type), "upper", params.upper);
  const Values values = valuesOf(call, input);
  const double* minimum = readScalar(call, "minimum");
  const double* maximum = readScalar(call, "maximum");
  Buffer<Statistics> own;
  if (minimum == nullptr || maximum == nullptr) {
    own = call.executor().run(FindStatistics{values.input, values.count});
    minimum = minimum == nullptr ? &own.data()->minimum : minimum;
    maximum = maximum == nullptr ? &own.data()->maximum : maximum;
  }
  call.executor().run(Stretch{values, {.onDevice = minimum}, {.onDevice = maximum}, params.lower, params.upper});
}

FilterSpec declareNormalise() {
  const auto end = [](const std::string& name, const std::string& bound) {
    return InputPort{
        .name = name,
        .help = std::format("An image of the one value that goes to '{}'; if not given, the input's {}", bound, name),
        .optional = true,
        .pixelType = PixelType::Float64};
  };
  return Filter<Params>("image.normalise", "Normalise")
      .help(
          "Stretches the finite values, of all components and volumes together, to span lower to upper. A flat image "
          "becomes lower.")
      .input(anyImage())
      .input(end("minimum", "lower"))
      .input(end("maximum", "upper"))
      .output({.name = "output", .help = "The result, in floats"},
              [](const Ports& inputs, const Params& params) {
                ImageInfo output = computedFrom(inputs.info("input"));
                if (params.lower < params.upper) {
                  output.range = {params.lower, params.upper};
                }
                return output;
              })
      .parameter(&Params::lower, "lower", "Where the minimum goes")
      .parameter(&Params::upper, "upper", "Where the maximum goes")
      .example([](const Vector3<Index>& /*size*/) {
        return Example{.inputs = {{"minimum", exampleNoise({1, 1, 1})}, {"maximum", exampleNoise({1, 1, 1}, 1, 2)}}};
      })
      .run(normalise);
}

void cast(Call& call, const Params& params) {
  const Image& input = call.inputs().image("input");
  const ValueRange limits = limitsOf(params.type);
  const auto exceeds = [&](ValueRange range) {
    return std::nearbyint(range.lowest) < limits.lowest || std::nearbyint(range.highest) > limits.highest;
  };
  if (params.warn && exceeds(limitsOf(input.info().type))) {
    if (const ValueRange range = finiteRange(call.executor(), input); exceeds(range)) {
      call.warn(
          std::format("the values span {:g} to {:g}, but {} holds only {:g} to {:g}. To fit them, use "
                      "image.normalise first",
                      range.lowest, range.highest, nameOf(params.type), limits.lowest, limits.highest));
    }
  }
  call.setOutput("output",
                 share(converted(call.executor(), input, params.type).describedAs(input.info().withType(params.type))));
}

FilterSpec declareCast() {
  return Filter<Params>("image.cast", "Change the type")
      .help(
          "Stores the values in another type, without scaling them. For a whole type they are rounded, halves to "
          "even, and stop at its limits; NaN becomes 0.")
      .input(anyImage())
      .output({.name = "output", .help = "An image of that type"},
              [](const Ports& inputs, const Params& params) { return inputs.info("input").withType(params.type); })
      .choice(&Params::type, "type", "Of the output", {pixelTypeNames.begin(), pixelTypeNames.end()})
      .parameter(&Params::warn, "warn", "Say if values exceed the type's limits, which takes one more pass")
      .pointwise()
      .example(exampleWith({{"type", "uint8"}}))
      .run(cast);
}

void addNoise(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Image input = inCommonType(call, "input");
  const ImageInfo info = blendedFrom(call.inputs().info("input"));
  requireHolds(info.type, "amplitude", params.amplitude);
  const Index frame = params.spareFrame ? std::min(info.size[0], info.size[1]) / 10 : 0;
  const Region inner = info.region().grownBy({-frame, -frame, 0});
  const Image clean = cropped(executor, input, inner);
  Image noisy(info.withRegion(inner));
  executor.run(AddNoise{{clean.read(executor), noisy.write(executor), noisy.info().values()},
                        params.amplitude,
                        call.context().seed,
                        static_cast<std::uint32_t>(params.stream)});
  if (frame > 0) {
    Image whole = copied(executor, converted(executor, input, info.type)).describedAs(info);
    paste(executor, noisy, inner.start, whole);
    noisy = whole;
  }
  call.setOutput("output", share(noisy));
}

FilterSpec declareNoise() {
  return Filter<Params>("image.noise", "Add noise")
      .help(
          "Adds to each value a random one, uniform between 0 and the amplitude. The seed decides them, and they are "
          "the same on every device. For noise alone, clear the image with image.fill first.")
      .input(anyImage())
      .output({.name = "output", .help = "The noisy image, in floats"}, blended)
      .parameter(&Params::amplitude, "amplitude", "The most that is added", {.usual = {{0, 255}}})
      .parameter(&Params::spareFrame, "spare-frame", "Leave a frame untouched, a tenth of the shorter side wide")
      .parameter(&Params::stream, "stream", "Nodes with different streams get independent noise", {.minimum = 0})
      .example(exampleWith({{"spare-frame", true}}))
      .run(addNoise);
}

}  // namespace

void addValueChanges(Plugin& plugin) {
  for (const auto declare : {declareFunction, declareClamp, declareNormalise, declareCast, declareNoise}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
