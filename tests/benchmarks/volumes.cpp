#include <itkConnectedComponentImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkExtractImageFilter.h>
#include <itkFlatStructuringElement.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkLabelImageToShapeLabelMapFilter.h>
#include <itkMaximumProjectionImageFilter.h>
#include <itkMeanProjectionImageFilter.h>
#include <itkMedianImageFilter.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkOtsuThresholdImageFilter.h>
#include <itkResampleImageFilter.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>

#include <ctime>

#include "tests/benchmarks/compare.h"

namespace voxloom {
namespace {

using Labels = itk::Image<std::uint32_t, 3>;

/// In milliseconds. The processors' time adds up all threads, and holds where other programs load the cores.
struct Times {
  double elapsed = std::numeric_limits<double>::max();
  double processors = elapsed;
};

/// The best of five runs of a pipeline, which is up to date before its first filter.
Times timesOf(itk::ProcessObject& first, itk::ProcessObject& last) {
  Times best;
  for (int run = 0; run < 5; ++run) {
    first.Modified();
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t ticks = std::clock();
    last.UpdateLargestPossibleRegion();
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    best = {std::min(best.elapsed, elapsed.count()),
            std::min(best.processors, 1e3 * static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC)};
  }
  return best;
}

template <class Output = Volume, class Input>
auto ours(const char* id, const Input* input, const Parameters& parameters = {}) {
  auto filter = ItkFilter<Input, Output>::New(id);
  filter->SetDevice("cpu");
  filter->SetInput(input);
  for (const auto& [name, value] : parameters) {
    filter->SetParameter(name, value);
  }
  return filter;
}

template <class Stock>
auto stock(const typename Stock::InputImageType* input) {
  auto filter = Stock::New();
  filter->SetInput(input);
  return filter;
}

void race(const std::string& name, itk::ProcessObject& filter, itk::ProcessObject& first,
          itk::ProcessObject* last = nullptr) {
  const Times own = timesOf(filter, filter);
  const Times theirs = timesOf(first, last == nullptr ? first : *last);
  std::cout << std::format("{:<32}{:>9.1f} ms   ITK {:>8.1f} ms {:>7.1f}x   by processor time {:>6.1f}x\n", name,
                           own.elapsed, theirs.elapsed, theirs.elapsed / own.elapsed,
                           theirs.processors / own.processors)
            << std::flush;
}

void compareNeighbourhoods(const Volume* input) {
  using Element = itk::FlatStructuringElement<3>;
  const auto discrete = stock<itk::DiscreteGaussianImageFilter<Volume, Volume>>(input);
  discrete->SetSigma(2);
  race("Gaussian, sigma 2, discrete", *ours("image.gaussian", input, {{"sigma", 2.0}}), *discrete);
  const auto recursive = stock<itk::SmoothingRecursiveGaussianImageFilter<Volume, Volume>>(input);
  for (const double sigma : {2.0, 4.9, 5.0, 20.0, 60.0}) {
    recursive->SetSigma(sigma);
    race(std::format("Gaussian, sigma {}, recursive", sigma), *ours("image.gaussian", input, {{"sigma", sigma}}),
         *recursive);
  }
  race("Gradient magnitude, sigma 1", *ours("image.gradient-magnitude", input),
       *stock<itk::GradientMagnitudeRecursiveGaussianImageFilter<Volume, Volume>>(input));
  const auto median = stock<itk::MedianImageFilter<Volume, Volume>>(input);
  for (const int radius : {1, 2}) {
    median->SetRadius(radius);
    race(std::format("Median, radius {}", radius), *ours("image.median", input, {{"radius", radius}}), *median);
  }
  const auto dilate = stock<itk::GrayscaleDilateImageFilter<Volume, Volume, Element>>(input);
  for (const auto& [shape, element] : {std::pair{"box", Element::Box({2, 2, 2})}, {"ball", Element::Ball({2, 2, 2})}}) {
    dilate->SetKernel(element);
    race(std::format("Dilation, {} of radius 2", shape),
         *ours("image.morphology", input, {{"radius", 2}, {"shape", shape}}), *dilate);
  }
}

void compareMasks(const Volume* input) {
  race("Otsu", *ours<Mask>("image.otsu", input), *stock<itk::OtsuThresholdImageFilter<Volume, Mask>>(input));
  for (const auto& [name, sigma, lower] :
       {std::tuple{"blobs", 2.0, 0.505}, {"noise", 0, 0.5}, {"nearly full", 0, 1e-5}}) {
    const auto blur = ours("image.gaussian", input, {{"sigma", sigma}});
    const auto threshold = ours<Mask>("image.threshold", blur->GetOutput(), {{"lower", lower}});
    threshold->Update();
    const Mask* mask = threshold->GetOutput();
    const auto components = stock<itk::ConnectedComponentImageFilter<Mask, Labels>>(mask);
    const auto shapes = stock<itk::LabelImageToShapeLabelMapFilter<Labels>>(components->GetOutput());
    shapes->SetComputePerimeter(false);
    race(std::format("Components, {}", name), *ours<Labels>("image.components", mask), *components);
    const auto measuring = ours<Labels>("image.components", mask);
    measuring->GetDataOutput("measurements");
    race("  and their measurements", *measuring, *components, shapes);
    race(std::format("Signed distance, {}", name), *ours("image.distance", mask, {{"side", "signed"}}),
         *stock<itk::SignedMaurerDistanceMapImageFilter<Mask, Volume>>(mask));
  }
}

void compareGrids(const Volume* input) {
  const auto maximum = stock<itk::MaximumProjectionImageFilter<Volume, Volume>>(input);
  const auto mean = stock<itk::MeanProjectionImageFilter<Volume, Volume>>(input);
  const auto extract = stock<itk::ExtractImageFilter<Volume, Volume>>(input);
  extract->SetDirectionCollapseToSubmatrix();
  for (const auto& [axis, name] : {std::pair{0, "x"}, {1, "y"}, {2, "z"}}) {
    maximum->SetProjectionDimension(axis);
    mean->SetProjectionDimension(axis);
    race(std::format("Maximum along {}", name), *ours("image.project", input, {{"axis", name}}), *maximum);
    race(std::format("Mean along {}", name), *ours("image.project", input, {{"axis", name}, {"statistic", "mean"}}),
         *mean);
    Volume::RegionType slice = input->GetLargestPossibleRegion();
    slice.SetSize(axis, 1);
    extract->SetExtractionRegion(slice);
    race(std::format("A slice across {}", name), *ours("image.extract", input, {{"axis", name}, {"slice", 0}}),
         *extract);
  }

  const auto reference = Volume::New();
  reference->SetRegions(input->GetLargestPossibleRegion());
  reference->Allocate();
  const std::array turned{0.96, -0.28, 0.0, 0.2688, 0.9216, -0.28, 0.0784, 0.2688, 0.96};
  reference->SetDirection(Volume::DirectionType(Volume::DirectionType::InternalMatrixType(turned.data())));
  reference->SetOrigin(std::array{30.0, 0.0, -30.0}.data());
  const auto resample = stock<itk::ResampleImageFilter<Volume, Volume>>(input);
  resample->SetOutputParametersFromImage(reference);
  for (const char* interpolation : {"linear", "nearest"}) {
    const auto filter = ours("image.resample", input, {{"interpolation", interpolation}});
    filter->SetNamedInput("reference", reference);
    race(std::format("Resampling, {}", interpolation), *filter, *resample);
    resample->SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Volume>::New());
  }
}

}  // namespace

void compareVolumeFilters(const Volume* input) {
  compareGrids(input);
  compareMasks(input);
  compareNeighbourhoods(input);
}

}  // namespace voxloom
