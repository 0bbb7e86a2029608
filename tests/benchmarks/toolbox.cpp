#include <itkAddImageFilter.h>
#include <itkBinShrinkImageFilter.h>
#include <itkBinaryThresholdImageFilter.h>
#include <itkClampImageFilter.h>
#include <itkConvolutionImageFilter.h>
#include <itkResampleImageFilter.h>
#include <itkRescaleIntensityImageFilter.h>
#include <itkShrinkImageFilter.h>
#include <itkSqrtImageFilter.h>
#include <itkStatisticsImageFilter.h>

#include "tests/benchmarks/compare.h"

namespace voxloom {
namespace {

void comparePointwise(const Volume* input) {
  const auto threshold = itk::BinaryThresholdImageFilter<Volume, Mask>::New();
  threshold->SetLowerThreshold(0.5);
  compare("Threshold", *threshold, "image.threshold", {{"lower", 0.5}}, input);
  const auto add = itk::AddImageFilter<Volume>::New();
  add->SetConstant2(2);
  compare("Add a number", *add, "image.arithmetic", {{"value", 2}}, input);
  const auto root = itk::SqrtImageFilter<Volume, Volume>::New();
  compare("Square root", *root, "image.function", {{"function", "sqrt"}}, input);
  const auto clamp = itk::ClampImageFilter<Volume, Volume>::New();
  clamp->SetBounds(0.25, 0.75);
  compare("Clamp", *clamp, "image.clamp", {{"lower", 0.25}, {"upper", 0.75}}, input);
  const auto stretch = itk::RescaleIntensityImageFilter<Volume>::New();
  stretch->SetOutputMinimum(0);
  stretch->SetOutputMaximum(1);
  compare("Normalise", *stretch, "image.normalise", {}, input);
}

void compareGrids(const Volume* input) {
  const auto decimate = itk::ShrinkImageFilter<Volume, Volume>::New();
  decimate->SetShrinkFactors(2);
  compare("Decimate by 2", *decimate, "image.decimate", {}, input);
  const auto blocks = itk::BinShrinkImageFilter<Volume, Volume>::New();
  blocks->SetShrinkFactors(2);
  compare("Means of 2 x 2 x 2", *blocks, "image.shrink", {{"remainder", "drop"}}, input);
  const auto resample = itk::ResampleImageFilter<Volume, Volume>::New();
  const Volume::SizeType size{300, 150, 200};
  resample->SetSize(size);
  Volume::SpacingType spacing;
  for (unsigned axis = 0; axis < 3; ++axis) {
    spacing[axis] = static_cast<double>(input->GetBufferedRegion().GetSize(axis)) / static_cast<double>(size[axis]);
  }
  resample->SetOutputSpacing(spacing);
  compare("Rescale", *resample, "image.rescale", {{"size", "300,150,200"}}, input);
}

/// For a filter whose ports are not just "input" and "output".
template <class Ours, class Stock>
void compareReady(const char* name, Ours& ours, Stock& stock, const Volume* input) {
  ours.SetDevice("cpu");
  report(name, millisecondsOf(ours, input), millisecondsOf(stock, input));
}

}  // namespace

void compareToolbox(const Volume* input) {
  comparePointwise(input);
  compareGrids(input);

  const auto kernel = Volume::New();
  kernel->SetRegions(Volume::SizeType{9, 9, 1});
  kernel->Allocate();
  kernel->FillBuffer(0.1F);
  const auto convolve = ItkFilter<Volume, Volume>::New("image.convolve");
  convolve->SetNamedInput("kernel", kernel);
  const auto stockConvolve = itk::ConvolutionImageFilter<Volume>::New();
  stockConvolve->SetKernelImage(kernel);
  compareReady("Convolution, 9 x 9", *convolve, *stockConvolve, input);

  compareReady("Statistics", *ItkFilter<Volume, Volume>::New("image.statistics"),
               *itk::StatisticsImageFilter<Volume>::New(), input);
}

}  // namespace voxloom
