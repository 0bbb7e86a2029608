// Weights for image.convolve. Angles are in degrees, with y pointing down.

#include <cmath>
#include <format>
#include <numbers>
#include <numeric>

#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

using std::numbers::pi;

struct Params {
  double sigma = 2;
  double angle = 0;
  std::optional<int> radius;
  std::optional<double> peak;
  double cut = 1;
  int size = 11;
  double aspect = 0.3;
  double divisor = 4;
  double sigmaAcross = 2;
  double period = 6;
  double phase = 0;
  bool zeroMean = true;
};

constexpr int largestRadius = 1000;
Limits lengths() { return {.minimum = 1e-3, .unit = "pixels", .usual = {{0.5, 20}}}; }
Limits angles() { return {.unit = "degrees", .usual = {{0, 180}}}; }
Limits radii() { return {.minimum = 0, .maximum = largestRadius, .unit = "pixels"}; }

double square(double value) { return value * value; }
double radians(double degrees) { return degrees * pi / 180; }

Index sideFor(double radius) {
  if (radius > largestRadius) {
    throw UsageError(
        std::format("the kernel's radius would be {:g} pixels, but the limit is {}. Set 'radius', or a "
                    "smaller 'sigma'",
                    radius, largestRadius));
  }
  return 2 * static_cast<Index>(radius) + 1;
}

/// (x, y) in a frame turned by the angle.
std::array<double, 2> turned(double x, double y, const Params& params) {
  const double cosine = std::cos(radians(params.angle));
  const double sine = std::sin(radians(params.angle));
  return {x * cosine + y * sine, y * cosine - x * sine};
}

struct Recipe {
  Index (*side)(const Params&);
  /// At an offset from the pixel (side - 1) / 2.
  double (*weight)(double x, double y, const Params&);
  bool isRow = false;
  bool mayRemoveMean = false;
};

FilterSpec finish(Filter<Params>& filter, const Recipe& recipe) {
  const auto shape = [recipe](const Ports&, const Params& params) {
    const Index side = recipe.side(params);
    return ImageInfo{.type = PixelType::Float64,
                     .size = {side, recipe.isRow ? 1 : side, 1, 1},
                     .display = recipe.isRow ? Display::Intensity : Display::Diverging};
  };
  return filter.output({.name = "output", .help = "The weights, for image.convolve"}, shape)
      .hostOnly()
      .run([recipe](Call& call, const Params& params) {
        Image kernel = call.allocate("output");
        const std::span<double> weights = kernel.writeOnHost<double>();
        const Index side = kernel.info().size[0];
        for (Index i = 0; i < std::ssize(weights); ++i) {
          const Index x = i % side - (side - 1) / 2;
          const Index y = i / side - (kernel.info().size[1] - 1) / 2;
          weights[i] = recipe.weight(static_cast<double>(x), static_cast<double>(y), params);
        }
        if (recipe.mayRemoveMean && params.zeroMean) {
          const double mean = std::reduce(weights.begin(), weights.end()) / static_cast<double>(weights.size());
          std::ranges::for_each(weights, [&](double& weight) { weight -= mean; });
        }
      });
}

FilterSpec declareGaussianKernel() {
  return finish(
      Filter<Params>("image.gaussian-kernel", "Gaussian kernel")
          .help(
              "One row of a sampled Gaussian, not scaled again after it is cut. Use it with image.convolve --along xy.")
          .parameter(&Params::sigma, "sigma", "The standard deviation", lengths())
          .parameter(&Params::peak, "peak", "The middle weight; if not set, that of a Gaussian of area 1")
          .parameter(&Params::cut, "cut", "Weights below this share of the peak are left out",
                     {.minimum = 1e-30, .maximum = 100, .unit = "percent"})
          .parameter(&Params::radius, "radius", "The most weights on each side of the middle", radii()),
      {.side =
           [](const Params& params) {
             const double reach = std::floor(params.sigma * std::sqrt(-2 * std::log(params.cut / 100)));
             return sideFor(params.radius ? std::min<double>(reach, *params.radius) : reach);
           },
       .weight =
           [](double x, double /*y*/, const Params& params) {
             return params.peak.value_or(1 / (params.sigma * std::sqrt(2 * pi))) *
                    std::exp(-square(x / params.sigma) / 2);
           },
       .isRow = true});
}

FilterSpec declareDogKernel() {
  return finish(
      Filter<Params>("image.dog-kernel", "Derivative of Gaussian kernel")
          .help("The second derivative, along one direction, of a Gaussian whose peak is 1. It answers to lines across "
                "that direction.")
          .parameter(&Params::sigma, "sigma", "The standard deviation", lengths())
          .parameter(&Params::angle, "angle", "Of the derivative, from x towards y", angles())
          .parameter(&Params::radius, "radius", "If not set, 2.72 sigma, rounded up", radii()),
      {.side =
           [](const Params& params) {
             return sideFor(params.radius ? *params.radius : std::ceil(params.sigma * std::sqrt(7.4)));
           },
       .weight =
           [](double x, double y, const Params& params) {
             const double variance = square(params.sigma);
             return (square(turned(x, y, params)[0]) / variance - 1) / variance *
                    std::exp(-(x * x + y * y) / (2 * variance));
           }});
}

FilterSpec declareHmaxKernel() {
  return finish(
      Filter<Params>("image.hmax-kernel", "HMAX kernel")
          .help("The Gabor kernel of the HMAX model, cut to a disc and neither centred nor scaled. Its wavelength is "
                "twice the size over the divisor, and its sigma 0.8 of that.")
          .parameter(&Params::size, "size", "The side",
                     {.minimum = 1, .maximum = 2 * largestRadius + 1, .unit = "pixels"})
          .parameter(&Params::angle, "angle", "Of the stripes, from x towards y", angles())
          .parameter(&Params::aspect, "aspect", "The envelope's width over its length", {.minimum = 0, .maximum = 1000})
          .parameter(&Params::divisor, "divisor", "Sets the wavelength", {.minimum = 1e-3, .maximum = 1000}),
      {.side = [](const Params& params) { return Index{params.size}; },
       .weight =
           [](double x, double y, const Params& params) {
             const double wavelength = 2 * params.size / params.divisor;
             const auto [along, across] = turned(x, y, params);
             const double envelope =
                 std::exp(-(square(across) + square(params.aspect * along)) / (2 * square(0.8 * wavelength)));
             return x * x + y * y > square(params.size / 2.0) ? 0 : envelope * std::cos(2 * pi * across / wavelength);
           }});
}

FilterSpec declareGaborKernel() {
  return finish(
      Filter<Params>("image.gabor-kernel", "Gabor kernel")
          .help("A cosine wave under a Gaussian whose peak is 1.")
          .parameter(&Params::sigma, "sigma", "The standard deviation along the wave's direction", lengths())
          .parameter(&Params::sigmaAcross, "sigma-across", "The standard deviation along the stripes", lengths())
          .parameter(&Params::period, "period", "The wavelength", lengths())
          .parameter(&Params::phase, "phase", "Of the wave at the middle", angles())
          .parameter(&Params::angle, "angle", "The wave's direction, from x towards y", angles())
          .parameter(&Params::radius, "radius", "If not set, 3.16 times the larger sigma, rounded up", radii())
          .parameter(&Params::zeroMean, "zero-mean", "Subtract the mean, so that a flat image gives 0"),
      {.side =
           [](const Params& params) {
             return sideFor(params.radius ? *params.radius
                                          : std::ceil(std::sqrt(10) * std::max(params.sigma, params.sigmaAcross)));
           },
       .weight =
           [](double x, double y, const Params& params) {
             const auto [along, across] = turned(x, y, params);
             return std::cos(2 * pi * along / params.period + radians(params.phase)) *
                    std::exp(-(square(along / params.sigma) + square(across / params.sigmaAcross)) / 2);
           },
       .mayRemoveMean = true});
}

}  // namespace

void addKernelMakers(Plugin& plugin) {
  for (const auto declare : {declareGaussianKernel, declareDogKernel, declareHmaxKernel, declareGaborKernel}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
