#pragma once

// What the toolbox's filters share: the types that they work in, and their checks.

#include "framework/data/image_ops.h"
#include "kernels/image/layout.h"
#include "plugins/common/volume_rules.h"
#include "plugins/image/filters.h"

namespace voxloom::image {

inline InputPort anyImage() { return {.name = "input", .help = "Any image"}; }

/// The type itself if the two are the same, else a float type that holds both.
PixelType typeForBoth(PixelType first, PixelType second);

/// The lowest and the highest value that the type holds.
ValueRange limitsOf(PixelType type);

/// Throws if an image has whole numbers that float64 would round.
void requireFitsDouble(Executor& executor, const Image& image, std::string_view port);
/// Throws unless the port's image has one component or those of the port "input", and volumes likewise.
void requireRepeatsOver(const Ports& inputs, std::string_view port);
void requireOrdered(double lower, double upper);

/// An input in a type that holds its values.
Image inType(const Call& call, std::string_view port, PixelType type);
/// An input in one of the types of visitCommon.
Image inCommonType(const Call& call, std::string_view port);
PixelType commonTypeFor(PixelType type);
Image inRealType(const Call& call, std::string_view port);

/// A port's image of one value, on the run's device. The port converts it to float64.
const double* readScalar(const Call& call, std::string_view port);

/// New values in floats, on the same grid.
ImageInfo computedFrom(const ImageInfo& input);
/// The same, for values on the input's own scale, such as averages.
ImageInfo blendedFrom(const ImageInfo& input);
/// A grid whose first pixel is at `first` of the input's pixels, and whose pixels are `step` of those apart.
ImageInfo regridded(const ImageInfo& input, const Vector3<Index>& size, const Vector3<double>& first,
                    const Vector3<double>& step);

/// The grid of every `step`th pixel, from the first on.
ImageInfo decimatedBy(const ImageInfo& input, const Vector3<Index>& step);

inline Layout layoutOf(const ImageInfo& info) { return {.components = info.components, .size = info.size}; }

/// The shape of an output that is computedFrom or blendedFrom the port "input".
inline constexpr auto computed = [](const Ports& inputs, const auto& /*params*/) {
  return computedFrom(inputs.info("input"));
};
inline constexpr auto blended = [](const Ports& inputs, const auto& /*params*/) {
  return blendedFrom(inputs.info("input"));
};

/// An example of parameters alone.
std::function<Example(const Vector3<Index>&)> exampleWith(const Parameters& parameters);
/// Repeatable values in (0, 1), on the host, for examples.
DataPtr exampleNoise(const Vector3<Index>& size, int components = 1, std::uint64_t seed = 1);

}  // namespace voxloom::image
