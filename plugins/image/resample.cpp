#include "kernels/image/resample.h"

#include <cmath>
#include <format>
#include <map>

#include "framework/data/sky.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/components.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

enum class Interpolation : std::uint8_t { Auto, Nearest, Linear };

struct Params {
  Interpolation interpolation = Interpolation::Auto;
  std::optional<double> outside;
};

bool isMarkedAsClasses(const ImageInfo& input) {
  return input.display == Display::Mask || input.display == Display::Labels;
}

/// A file does not say whether its whole numbers are labels, and blending labels invents others.
bool mayBeClasses(const ImageInfo& input) {
  return isMarkedAsClasses(input) ||
         ((input.noData ? input.noData->type : input.type) < PixelType::Float32 && input.display != Display::Colour);
}

bool isLinear(const ImageInfo& input, const Params& params) {
  return params.interpolation == Interpolation::Auto ? !mayBeClasses(input)
                                                     : params.interpolation == Interpolation::Linear;
}

ImageInfo shape(const Ports& inputs, const Params& params) {
  const ImageInfo& input = inputs.info("input");
  const ImageInfo values = isLinear(input, params) ? blendOf(input, exactRealOf(input.type)) : input;
  ImageInfo output = inputs.info("reference").map(values.type, input.volumes()).shownAs(values.display, values.range);
  output.components = input.components;
  output.noData = values.noData;
  output.geometry.volumeSpacing = input.geometry.volumeSpacing;
  return output;
}

/// Takes rounding out of a simple fraction, so that grids which share pixel centres copy those pixels exactly.
double snapped(double value, double tolerance) {
  const double simple = std::round(value * 64) / 64;
  return std::abs(value - simple) < tolerance ? simple : value;
}

/// Sets the way from the reference's indices to the input's.
void linkGrids(Resample& job, const ImageInfo& input, const ImageInfo& reference) {
  const auto axesOf = [](const Geometry& geometry) {
    Matrix3<double> steps{};
    for (int i = 0; i < 9; ++i) {
      steps[i / 3][i % 3] = geometry.direction[i % 3][i / 3] * geometry.spacing[i / 3];
    }
    return steps;
  };
  if (const std::optional<std::string> mismatch = frameMismatch(input, reference)) {
    throw Error(std::format("'input' cannot be laid over 'reference': {}", *mismatch));
  }
  if (const std::array units{input.geometry.unit, reference.geometry.unit};
      !units[0].empty() && !units[1].empty() && !unitRatio(units[0], units[1])) {
    throw Error(
        std::format("'input' is measured in {} and 'reference' in {}. Give both in one unit", units[0], units[1]));
  }
  const Geometry target = geometryIn(reference, input);
  const Matrix3<double> from = axesOf(input.geometry);
  const Matrix3<double> to = axesOf(target);
  Vector3<double> apart{};
  std::ranges::transform(target.worldOf(reference.start), input.geometry.worldOf(input.start), apart.begin(),
                         std::minus());
  const double volume = determinant(from);
  if (!std::isnormal(volume)) {
    throw Error("the axes of 'input' do not span space. Check its spacing and directions");
  }
  for (int axis = 0; axis < 3; ++axis) {
    // By Cramer's rule, which also holds for sheared axes.
    const Vector3<double> normal = cross(from[(axis + 1) % 3], from[(axis + 2) % 3]);
    job.shift[axis] = snapped(dot(normal, apart) / volume, 1e-9);
    for (int other = 0; other < 3; ++other) {
      job.matrix[axis][other] = snapped(dot(normal, to[other]) / volume, 1e-13);
    }
  }
}

void warnOfDoubts(const Call& call, const Params& params) {
  const ImageInfo& input = call.inputs().info("input");
  const Geometry& grid = call.inputs().info("reference").geometry;
  if (params.interpolation == Interpolation::Auto && mayBeClasses(input) && !isMarkedAsClasses(input)) {
    call.warn(
        "'input' has whole numbers, which may be labels, so the nearest is taken. For intensities, set "
        "'interpolation' to linear");
  }
  if (input.geometry.located != grid.located) {
    call.warn(std::format("only '{}' has a place in the world, so the two may not overlap",
                          grid.located ? "reference" : "input"));
  }
  if ((input.display == Display::FibreDirections || input.display == Display::Vectors) &&
      input.geometry.direction != grid.direction) {
    call.warn("the vectors of 'input' are moved but not turned, so they still follow its own axes");
  }
}

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  const ImageInfo result = shape(call.inputs(), params);
  warnOfDoubts(call, params);
  const Image input = componentsAsVolumes(executor, call.inputs().image("input"));
  Image output(result);
  Resample job{.input = input.read(executor),
               .inputSize = input.info().size,
               .output = output.write(executor),
               .outputSize = result.region().size,
               .linear = isLinear(info, params),
               .outside = outsideValue(result, params.outside)};
  linkGrids(job, info, result);
  executor.run(job);
  call.setOutput("output", share(asComponentsOf(executor, output, result)));
}

}  // namespace

FilterSpec declareResample() {
  return Filter<Params>("image.resample", "Resample onto a grid")
      .help(
          "Puts an image on another's grid, by the places of their pixels in the world. It keeps its components and "
          "volumes, and reaches half a pixel beyond its outer centres. Nothing is blurred first, so use image.gaussian "
          "before going to a much coarser grid.")
      .input({.name = "input", .help = "Any image"})
      .input({.name = "reference", .help = "An image on the grid that is wanted; its values are not used"})
      .output(
          {.name = "output",
           .help =
               "Of the input's type if the nearest is taken; else float32, or float64 if that cannot hold the input"},
          shape)
      .choice(&Params::interpolation, "interpolation",
              "auto takes the nearest pixel for masks, labels and all whole numbers but colours, and is else linear",
              {"auto", "nearest", "linear"})
      .parameter(
          &Params::outside, "outside",
          "The value given where the input does not reach; if not set 0, or no data if the input has a value for that")
      .cost([](const Ports& inputs, const Params& params) {
        return (isLinear(inputs.info("input"), params) ? 4e-9 : 1.5e-9) *
               static_cast<double>(shape(inputs, params).values());
      })
      .example([](const Vector3<Index>& size) {
        const ImageInfo turned{.axes = 3,
                               .size = {size[1], size[0], size[2] + 1, 1},
                               .geometry = {.spacing = {0.9, 0.8, 1.7},
                                            .origin = {-1, 0.5, -0.3},
                                            .direction = {{{0.28, 0.96, 0}, {0.96, -0.28, 0}, {0, 0, 1}}}}};
        CpuExecutor cpu;
        return Example{.inputs = {{"reference", share(noiseImage(cpu, turned, 1))}}};
      })
      .run(run);
}

}  // namespace voxloom::image
