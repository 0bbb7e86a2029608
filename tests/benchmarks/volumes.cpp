#include <itkDiscreteGaussianImageFilter.h>
#include <itkFlatStructuringElement.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkMedianImageFilter.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>

#include "tests/benchmarks/compare.h"

namespace voxloom {

void compareVolumeFilters(const Volume* input) {
  using Element = itk::FlatStructuringElement<3>;
  const auto discrete = itk::DiscreteGaussianImageFilter<Volume, Volume>::New();
  discrete->SetSigma(2);
  compare("Gaussian, sigma 2, discrete", *discrete, "image.gaussian", {{"sigma", 2.0}}, input);
  const auto recursive = itk::SmoothingRecursiveGaussianImageFilter<Volume, Volume>::New();
  for (const double sigma : {2, 20}) {
    recursive->SetSigma(sigma);
    compare(std::format("Gaussian, sigma {}, recursive", sigma).c_str(), *recursive, "image.gaussian",
            {{"sigma", sigma}}, input);
  }
  const auto gradient = itk::GradientMagnitudeRecursiveGaussianImageFilter<Volume, Volume>::New();
  compare("Gradient magnitude, sigma 1", *gradient, "image.gradient-magnitude", {}, input);
  const auto median = itk::MedianImageFilter<Volume, Volume>::New();
  for (const int radius : {1, 2}) {
    median->SetRadius(radius);
    compare(std::format("Median, radius {}", radius).c_str(), *median, "image.median", {{"radius", radius}}, input);
  }
  const auto dilate = itk::GrayscaleDilateImageFilter<Volume, Volume, Element>::New();
  for (const auto& [shape, element] : {std::pair{"box", Element::Box({2, 2, 2})}, {"ball", Element::Ball({2, 2, 2})}}) {
    dilate->SetKernel(element);
    compare(std::format("Dilation, {} of radius 2", shape).c_str(), *dilate, "image.morphology",
            {{"radius", 2}, {"shape", shape}}, input);
  }
}

}  // namespace voxloom
