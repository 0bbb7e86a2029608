// Times the filters that stock ITK also has beside ITK's, on the CPU, both through ITK's interface.

#include <itkBinaryThresholdImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkFlatStructuringElement.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkMedianImageFilter.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>

#include <chrono>
#include <format>
#include <iostream>
#include <random>

#include "framework/itk/filter.h"

namespace voxloom {
namespace {

using Volume = itk::Image<float, 3>;
using Mask = itk::Image<std::uint8_t, 3>;
using Element = itk::FlatStructuringElement<3>;

/// The best of three.
template <class Filter>
double millisecondsOf(Filter& filter, const Volume* input) {
  filter.SetInput(input);
  double best = std::numeric_limits<double>::max();
  for (int run = 0; run < 3; ++run) {
    filter.Modified();
    const auto start = std::chrono::steady_clock::now();
    filter.Update();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

template <class Stock>
void compare(const char* name, Stock& stock, const char* id, const Parameters& parameters, const Volume* input) {
  const auto filter = ItkFilter<Volume, typename Stock::OutputImageType>::New(id);
  filter->SetDevice("cpu");
  for (const auto& [parameter, value] : parameters) {
    filter->SetParameter(parameter, value);
  }
  const double ours = millisecondsOf(*filter, input);
  const double theirs = millisecondsOf(stock, input);
  std::cout << std::format("{:<32}{:>9.1f} ms   ITK {:>8.1f} ms {:>7.1f}x\n", name, ours, theirs, theirs / ours)
            << std::flush;
}

void compareAll() {
  const auto input = Volume::New();
  input->SetRegions(Volume::SizeType{211, 193, 157});
  input->Allocate();
  std::mt19937 random;
  std::generate_n(input->GetBufferPointer(), input->GetPixelContainer()->Size(),
                  [&] { return std::uniform_real_distribution<float>()(random); });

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
  const auto threshold = itk::BinaryThresholdImageFilter<Volume, Mask>::New();
  threshold->SetLowerThreshold(0.5);
  compare("Threshold", *threshold, "image.threshold", {{"lower", 0.5}}, input);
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

}  // namespace
}  // namespace voxloom

int main() {
  try {
    voxloom::compareAll();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
