#pragma once

// Rules of geometry and type that the volume filters share.

#include "framework/data/image.h"
#include "framework/filter/parameter.h"

namespace voxloom::image {

/// The image with one slice, at `position` along x, y or z. That axis becomes the third, so that the others make a
/// picture, and every pixel keeps its place in the world.
ImageInfo planeOf(const ImageInfo& info, int axis, double position);

/// The image with only one volume.
ImageInfo oneVolumeOf(const ImageInfo& info);

/// For a new value made of several of the input's, which looks as the input does unless that is a mask or labels.
ImageInfo blendOf(const ImageInfo& input, PixelType type);

/// The same in float32, or in float64 for such an input.
ImageInfo smoothed(const ImageInfo& input);

inline constexpr const char* radiusHelp = "One for all axes, or one for each of x, y and z";
Limits radiusUpTo(double pixels);
/// Axes that are not given, and z in an image with one slice, get 0.
Vector3<int> radiusOf(const ImageInfo& info, const std::vector<double>& given);

/// The parameter 'outside', or else no data if the image can have that, or else 0.
double outsideValue(const ImageInfo& output, std::optional<double> given);

/// Throws unless a pixel of the type can have this parameter's value.
void requireHolds(PixelType type, const char* parameter, double value);

}  // namespace voxloom::image
