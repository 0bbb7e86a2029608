#include "kernels/image/regrid.h"

#include <cmath>
#include <format>
#include <limits>

#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

enum class Remainder : std::uint8_t { Share, Drop };

struct Params {
  std::vector<double> factor{2};
  Pooling pooling = Pooling::Mean;
  Remainder remainder = Remainder::Share;
  std::vector<double> window{2};
  std::optional<std::vector<double>> size;
  std::vector<double> by{0, 0};
};

constexpr double longestSide = 1 << 24;
Limits pixelsOnEachAxis() {
  return {.minimum = 1, .maximum = longestSide, .unit = "pixels", .most = 3, .wholeNumbers = true};
}
constexpr const char* onEachAxis = ": one for all axes, or one for each of x, y and z";

Vector3<Index> wholeNumbers(const Vector3<double>& numbers) {
  return {static_cast<Index>(numbers[0]), static_cast<Index>(numbers[1]), static_cast<Index>(numbers[2])};
}

/// An axis that is not given has 1.
Vector3<Index> lengthsOf(const ImageInfo& info, const std::vector<double>& given) {
  const auto [x, y, z] = radiusOf(info, given);
  return {x, y, std::max(z, 1)};
}

/// Windows of the input, and the grid of their centres.
struct Tiling {
  Vector3<Windows> windows{};
  Vector3<Index> size{};

  [[nodiscard]] ImageInfo gridOn(const ImageInfo& input) const {
    Vector3<double> first{};
    Vector3<double> step{};
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = static_cast<double>(std::min(windows[axis].length, input.size[axis]) - 1) / 2;
      step[axis] = static_cast<double>(windows[axis].step);
    }
    return regridded(input, size, first, step);
  }
};

Tiling blocksOf(const ImageInfo& input, const Params& params) {
  const Vector3<Index> factor = lengthsOf(input, params.factor);
  Tiling tiling;
  for (int axis = 0; axis < 3; ++axis) {
    const bool shares = params.remainder == Remainder::Share;
    tiling.size[axis] = std::max<Index>(input.size[axis] / factor[axis], 1);
    const Index block = shares ? input.size[axis] / tiling.size[axis] : std::min(factor[axis], input.size[axis]);
    tiling.windows[axis] = {.step = block, .length = block, .lengthOfLast = shares ? input.size[axis] : block};
  }
  return tiling;
}

Tiling windowsOf(const ImageInfo& input, const Params& params) {
  const Vector3<Index> step = lengthsOf(input, params.factor);
  const Vector3<Index> window = lengthsOf(input, params.window);
  Tiling tiling;
  for (int axis = 0; axis < 3; ++axis) {
    tiling.size[axis] = divideUp(input.size[axis], step[axis]);
    tiling.windows[axis] = {.step = step[axis], .length = window[axis], .lengthOfLast = window[axis]};
  }
  return tiling;
}

/// Runs the kernel that `make(regridding)` gives, and stores the result as the output's shape says.
template <class Make>
void regrid(Call& call, const ImageInfo& shape, const Make& make) {
  Executor& executor = call.executor();
  if (const ImageInfo& info = call.inputs().info("input");
      std::ranges::max(info.size) > std::numeric_limits<int>::max()) {
    throw Error(std::format("'input' is {}, but a side must be below 2^31", info.sizeText()));
  }
  const Image input = inCommonType(call, "input");
  Image result(shape.withType(exactRealOf(shape.type)));
  executor.run(make(Regridding{input.read(executor), layoutOf(input.info()), result.write(executor), layoutOf(shape)}));
  call.setOutput("output", share(converted(executor, result, shape.type)));
}

ImageInfo decimated(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  return decimatedBy(input, lengthsOf(input, params.factor));
}

FilterSpec declareDecimate() {
  return Filter<Params>("image.decimate", "Decimate")
      .help(
          "Keeps every nth pixel from the first on, without smoothing. A side is divided by the factor and rounded "
          "down, to at least 1.")
      .input(anyImage())
      .output({.name = "output", .help = "A smaller image of the same type"}, decimated)
      .parameter(&Params::factor, "factor", std::string("The step") + onEachAxis, pixelsOnEachAxis())
      .run([](Call& call, const Params& params) {
        const Image& input = call.inputs().image("input");
        Image output = call.allocate("output");
        sample(call.executor(), input, lengthsOf(input.info(), params.factor), output);
      });
}

ImageInfo shrunk(const Ports& inputs, const Params& params) {
  const ImageInfo grid = blocksOf(inputs.info("input"), params).gridOn(inputs.info("input"));
  return params.pooling == Pooling::Maximum ? grid : blendedFrom(grid);
}

FilterSpec declareShrink() {
  return Filter<Params>("image.shrink", "Shrink by blocks")
      .help(
          "Takes one value from each block of pixels. A side is divided by the factor and rounded down, to at least 1.")
      .input(anyImage())
      .output({.name = "output", .help = "A smaller image: floats, or the input's type for the maximum"}, shrunk)
      .parameter(&Params::factor, "factor", std::string("A block's side") + onEachAxis, pixelsOnEachAxis())
      .choice(&Params::pooling, "operation",
              "The scaled sum divides by the product of the factors, whatever the block's size; the maximum passes "
              "over NaN",
              {"mean", "maximum", "scaled-sum"})
      .choice(&Params::remainder, "remainder",
              "Pixels left over are shared evenly among the blocks, the last taking the rest, or are dropped",
              {"share", "drop"})
      .run([](Call& call, const Params& params) {
        const ImageInfo& input = call.inputs().info("input");
        const Vector3<Index> factor = lengthsOf(input, params.factor);
        const double divisor = static_cast<double>(factor[0] * factor[1]) * static_cast<double>(factor[2]);
        regrid(call, shrunk(call.inputs(), params), [&](const Regridding& job) {
          return Pool{job, blocksOf(input, params).windows, params.pooling, divisor};
        });
      });
}

ImageInfo pooled(const Ports& inputs, const Params& params) {
  return windowsOf(inputs.info("input"), params).gridOn(inputs.info("input"));
}

FilterSpec declareMaxPool() {
  return Filter<Params>("image.max-pool", "Max pooling")
      .help(
          "Takes the maximum of a window that starts at every nth pixel, and is cut off at the edge. NaN is passed "
          "over. A side is divided by the step and rounded up.")
      .input(anyImage())
      .output({.name = "output", .help = "A smaller image of the same type"}, pooled)
      .parameter(&Params::factor, "step", std::string("Between windows") + onEachAxis, pixelsOnEachAxis())
      .parameter(&Params::window, "window", std::string("A window's side") + onEachAxis, pixelsOnEachAxis())
      .example(exampleWith({{"window", 3}}))
      .run([](Call& call, const Params& params) {
        regrid(call, pooled(call.inputs(), params), [&](const Regridding& job) {
          return Pool{job, windowsOf(call.inputs().info("input"), params).windows, Pooling::Maximum, 1};
        });
      });
}

ImageInfo rescaled(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  Vector3<Index> size = input.region().size;
  std::ranges::copy(params.size.value_or(std::vector<double>()), size.begin());
  Vector3<double> first{};
  Vector3<double> step{};
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = static_cast<double>(input.size[axis]) / static_cast<double>(size[axis]);
    first[axis] = (step[axis] - 1) / 2;
  }
  return blendedFrom(regridded(input, size, first, step));
}

FilterSpec declareRescale() {
  Limits sides = pixelsOnEachAxis();
  sides.fewest = 2;
  return Filter<Params>("image.rescale", "Rescale")
      .help(
          "Interpolates linearly to a new size over the same field of view. It does not smooth, so use image.shrink "
          "for less than half the size.")
      .input(anyImage())
      .output({.name = "output", .help = "The resized image, in floats"}, rescaled)
      .parameter(&Params::size, "size", "The width, the height and perhaps the slices; if not set, the input's", sides)
      .example([](const Vector3<Index>& size) {
        return Example{
            .parameters = {{"size", std::format("{},{},{}", size[0] * 3 / 2, size[1] / 2 + 1, size[2] * 8 / 5)}}};
      })
      .run([](Call& call, const Params& params) {
        regrid(call, rescaled(call.inputs(), params), [](const Regridding& job) { return Interpolate{job}; });
      });
}

/// A shift from a sine or a cosine may miss a whole number by its rounding, and would then blank one more line.
Vector3<double> shiftOf(const Params& params) {
  Vector3<double> by{};
  std::ranges::transform(params.by, by.begin(), [](double pixels) {
    return std::abs(pixels - std::round(pixels)) < 1e-12 ? std::round(pixels) : pixels;
  });
  return by;
}

bool isWhole(const Params& params) {
  return std::ranges::all_of(shiftOf(params), [](double pixels) { return pixels == std::round(pixels); });
}

ImageInfo shifted(const Ports& inputs, const Params& params) {
  return isWhole(params) ? inputs.info("input") : blendedFrom(inputs.info("input"));
}

void markWhatCameFromOutside(Call& call, const Vector3<double>& by) {
  const Image output = call.results().image("output");
  Region filled = output.info().region();
  for (int axis = 0; axis < 3; ++axis) {
    filled.start[axis] += static_cast<Index>(std::ceil(std::max(by[axis], 0.0)));
    filled.size[axis] -= static_cast<Index>(std::ceil(std::abs(by[axis])));
  }
  const Image kept = padded(call.executor(), output, filled.within(output.info().region()));
  call.setOutput("output", share(padded(call.executor(), kept, output.info().region())));
}

void shift(Call& call, const Params& params) {
  const Image& input = call.inputs().image("input");
  const Vector3<double> by = shiftOf(params);
  if (isWhole(params)) {
    const Region source = input.info().region().moved({.start = wholeNumbers(by)}, {});
    call.setOutput("output", share(padded(call.executor(), input, source).describedAs(input.info())));
  } else {
    regrid(call, shifted(call.inputs(), params), [&](const Regridding& job) { return Interpolate{job, by}; });
    if (input.info().noData) {
      markWhatCameFromOutside(call, by);
    }
  }
}

FilterSpec declareShift() {
  return Filter<Params>("image.shift", "Shift")
      .help(
          "Moves the content on its grid, interpolating linearly. What comes from beyond the outer pixels is 0, or no "
          "data if the image has a value for that.")
      .input(anyImage())
      .output({.name = "output", .help = "Of the same type for whole shifts, else floats"}, shifted)
      .parameter(&Params::by, "by", "Along x, y and perhaps z",
                 {.minimum = -longestSide, .maximum = longestSide, .unit = "pixels", .fewest = 2, .most = 3})
      .halo([](const Ports& /*inputs*/, const Params& params) {
        Vector3<double> reach = shiftOf(params);
        std::ranges::for_each(reach, [](double& pixels) { pixels = std::ceil(std::abs(pixels)); });
        return wholeNumbers(reach);
      })
      .example(exampleWith({{"by", "2.3,-1.7,0.5"}}))
      .run(shift);
}

}  // namespace

void addRegridding(Plugin& plugin) {
  for (const auto declare : {declareDecimate, declareShrink, declareMaxPool, declareRescale, declareShift}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
