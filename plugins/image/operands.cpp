#include "plugins/image/operands.h"

#include <format>
#include <limits>

#include "kernels/core/cpu_executor.h"

namespace voxloom::image {

PixelType typeForBoth(PixelType first, PixelType second) {
  return first == second ? first : std::max(exactRealOf(first), exactRealOf(second));
}

PixelType commonTypeFor(PixelType type) {
  return type == PixelType::UInt8 || type == PixelType::UInt16 ? type : exactRealOf(type);
}

ValueRange limitsOf(PixelType type) {
  return withPixelType(type, []<class T>(T) {
    return ValueRange{static_cast<double>(std::numeric_limits<T>::lowest()),
                      static_cast<double>(std::numeric_limits<T>::max())};
  });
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
  return inType(call, port, exactRealOf(call.inputs().info(port).type));
}

const double* readScalar(const Call& call, std::string_view port) {
  if (call.inputs().contains(port) && call.inputs().info(port).values() != 1) {
    throw Error(std::format("'{}' has {} values, but must have one, as the outputs of image.statistics do", port,
                            call.inputs().info(port).values()));
  }
  return call.read<double>(port);
}

ImageInfo computedFrom(const ImageInfo& input) {
  ImageInfo output = blendedFrom(input);
  output.range.reset();
  return output;
}

ImageInfo blendedFrom(const ImageInfo& input) { return blendOf(input, exactRealOf(input.type)); }

ImageInfo regridded(const ImageInfo& input, const Vector3<Index>& size, const Vector3<double>& first,
                    const Vector3<double>& step) {
  constexpr double mostValues = 0x1p40;
  const Vector3<double> sides{static_cast<double>(size[0]), static_cast<double>(size[1]), static_cast<double>(size[2])};
  if (sides[0] * sides[1] * sides[2] * static_cast<double>(input.volumes() * input.components) > mostValues) {
    throw UsageError(std::format("the output would be {} x {} x {} pixels, but can have at most 2^40 values", size[0],
                                 size[1], size[2]));
  }
  ImageInfo output = input.withRegion({.size = size});
  Vector3<double> corner{};
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] = static_cast<double>(input.start[axis]) + first[axis];
    output.geometry.spacing[axis] *= step[axis];
  }
  output.geometry.origin = input.geometry.worldAt(corner);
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

std::function<Example(const Vector3<Index>&)> exampleWith(const Parameters& parameters) {
  return [parameters](const Vector3<Index>& /*size*/) { return Example{.parameters = parameters}; };
}

DataPtr exampleNoise(const Vector3<Index>& size, int components, std::uint64_t seed) {
  CpuExecutor host;
  return share(noiseImage(
      host, {.components = components, .axes = size[2] > 1 ? 3 : 2, .size = {size[0], size[1], size[2], 1}}, seed));
}

}  // namespace voxloom::image
