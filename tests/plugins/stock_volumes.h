#pragma once

// Runs stock ITK filters on copies of images, in double precision unless the filter has another type.

#include <itkImage.h>

#include "tests/support/support.h"

namespace voxloom::test {

using ItkVolume = itk::Image<double, 3>;

template <class Volume = ItkVolume>
Volume::Pointer itkCopyOf(const Image& image) {
  const Geometry& geometry = image.info().geometry;
  typename Volume::SizeType size;
  typename Volume::DirectionType direction;
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = image.info().size.at(axis);
    std::ranges::copy(geometry.direction.at(axis), direction[axis]);
  }
  const auto volume = Volume::New();
  volume->SetRegions(size);
  volume->SetSpacing(geometry.spacing.data());
  volume->SetOrigin(geometry.origin.data());
  volume->SetDirection(direction);
  volume->Allocate();
  std::ranges::copy(valuesOf(image), volume->GetBufferPointer());
  return volume;
}

template <class Filter>
std::vector<double> valuesThroughItk(Filter& filter, const Image& input) {
  filter.SetInput(itkCopyOf<typename Filter::InputImageType>(input));
  filter.UpdateLargestPossibleRegion();
  const auto* result = filter.GetOutput()->GetBufferPointer();
  return {result, result + filter.GetOutput()->GetBufferedRegion().GetNumberOfPixels()};
}

/// For filters that keep the grid and the type.
template <class Filter>
Image throughItk(Filter& filter, const Image& input) {
  return imageOf(input.info(), valuesThroughItk(filter, input));
}

class VolumeTest : public DeviceTest {
 protected:
  Image apply(const char* filter, const Image& input, const Parameters& parameters = {}) {
    return run(filter, {{"input", share(input)}}, parameters, {"output"}).image("output");
  }
};

/// Anisotropic, oblique and left-handed.
inline Geometry awkwardGeometry() {
  return {.spacing = {0.7, 1.1, 2.3},
          .origin = {-5, 3, 8},
          .direction = {{{0.96, 0.28, 0}, {0.2688, -0.9216, -0.28}, {0.0784, -0.2688, 0.96}}},
          .located = true};
}

}  // namespace voxloom::test
