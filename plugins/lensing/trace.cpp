#include <cmath>
#include <format>
#include <numbers>
#include <numeric>

#include "framework/data/image_ops.h"
#include "framework/data/sky.h"
#include "kernels/image/convolution.h"
#include "plugins/lensing/columns.h"
#include "plugins/lensing/passes.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

struct Params : PassParams {
  double x = 0;
  double y = 0;
  std::optional<double> sourceStep;
  double radius = 0.5;
  double index = 1;
  double axisRatio = 1;
  double angle = 0;
  double flux = 1;
  double seeing = 0;
};

/// The b for which half the light of exp(-b r^(1/n)) lies within r = 1, which is the median of a gamma law.
double sersicConstant(double index) {
  const double shape = 2 * index;
  double b = shape - 1.0 / 3;
  for (int step = 0; step < 8; ++step) {
    double series = 0;
    double term = 1 / shape;
    for (int k = 1; k < 200; term *= b / (shape + k++)) {
      series += term;
    }
    const double density = std::pow(b, shape - 1) * std::exp(-b) / std::tgamma(shape);
    b -= series * b - 0.5 / density;
  }
  return b;
}

Galaxy galaxyOf(const Params& shape) {
  if (!(shape.radius >= 1e-6 && shape.index >= 0.3 && shape.index <= 10 && shape.axisRatio >= 0.01 &&
        shape.axisRatio <= 1 && std::isfinite(shape.angle + shape.flux + shape.radius))) {
    throw Error(
        "a galaxy needs a radius of at least 1e-6, an index from 0.3 to 10, an axis ratio from 0.01 to 1, and numbers "
        "for the rest");
  }
  const double b = sersicConstant(shape.index);
  const double major = shape.radius * std::pow(b * std::numbers::log2e, -shape.index);
  const double minor = major * shape.axisRatio;
  const double cosine = std::cos(shape.angle * std::numbers::pi / 180);
  const double sine = std::sin(shape.angle * std::numbers::pi / 180);
  const double light = std::numbers::pi * shape.radius * shape.radius * shape.axisRatio *
                       std::tgamma(2 * shape.index + 1) / std::pow(b, 2 * shape.index);
  const auto pair = [](double first, double second) {
    return std::array{static_cast<float>(first), static_cast<float>(second)};
  };
  return {pair(shape.x, shape.y),
          {pair(cosine / major, sine / major), pair(-sine / minor, cosine / minor)},
          static_cast<float>(shape.flux / light),
          static_cast<float>(0.5 / shape.index)};
}

std::vector<Galaxy> galaxiesOf(const Ports& inputs, const Params& params) {
  if (!inputs.contains("galaxies")) {
    return inputs.contains("source") ? std::vector<Galaxy>() : std::vector{galaxyOf(params)};
  }
  const auto& table = inputs.get<Table>("galaxies");
  refuseLookalikes(table,
                   "radius/r/re/r_e/reff/r_eff/r50/a/size index/n/sersic/n_sersic/sersic_index "
                   "axis_ratio/q/b/e/ellipticity angle/pa/theta/phi flux/mag/magnitude/amp/amplitude");
  if (table.find("z") != nullptr &&
      std::ranges::any_of(table.numbers("z"), [&](double redshift) { return redshift != params.sourceRedshift; })) {
    throw Error(
        "all of 'galaxies' lie at 'z-source', but its column 'z' says otherwise; trace each redshift by itself");
  }
  std::vector<Galaxy> galaxies;
  for (const Place& place : placesIn(table, modelIn(inputs))) {
    Params own = params;
    own.x = place[0];
    own.y = place[1];
    for (const auto& [name, value] : {std::pair{"radius", &own.radius},
                                      {"index", &own.index},
                                      {"axis_ratio", &own.axisRatio},
                                      {"angle", &own.angle},
                                      {"flux", &own.flux}}) {
      *value = table.find(name) == nullptr ? *value : table.numbers(name)[galaxies.size()];
    }
    try {
      galaxies.push_back(galaxyOf(own));
    } catch (const Error& error) {
      throw Error(std::format("row {} of 'galaxies': {}", galaxies.size() + 1, error.what()));
    }
  }
  return galaxies;
}

SourceGrid placeSource(const Ports& inputs, const Params& params) {
  const ImageInfo& picture = inputs.info("source");
  if ((isOnSky(picture) || isInModelsFrame(picture)) && !params.sourceStep) {
    const Grid own = gridOf(modelIn(inputs), picture, "source");  // which refuses a picture of another part of the sky
    Geometry geometry = geometryIn(own.info, {.chart = chartOf(modelIn(inputs))});
    geometry.origin = {geometry.origin[0] + params.x, geometry.origin[1] + params.y, 0};
    return sourceGridOf(geometry, picture.withRegion({.size = picture.region().size}));
  }
  const double step =
      params.sourceStep.value_or(8 * params.radius / static_cast<double>(std::max(picture.size[0], picture.size[1])));
  const double upwards =
      (picture.chart != nullptr && picture.chart->firstRowAtBottom) || isInModelsFrame(picture) ? 1 : -1;
  Geometry geometry{.spacing = {step, step, 1}, .direction = {{{1, 0, 0}, {0, upwards, 0}, {0, 0, 1}}}};
  const auto middleOf = [&](int axis) {
    return step * (static_cast<double>(picture.start.at(axis)) + static_cast<double>(picture.size.at(axis) - 1) / 2);
  };
  geometry.origin = {params.x - middleOf(0), params.y - upwards * middleOf(1), 0};
  return sourceGridOf(geometry, picture);
}

std::vector<image::Stencil> blursOf(const Call& call, const Params& params, const ImageInfo& map) {
  constexpr Index widest = 2047;
  std::vector<image::Stencil> blurs;
  if (call.inputs().contains("psf")) {
    const ImageInfo& psf = call.inputs().info("psf");
    if (componentsOf(psf) > 1 || std::max(psf.size[0], psf.size[1]) > widest) {
      throw Error(std::format("'psf' must be one grey picture with sides of at most {}", widest));
    }
    const std::span<const double> weights = call.inputs().image("psf").readOnHost<double>();
    blurs.push_back({{weights.begin(), weights.end()}, psf.region().size, {psf.size[0] / 2, psf.size[1] / 2, 0}});
  }
  for (int axis = 0; axis < 2 && params.seeing > 0; ++axis) {
    const double sigma = params.seeing / std::sqrt(8 * std::numbers::ln2) / map.geometry.spacing.at(axis);
    if (9 * sigma > widest) {
      throw UsageError(std::format("'seeing' spreads a point over more than {} pixels; use a longer 'step'", widest));
    }
    std::vector<double> weights;
    for (auto offset = -static_cast<int>(4 * sigma + 1); offset <= 4 * sigma + 1; ++offset) {
      weights.push_back(std::exp(-offset * offset / (2 * sigma * sigma)));
    }
    blurs.push_back(image::Stencil::along(axis, weights));
  }
  for (image::Stencil& blur : blurs) {
    const double sum = std::reduce(blur.weights.begin(), blur.weights.end());
    if (!(sum > 0 && std::isfinite(sum))) {
      throw Error(std::format("the values of 'psf' add up to {}, but must add up to a positive number", sum));
    }
    std::ranges::for_each(blur.weights, [&](double& weight) { weight /= sum; });
  }
  return blurs;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo map = described(gridOf(inputs, params).info, modelIn(inputs), params, "");
  return inputs.contains("source") ? holding(map, inputs.info("source")) : map;
}

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Grid grid = gridOf(call.inputs(), params);
  const ImageInfo wanted = call.allocate("image").info();
  const std::vector<image::Stencil> blurs = blursOf(call, params, wanted);
  // Light from beyond the edge is blurred into the picture.
  Region region = wanted.region();
  std::ranges::for_each(blurs,
                        [&](const auto& blur) { region = region.grownBy({blur.size[0] / 2, blur.size[1] / 2, 0}); });
  Image sharp(wanted.withRegion(region));

  const Buffer<Galaxy> galaxies = executor.upload(galaxiesOf(call.inputs(), params));
  const std::optional source =
      call.inputs().contains("source") ? std::optional(pictureAt(call, "source")) : std::nullopt;
  Shade shade{.grid = source ? placeSource(call.inputs(), params) : SourceGrid{.components = 1},
              .picture = source ? source->read<float>(executor) : nullptr,
              .galaxies = galaxies.data(),
              .galaxyCount = static_cast<int>(galaxies.size()),
              .share = 1 / static_cast<float>(params.oversample * params.oversample),
              .output = sharp.write<float>(executor)};
  executor.zeroBytes(shade.output, sharp.info().bytes());
  forEachPass(call, params, grid.lattice, grid.windowOf(sharp.info()), [&](const SourcePlaces& places) {
    shade.places = places;
    executor.run(shade);
  });
  Image blurred = blurs.empty() ? sharp : Image(sharp.info());
  if (!blurs.empty()) {
    executor.run(image::Convolve{sharp.read(executor),
                                 blurred.write(executor),
                                 {wanted.components, sharp.info().size},
                                 blurs,
                                 image::Border::Zero});
  }
  call.setOutput("image", share(cropped(executor, blurred, wanted.region())));
}

}  // namespace

FilterSpec declareTrace() {
  Filter<Params> filter = gridFilter<Params>("lensing.trace", "Lens a source");
  const Limits position{.minimum = -farthest, .maximum = farthest, .unit = "arcsec", .usual = {{-30, 30}}};
  return addOversample(filter)
      .help(
          "Shows a picture, a table of galaxies or, without either, one Sérsic galaxy, as seen through the lens. "
          "Surface brightness is kept.")
      .input({.name = "source", .help = "A picture of the source", .optional = true})
      .input(
          {.name = "galaxies",
           .help = "Columns x and y, and any of radius, index, axis_ratio, angle and flux, in place of the parameters",
           .type = std::string(Table::typeName),
           .optional = true})
      .input({.name = "psf",
              .help = "In the output's pixels, centred on its middle one",
              .optional = true,
              .pixelType = PixelType::Float64})
      .output({.name = "image",
               .help = "The picture's values, or flux per square arcsecond",
               .agreement = Agreement::within(1e-3)},
              shape)
      .parameter(&Params::x, "x", "Of the source's centre; a picture with a WCS is moved by this much", position)
      .parameter(&Params::y, "y", "The same, northwards", position)
      .parameter(&Params::radius, "radius", "The major axis that holds half a galaxy's light",
                 {.minimum = 1e-6, .maximum = 1e4, .unit = "arcsec", .usual = {{0.05, 3}}})
      .parameter(&Params::index, "index", "Sérsic's: 0.5 is a Gaussian, 1 a disc and 4 an elliptical",
                 {.minimum = 0.3, .maximum = 10})
      .parameter(&Params::axisRatio, "axis-ratio", "Minor over major", {.minimum = 0.01, .maximum = 1})
      .parameter(&Params::angle, "angle", "Of the major axis, anticlockwise from west",
                 {.unit = "degrees", .usual = {{0, 180}}})
      .parameter(&Params::flux, "flux", "A galaxy's total, before lensing",
                 {.minimum = -1e20, .maximum = 1e20, .usual = {{0, 10}}})
      .parameter(&Params::sourceStep, "source-step",
                 "The picture's pixel; if not set, its WCS's, or such that it spans 8 radii",
                 {.minimum = 1e-6, .maximum = 1e4, .unit = "arcsec", .usual = {{0.001, 0.2}}})
      .parameter(&Params::seeing, "seeing", "The full width at half maximum of a Gaussian PSF",
                 {.minimum = 0, .maximum = 1e3, .unit = "arcsec", .usual = {{0, 2}}})
      .cost([](const Ports& inputs, const Params& params) {
        return costOfPasses(inputs, params, gridOf(inputs, params).info.voxels());
      })
      .example([](const Vector3<Index>& size) {
        Example example = exampleOnSky(size, "grid");
        example.inputs["source"] = example.inputs["psf"] = exampleOnSky({5, 3, 1}, "any").inputs.at("any");
        example.inputs["galaxies"] = share(Table({{"x", Table::Numbers{0, 2}}, {"y", Table::Numbers{0, 1}}}));
        example.parameters.insert({{"radius", 9.0}, {"source-step", 9.0}, {"seeing", 0.1}});
        return example;
      })
      .run(run);
}

}  // namespace voxloom::lensing
