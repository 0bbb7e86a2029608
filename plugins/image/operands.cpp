#include "plugins/image/operands.h"

#include <cmath>
#include <format>
#include <limits>

#include "kernels/core/cpu_executor.h"

namespace voxloom::image {
namespace {

bool holds(PixelType type, double value) {
  return withPixelType(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      return value == std::round(value) && value >= static_cast<double>(Limits::lowest()) &&
             value < std::ldexp(1.0, Limits::digits);
    } else {
      return std::abs(value) <= Limits::max();
    }
  });
}

}  // namespace

PixelType realTypeFor(PixelType type) {
  return sizeOf(type) <= 2 || type == PixelType::Float32 ? PixelType::Float32 : PixelType::Float64;
}

PixelType typeForBoth(PixelType first, PixelType second) {
  return first == second ? first : std::max(realTypeFor(first), realTypeFor(second));
}

PixelType commonTypeFor(PixelType type) {
  return type == PixelType::UInt8 || type == PixelType::UInt16 ? type : realTypeFor(type);
}

void requireFitsDouble(Executor& executor, const Image& image, std::string_view port) {
  if (image.info().type != PixelType::Int64 && image.info().type != PixelType::UInt64) {
    return;
  }
  const ValueRange range = finiteRange(executor, image);
  if (const double largest = std::max(-range.lowest, range.highest); largest >= 0x1p53) {
    throw Error(std::format(
        "'{}' has whole numbers of about {:.3g}, and this filter cannot tell them apart beyond 2^53. If that does not "
        "matter, make them float64 with image.cast",
        port, largest));
  }
}

void requireHolds(PixelType type, std::string_view parameter, double value) {
  if (!holds(type, value)) {
    throw UsageError(std::format("'{}' is {}, which the input's type, {}, cannot hold. Change the type with image.cast",
                                 parameter, value, nameOf(type)));
  }
}

void requireSameGrid(const Ports& inputs, std::string_view port, std::string_view reference) {
  if (const std::optional<std::string> mismatch = gridMismatch(inputs.info(port), inputs.info(reference))) {
    throw Error(
        std::format("'{}' is not on the grid of '{}': {}. Resample it onto that grid", port, reference, *mismatch));
  }
}

void requireRepeatsOver(const Ports& inputs, std::string_view port) {
  const auto check = [&](const char* what, Index has, Index wanted) {
    if (has != 1 && has != wanted) {
      throw Error(std::format("'{}' has {} {}, but must have one, or the {} of 'input'", port, has, what, wanted));
    }
  };
  check("components", inputs.info(port).components, inputs.info("input").components);
  check("volumes", inputs.info(port).volumes(), inputs.info("input").volumes());
}

void requireOrdered(double lower, double upper) {
  if (lower > upper) {
    throw UsageError(std::format("'lower' is {}, but must not be above 'upper', {}", lower, upper));
  }
}

Image inType(const Call& call, std::string_view port, PixelType type) {
  const Image& image = call.inputs().image(port);
  if (image.info().type != type) {
    requireFitsDouble(call.executor(), image, port);
  }
  return converted(call.executor(), image, type);
}

Image inCommonType(const Call& call, std::string_view port) {
  return inType(call, port, commonTypeFor(call.inputs().info(port).type));
}

Image inRealType(const Call& call, std::string_view port) {
  return inType(call, port, realTypeFor(call.inputs().info(port).type));
}

const double* readScalar(const Call& call, std::string_view port) {
  if (call.inputs().contains(port) && call.inputs().info(port).values() != 1) {
    throw Error(std::format("'{}' has {} values, but must have one, as the outputs of image.statistics do", port,
                            call.inputs().info(port).values()));
  }
  return call.read<double>(port);
}

ImageInfo computedFrom(const ImageInfo& input) {
  return input.withType(realTypeFor(input.type))
      .shownAs(input.display == Display::Colour ? Display::Colour : Display::Intensity);
}

ImageInfo blendedFrom(const ImageInfo& input) {
  ImageInfo output = computedFrom(input);
  // A photograph that is saved again keeps its brightness.
  output.range = input.type == PixelType::UInt8 ? input.range.value_or(std::array{0.0, 255.0}) : input.range;
  return output;
}

ImageInfo regridded(const ImageInfo& input, const Vector3<Index>& size, const Vector3<double>& first,
                    const Vector3<double>& step) {
  constexpr double mostValues = 0x1p40;
  const Vector3<double> sides{static_cast<double>(size[0]), static_cast<double>(size[1]), static_cast<double>(size[2])};
  if (sides[0] * sides[1] * sides[2] * static_cast<double>(input.volumes() * input.components) > mostValues) {
    throw UsageError(std::format("the output would be {} x {} x {} pixels, but can have at most 2^40 values", size[0],
                                 size[1], size[2]));
  }
  ImageInfo output = input.withRegion({.size = size});
  Vector3<double> moved{};
  for (int axis = 0; axis < 3; ++axis) {
    moved[axis] = input.geometry.spacing[axis] * (static_cast<double>(input.start[axis]) + first[axis]);
    output.geometry.spacing[axis] *= step[axis];
  }
  for (int axis = 0; axis < 3; ++axis) {
    output.geometry.origin[axis] += dot(input.geometry.direction[axis], moved);
  }
  output.axes = std::max(output.axes, size[2] > 1 ? 3 : 2);
  return output;
}

ImageInfo decimatedBy(const ImageInfo& input, const Vector3<Index>& step) {
  Vector3<Index> size{};
  Vector3<double> stretch{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::max<Index>(input.size[axis] / step[axis], 1);
    stretch[axis] = input.size[axis] > 1 ? static_cast<double>(step[axis]) : 1;
  }
  return regridded(input, size, {}, stretch);
}

Vector3<double> forEachAxis(const std::vector<double>& numbers, const ImageInfo& info, double neutral) {
  if (numbers.size() == 1) {
    return {numbers[0], numbers[0], info.size[2] > 1 ? numbers[0] : neutral};
  }
  return {numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : neutral};
}

std::function<Example(const Vector3<Index>&)> exampleWith(const Parameters& parameters) {
  return [parameters](const Vector3<Index>& /*size*/) { return Example{.parameters = parameters}; };
}

DataPtr exampleNoise(const Vector3<Index>& size, int components, std::uint64_t seed) {
  CpuExecutor host(1);
  return share(noiseImage(
      host, {.components = components, .axes = size[2] > 1 ? 3 : 2, .size = {size[0], size[1], size[2], 1}}, seed));
}

}  // namespace voxloom::image
