#include "kernels/image/channels.h"

#include <format>
#include <limits>

#include "kernels/image/features.h"
#include "plugins/common/blocks.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

/// In this order, the bits of the number are the red pixel's column and row.
enum class Mosaic : std::uint8_t { Rggb, Grbg, Gbrg, Bggr };

struct Params {
  Weighting weights = Weighting::Mean;
  bool squared = false;
  Mosaic mosaic = Mosaic::Gbrg;
  std::optional<double> white;
  double threshold = 25.5;
  double lower = 0;
  double upper = 255;
};

constexpr std::array colours{"red", "green", "blue"};
InputPort colourImage() {
  return {.name = "input", .help = "Red, green and blue, in components or three volumes; alpha is dropped"};
}

/// Some formats keep a voxel's colours or vector along the fourth axis.
bool hasComponentsAsVolumes(const ImageInfo& info) { return info.components == 1 && info.volumes() > 1; }

/// One value for each pixel's components.
ImageInfo planeOf(const ImageInfo& input) {
  return input.map(input.type, hasComponentsAsVolumes(input) ? 1 : input.volumes())
      .shownAs(Display::Intensity, input.range);
}

Image interleaved(Executor& executor, const Image& image) {
  return hasComponentsAsVolumes(image.info()) ? volumesAsComponents(executor, image) : image;
}

ImageInfo planeOfRgb(const Ports& inputs, const Params& /*params*/) {
  const ImageInfo& input = inputs.info("input");
  if (input.components != 3 && input.components != 4 && (input.components != 1 || input.volumes() != 3)) {
    throw Error(std::format("'input' has {} components, but must have 3 or 4. For a grey image, use image.to-rgb first",
                            input.components));
  }
  return planeOf(input);
}

Image withThreeComponents(Executor& executor, const Image& image) {
  if (image.info().components != 4) {
    return interleaved(executor, image);
  }
  ImageInfo info = image.info();
  info.components = 3;
  Image rgb(info);
  sample(executor, image, {1, 1, 1}, rgb);
  return rgb;
}

ImageInfo rgbOf(const Ports& inputs, const std::string& port) {
  ImageInfo output = inputs.info(port);
  if (output.components != 1) {
    throw Error(std::format("'{}' has {} components, but must have one. Use image.luminance or image.split first", port,
                            output.components));
  }
  output.components = 3;
  output.display = Display::Colour;
  return output;
}

Pixels pixelsOf(Call& call, const Image& input) {
  Image output = call.allocate("output");
  return {input.read(call.executor()), output.write(call.executor()), output.info().values()};
}

FilterSpec declareLuminance() {
  return Filter<Params>("image.luminance", "Luminance")
      .help("Turns colour into grey.")
      .input(colourImage())
      .output({.name = "output", .help = "The grey image, in floats"},
              [](const Ports& inputs, const Params& params) { return blendedFrom(planeOfRgb(inputs, params)); })
      .choice(&Params::weights, "weights",
              "Equal, or 0.298936, 0.587043 and 0.114021; the last choice rounds that sum, halves away from zero",
              {"mean", "ntsc", "ntsc-rounded"})
      .pointwise()
      .example([](const Vector3<Index>& size) { return Example{.inputs = {{"input", exampleNoise(size, 3)}}}; })
      .run([](Call& call, const Params& params) {
        const Image input = withThreeComponents(call.executor(), inCommonType(call, "input"));
        call.executor().run(Luminance{pixelsOf(call, input), params.weights});
      });
}

FilterSpec declareOpponents() {
  const auto shape = [](const Ports& inputs, const Params& params) {
    return computedFrom(planeOfRgb(inputs, params)).shownAs(Display::Diverging);
  };
  const Limits bounds{.minimum = -1e12, .maximum = 1e12, .usual = {{0, 255}}};
  return Filter<Params>("image.opponents", "Colour opponents")
      .help(
          "Scales each pixel to the same brightness, and compares its red with its green, and its blue with its "
          "yellow.")
      .input(colourImage())
      .output({.name = "red-green", .help = "Positive for red, in floats"}, shape)
      .output({.name = "blue-yellow", .help = "Positive for blue, in floats"}, shape)
      .parameter(&Params::threshold, "threshold", "Pixels whose mean is below this have no hue, and give 'lower'",
                 {.minimum = 1e-12, .maximum = 1e12, .valueOf = "input"})
      .parameter(&Params::lower, "lower", "The least of each of the four hues", bounds)
      .parameter(&Params::upper, "upper", "The most of each; a pixel's colours are scaled to sum to upper - lower",
                 bounds)
      .pointwise()
      .example([](const Vector3<Index>& size) {
        return Example{.inputs = {{"input", exampleNoise(size, 3)}}, .parameters = {{"threshold", 0.3}}};
      })
      .run([](Call& call, const Params& params) {
        requireOrdered(params.lower, params.upper);
        Executor& executor = call.executor();
        const Image input = withThreeComponents(executor, inCommonType(call, "input"));
        executor.run(Opponents{.input = input.read(executor),
                               .redGreen = call.allocate("red-green").write(executor),
                               .blueYellow = call.allocate("blue-yellow").write(executor),
                               .count = input.info().values() / 3,
                               .leastBrightness = static_cast<float>(params.threshold),
                               .lower = static_cast<float>(params.lower),
                               .upper = static_cast<float>(params.upper)});
      });
}

FilterSpec declareVectorLength() {
  return Filter<Params>("image.vector-length", "Vector length")
      .help("Takes the length of each pixel's vector: its components or, if it has only one, its volumes.")
      .input({.name = "input", .help = "An image of vectors"})
      .output({.name = "output", .help = "The lengths, in floats"},
              [](const Ports& inputs, const Params&) { return computedFrom(planeOf(inputs.info("input"))); })
      .parameter(&Params::squared, "squared", "Give the square of the length")
      .pointwise()
      .example([](const Vector3<Index>& size) { return Example{.inputs = {{"input", exampleNoise(size, 2)}}}; })
      .run([](Call& call, const Params& params) {
        const Image input = interleaved(call.executor(), inCommonType(call, "input"));
        call.executor().run(VectorLength{pixelsOf(call, input), input.info().components, params.squared});
      });
}

FilterSpec declareSplit() {
  Filter<Params> filter("image.split", "Split colours");
  filter.help("Makes a grey image of each colour.").input(colourImage()).pointwise();
  for (const std::string colour : colours) {
    filter.output({.name = colour, .help = "The " + colour + " values, in the input's type"}, planeOfRgb);
  }
  return filter
      .example([](const Vector3<Index>& size) { return Example{.inputs = {{"input", exampleNoise(size, 4)}}}; })
      .run([](Call& call, const Params& /*params*/) {
        Executor& executor = call.executor();
        std::array<void*, 3> planes{};
        std::ranges::transform(colours, planes.begin(), [&](auto port) { return call.allocate(port).write(executor); });
        const Image input = withThreeComponents(executor, call.inputs().image("input"));
        executor.run(SplitRgb{input.read(executor), planes, input.info().values() / 3});
      });
}

void mergePorts(Call& call, const std::array<const char*, 3>& ports) {
  Executor& executor = call.executor();
  Image output = call.allocate("output");
  const PixelType type = output.info().type;
  const std::array planes{inType(call, ports[0], type), inType(call, ports[1], type), inType(call, ports[2], type)};
  executor.run(MergeRgb{{planes[0].read(executor).data, planes[1].read(executor).data, planes[2].read(executor).data},
                        output.write(executor),
                        type,
                        planes[0].info().values()});
}

ImageInfo merged(const Ports& inputs, const Params& /*params*/) {
  ImageInfo output = rgbOf(inputs, "red");
  for (const char* port : {"green", "blue"}) {
    inputs.requireSameGrid(port, "red");
    const ImageInfo other = rgbOf(inputs, port);
    if (other.volumes() != output.volumes()) {
      throw Error(
          std::format("'{}' has {} volumes, but must have the {} of 'red'", port, other.volumes(), output.volumes()));
    }
    output.type = typeForBoth(output.type, other.type);
    output.range = output.range == other.range ? output.range : std::nullopt;
  }
  return output;
}

FilterSpec declareMerge() {
  Filter<Params> filter("image.merge", "Merge colours");
  for (const char* colour : colours) {
    filter.input({.name = colour, .help = "A grey image; all three share a grid"});
  }
  return filter.help("Makes a colour image of three grey ones.")
      .output({.name = "output", .help = "Of their type, or of floats if their types differ"}, merged)
      .pointwise()
      .run([](Call& call, const Params& /*params*/) { mergePorts(call, colours); });
}

FilterSpec declareToRgb() {
  return Filter<Params>("image.to-rgb", "Grey to colour")
      .help("Repeats each value as red, green and blue.")
      .input({.name = "input", .help = "A grey image"})
      .output({.name = "output", .help = "Three components of the same type"},
              [](const Ports& inputs, const Params&) { return rgbOf(inputs, "input"); })
      .pointwise()
      .run([](Call& call, const Params& /*params*/) { mergePorts(call, {"input", "input", "input"}); });
}

void debayer(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("input");
  if (std::min(info.size[0], info.size[1]) < 2) {
    throw Error(std::format("'input' is {} pixels, but a mosaic needs at least 2 x 2", info.sizeText()));
  }
  const Image input = inCommonType(call, "input");
  const auto order = static_cast<Index>(params.mosaic);
  const double largest = limitsOf(info.type).highest;
  call.executor().run(Debayer{.input = input.read(call.executor()),
                              .output = call.allocate("output").write(call.executor()),
                              .layout = layoutOf(info),
                              .red = {order % 2 - info.start[0], order / 2 - info.start[1]},
                              .white = params.white.value_or(largest)});
}

FilterSpec declareDebayer() {
  return Filter<Params>("image.debayer", "Debayer")
      .help("Makes a colour image of a camera's raw mosaic, in each slice. Beyond the edge the mosaic is mirrored.")
      .cite(
          "Malvar, He and Cutler 2004, High-quality linear interpolation for demosaicing of Bayer-patterned color "
          "images")
      .input({.name = "input", .help = "The mosaic"})
      .output({.name = "output", .help = "Red, green and blue, in floats from 0 to white"},
              [](const Ports& inputs, const Params&) { return blendedFrom(rgbOf(inputs, "input")); })
      .choice(&Params::mosaic, "mosaic", "The colours of the first two pixels of the first two rows",
              {"rggb", "grbg", "gbrg", "bggr"})
      .parameter(&Params::white, "white", "The largest result; if not set, the largest value of the input's type",
                 {.minimum = 0})
      .halo([](const Ports&, const Params&) { return Vector3<Index>{2, 2, 0}; })
      .run(debayer);
}

}  // namespace

void addChannelFilters(Plugin& plugin) {
  for (const auto declare : {declareLuminance, declareOpponents, declareVectorLength, declareSplit, declareMerge,
                             declareToRgb, declareDebayer}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
