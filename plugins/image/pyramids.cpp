// Binomial low-pass filters, and what is built of them. All work within slices.

#include <cmath>
#include <format>
#include <numbers>

#include "kernels/image/arithmetic.h"
#include "kernels/image/convolution.h"
#include "kernels/image/features.h"
#include "plugins/common/blocks.h"
#include "plugins/image/components.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

enum class Taps : std::uint8_t { Three, Five, Nine };
enum class Along : std::uint8_t { X, Y, Both };
enum class Kind : std::uint8_t { Gaussian, Laplacian };

struct Params {
  Taps taps = Taps::Five;
  Along along = Along::Both;
  Kind kind = Kind::Gaussian;
  int level = 1;
  double angle = 0;
  double frequency = 2.6;
  double gain = 10;
  int border = 5;
  int fade = 0;

  [[nodiscard]] int tapCount() const { return std::array{3, 5, 9}.at(static_cast<std::size_t>(taps)); }
  [[nodiscard]] bool filters(int axis) const { return along == Along::Both || static_cast<int>(along) == axis; }
};

Slices slicesOf(Executor& executor, const Image& input, Image output) {
  return {input.read(executor), output.write(executor), layoutOf(input.info())};
}

/// Runs the kernel that `make(slices)` gives on each component, for a result of that shape.
template <class Make>
Image inPlanes(Executor& executor, const Image& image, const ImageInfo& shape, const Make& make) {
  const Image planes = componentsAsVolumes(executor, image);
  const Image result(planes.info().withRegion(shape.region()));
  executor.run(make(slicesOf(executor, planes, result)));
  return asComponentsOf(executor, result, shape);
}

bool takesOnePass(const ImageInfo& info, const Params& params) {
  return info.type == PixelType::Float32 && params.along == Along::Both;
}

Image lowPassed(Executor& executor, const Image& image, const Params& params) {
  if (takesOnePass(image.info(), params) && image.info().components == 1) {
    return inPlanes(executor, image, image.info(),
                    [&](const Slices& job) { return LowPass{job, params.tapCount(), false}; });
  }
  std::vector<Stencil> passes;
  for (const int axis : {0, 1}) {
    if (params.filters(axis)) {
      passes.push_back(Stencil::along(axis, binomialWeights(params.tapCount())));
    }
  }
  Image result(image.info());
  executor.run(Convolve{image.read(executor), result.write(executor), layoutOf(image.info()), passes, Border::Clean});
  return result;
}

Vector3<Index> halvingOf(const Params& params) { return {params.filters(0) ? 2 : 1, params.filters(1) ? 2 : 1, 1}; }

Image halved(Executor& executor, const Image& image, const Params& params) {
  const ImageInfo info = decimatedBy(image.info(), halvingOf(params));
  if (takesOnePass(info, params)) {
    return inPlanes(executor, image, info, [&](const Slices& job) { return LowPass{job, params.tapCount(), true}; });
  }
  Image result(info);
  sample(executor, lowPassed(executor, image, params), halvingOf(params), result);
  return result;
}

Image combined(Executor& executor, const Image& first, Operator operation, const Image& second) {
  Image result(first.info());
  executor.run(CombineImages{
      {first.read(executor), result.write(executor), first.info().values()}, operation, second.read(executor).data});
  return result;
}

Filter<Params> binomialFilter(const std::string& id, const std::string& title) {
  Filter<Params> filter(id, title);
  filter.input(anyImage())
      .choice(&Params::taps, "taps", "The length of the binomial filter", {"3", "5", "9"})
      .choice(&Params::along, "along", "The axes to filter", {"x", "y", "xy"});
  return filter;
}

FilterSpec declareLowPass() {
  return binomialFilter("image.low-pass", "Low-pass")
      .help(
          "Smooths with a row of Pascal's triangle. Taps beyond the edge are dropped, and the rest scaled up. "
          "image.pyramid also halves the size.")
      .output({.name = "output", .help = "The smoothed image, in floats"}, blended)
      .halo([](const Ports&, const Params& params) {
        return Vector3<Index>{params.tapCount() / 2, params.tapCount() / 2, 0};
      })
      .run([](Call& call, const Params& params) {
        const Image smooth = lowPassed(call.executor(), inRealType(call, "input"), params);
        call.setOutput("output", share(smooth.describedAs(blendedFrom(call.inputs().info("input")))));
      });
}

ImageInfo levelOf(const Ports& inputs, const Params& params) {
  ImageInfo info = blendedFrom(inputs.info("input"));
  for (int level = 0; level < params.level; ++level) {
    info = decimatedBy(info, halvingOf(params));
  }
  return params.kind == Kind::Gaussian ? info : info.shownAs(Display::Diverging);
}

FilterSpec declarePyramid() {
  return binomialFilter("image.pyramid", "Pyramid level")
      .help(
          "Each level is image.low-pass of the one before, at its even pixels; level 0 is the input. A Laplacian level "
          "is what one more low-pass would take out of the Gaussian level.")
      .cite("Burt and Adelson 1983, The Laplacian pyramid as a compact image code")
      .output({.name = "output", .help = "The level, in floats"}, levelOf)
      .parameter(&Params::level, "level", "How many times the size is halved",
                 {.minimum = 0, .maximum = 30, .usual = {{0, 8}}})
      .choice(&Params::kind, "kind", "Of pyramid", {"gaussian", "laplacian"})
      .example(exampleWith({{"level", 2}, {"kind", "laplacian"}}))
      .run([](Call& call, const Params& params) {
        Executor& executor = call.executor();
        Image image = inRealType(call, "input");
        for (int level = 0; level < params.level; ++level) {
          image = halved(executor, image, params);
        }
        if (params.kind == Kind::Laplacian) {
          image = combined(executor, image, Operator::Subtract, lowPassed(executor, image, params));
        }
        call.setOutput("output", share(image.describedAs(levelOf(call.inputs(), params))));
      });
}

void orient(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Image input = inRealType(call, "input");
  const ImageInfo shape = computedFrom(input.info());
  const double angle = params.angle * std::numbers::pi / 180;
  const std::array wave{-params.frequency * std::sin(angle), params.frequency * std::cos(angle)};
  const Params nineTaps{.taps = Taps::Nine};
  const bool sumsModulated = call.wants("output") && !takesOnePass(shape, nineTaps);
  const auto modulated = [&](const char* port, bool sine) {
    const Image result = call.allocate(port);
    if (call.wants(port) || sumsModulated) {
      executor.run(Modulate{slicesOf(executor, input, result), wave, params.gain, sine});
    }
    return result;
  };
  const Image cosine = modulated("cosine", false);
  const Image sine = modulated("sine", true);
  if (sumsModulated) {
    call.setOutput("output", share(combined(executor, lowPassed(executor, cosine, nineTaps), Operator::Energy,
                                            lowPassed(executor, sine, nineTaps))));
  } else if (call.wants("output")) {
    call.setOutput("output", share(inPlanes(executor, input, shape, [&](const Slices& job) {
                     return OrientedEnergy{job, wave, static_cast<float>(params.gain)};
                   })));
  }
}

FilterSpec declareOriented() {
  return Filter<Params>("image.oriented", "Oriented energy")
      .help(
          "Answers to stripes of one direction and frequency. It multiplies by a cosine and by a sine wave, whose "
          "phase "
          "is 0 at the middle pixel, low-passes each with 9 taps, and takes the root of their summed squares.")
      .input({.name = "input", .help = "Any image; usually a Laplacian level"})
      .output({.name = "output", .help = "The energy, in floats"}, computed)
      .output({.name = "cosine", .help = "The input times the gain and the cosine wave"}, computed)
      .output({.name = "sine", .help = "The input times the gain and the sine wave"}, computed)
      .parameter(&Params::angle, "angle", "Of the stripes, from x towards y", {.unit = "degrees", .usual = {{0, 180}}})
      .parameter(&Params::frequency, "frequency", "Of the waves",
                 {.minimum = 0, .maximum = 7, .unit = "radians a pixel"})
      .parameter(&Params::gain, "gain", "The waves' amplitude", {.minimum = 0, .maximum = 1e12, .usual = {{0, 20}}})
      .example(exampleWith({{"angle", 30}}))
      .run(orient);
}

FilterSpec declareAttenuate() {
  return Filter<Params>("image.attenuate", "Attenuate borders")
      .help(
          "Fades each slice towards its edges. The outer pixels are multiplied by 1 / (border + 1), the next by twice "
          "that, and so on, along x and along y.")
      .input(anyImage())
      .output({.name = "output", .help = "The faded image, in floats"}, blended)
      .parameter(&Params::border, "border", "How far the fade reaches; at most half the shorter side is used",
                 {.minimum = 0, .unit = "pixels", .usual = {{0, 50}}})
      .run([](Call& call, const Params& params) {
        const Image input = inCommonType(call, "input");
        call.executor().run(Attenuate{slicesOf(call.executor(), input, call.allocate("output")), params.border});
      });
}

ImageInfo contrastShape(const Ports& inputs, const Params& /*params*/) {
  const ImageInfo& centre = inputs.info("centre");
  const ImageInfo& surround = inputs.info("surround");
  if (surround.size[0] > centre.size[0] || surround.size[1] > centre.size[1] || surround.size[2] != centre.size[2] ||
      surround.volumes() != centre.volumes() || surround.components != centre.components) {
    throw Error(
        std::format("'surround' is {} with {} components, and 'centre' {} with {}. The surround must be no wider "
                    "or higher, and otherwise the same",
                    surround.sizeText(), surround.components, centre.sizeText(), centre.components));
  }
  if (std::max(centre.size[0], centre.size[1]) > CentreSurround::longestSide) {
    throw Error(std::format("'centre' is {}, but a side can be at most {} pixels. Use a coarser level",
                            centre.sizeText(), CentreSurround::longestSide));
  }
  return computedFrom(centre.withType(typeForBoth(centre.type, surround.type)));
}

void compare(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const PixelType type =
      commonTypeFor(typeForBoth(call.inputs().info("centre").type, call.inputs().info("surround").type));
  const Image centre = inType(call, "centre", type);
  const Image surround = inType(call, "surround", type);
  for (const auto& [port, contrast] :
       {std::pair{"output", Contrast::Absolute}, {"on", Contrast::On}, {"off", Contrast::Off}}) {
    if (call.wants(port)) {
      executor.run(CentreSurround{slicesOf(executor, centre, call.allocate(port)), surround.read(executor).data,
                                  layoutOf(surround.info()), contrast, params.fade});
    }
  }
}

FilterSpec declareCentreSurround() {
  return Filter<Params>("image.centre-surround", "Centre-surround")
      .help(
          "Compares each pixel of a fine pyramid level with the pixel of a coarser one that covers it, without "
          "interpolating.")
      .input({.name = "centre", .help = "The fine level"})
      .input({.name = "surround", .help = "The coarse level"})
      .output({.name = "output", .help = "The magnitude of the difference, in floats on the centre's grid"},
              contrastShape)
      .output({.name = "on", .help = "That where the centre is the greater, else 0"}, contrastShape)
      .output({.name = "off", .help = "That where the surround is the greater, else 0"}, contrastShape)
      .parameter(&Params::fade, "attenuate", "A border to fade, as image.attenuate does",
                 {.minimum = 0, .unit = "pixels", .usual = {{0, 50}}})
      .example([](const Vector3<Index>& size) {
        return Example{.inputs = {{"surround", exampleNoise({size[0] / 4 + 1, size[1] / 4 + 1, size[2]})}},
                       .parameters = {{"attenuate", 2}}};
      })
      .run(compare);
}

}  // namespace

void addPyramidFilters(Plugin& plugin) {
  for (const auto declare :
       {declareLowPass, declarePyramid, declareOriented, declareAttenuate, declareCentreSurround}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
