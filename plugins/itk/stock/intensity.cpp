// Filters that change intensities and keep the picture.

#include <itkBSplineControlPointImageFilter.h>
#include <itkBilateralImageFilter.h>
#include <itkGradientAnisotropicDiffusionImageFilter.h>
#include <itkHistogramMatchingImageFilter.h>
#include <itkN4BiasFieldCorrectionImageFilter.h>
#include <itkShrinkImageFilter.h>

#include <numeric>

#include "plugins/itk/stock/channels.h"

namespace voxloom::stock {
namespace {

/// Where the field is fitted. N4 takes logarithms, so only positive pixels can count.
Image fittedPixels(const Call& call, const Image& image) {
  const std::span<const float> values = image.readOnHost<float>();
  const auto* given = call.read<std::uint8_t>("mask");
  const double mean = std::reduce(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  const double least = given == nullptr ? std::max(mean / 2, 0.0) : 0;
  Image mask(image.info().withType(PixelType::UInt8));
  const std::span<std::uint8_t> inside = mask.writeOnHost<std::uint8_t>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    inside[i] = values[i] > least && (given == nullptr || given[i] != 0) ? 1 : 0;
  }
  return mask;
}

template <class TImage>
TImage::Pointer shrunk(StockRunner& runner, const Image& image, std::optional<int> factor) {
  const auto filter = runner.make<itk::ShrinkImageFilter<TImage, TImage>>();
  filter->SetInput(toItk<TImage>(image));
  for (unsigned axis = 0; axis < TImage::ImageDimension; ++axis) {
    const Index length = image.info().size.at(axis);
    filter->SetShrinkFactor(axis, std::max<Index>(1, factor ? std::min<Index>(*factor, length / 2) : length / 48));
  }
  filter->Update();
  return filter->GetOutput();
}

template <unsigned Axes>
Image logOfField(Call& call, const Image& image, const BiasParams& params) {
  using N4 = itk::N4BiasFieldCorrectionImageFilter<Floats<Axes>, Bytes<Axes>>;
  StockRunner runner(call);
  const auto small = shrunk<Floats<Axes>>(runner, image, params.shrink);
  const auto mask = shrunk<Bytes<Axes>>(runner, fittedPixels(call, image), params.shrink);
  std::vector<float> fitted;
  for (std::size_t i = 0; i < small->GetBufferedRegion().GetNumberOfPixels(); ++i) {
    fitted.insert(fitted.end(), mask->GetBufferPointer()[i], small->GetBufferPointer()[i]);
  }
  if (isConstant(fitted) || image.info().size[0] < 2 || image.info().size[1] < 2) {
    throw Error("there is nothing to fit: it needs an area of positive pixels that differ, within the mask");
  }
  const auto n4 = runner.make<N4>();
  n4->SetInput(small);
  n4->SetMaskImage(mask);
  n4->SetNumberOfFittingLevels(params.levels);
  n4->SetMaximumNumberOfIterations(typename N4::VariableSizeArrayType(params.levels, params.iterations));
  n4->AddObserver(itk::IterationEvent(), [&](const itk::EventObject&) {
    runner.report((n4->GetCurrentLevel() + 1.0 * n4->GetElapsedIterations() / params.iterations) / (params.levels + 1));
  });
  n4->Update();

  const auto whole = toItk<Floats<Axes>>(image);
  const auto spline = runner.make<itk::BSplineControlPointImageFilter<typename N4::BiasFieldControlPointLatticeType,
                                                                      typename N4::ScalarImageType>>();
  spline->SetInput(n4->GetLogBiasFieldControlPointLattice());
  spline->SetSplineOrder(n4->GetSplineOrder());
  spline->SetSize(whole->GetLargestPossibleRegion().GetSize());
  spline->SetOrigin(whole->GetOrigin());
  spline->SetSpacing(whole->GetSpacing());
  spline->SetDirection(whole->GetDirection());
  return runner.finish(spline);
}

}  // namespace

void run(Call& call, const DiffusionParams& params) {
  forEachChannel(call, [&]<unsigned Axes>(StockRunner& runner, Floats<Axes>* input, Index) {
    const auto filter = runner.make<itk::GradientAnisotropicDiffusionImageFilter<Floats<Axes>, Floats<Axes>>>();
    filter->SetInput(input);
    filter->SetNumberOfIterations(params.iterations);
    filter->SetConductanceParameter(params.conductance);
    filter->SetTimeStep(0.999 / (2 << Axes));
    return runner.finish(filter);
  });
}

void run(Call& call, const BilateralParams& params) {
  const Image image = finiteInput(call, "input");
  const double sigma = sigmaInPixels(call, params.sigma, 1.5, image.info().size[2] > 1 ? 8 : 50);
  const double rangeSigma = params.rangeSigma.value_or(contrastOf(call, image) / 10);
  forEachChannel(call, [&]<unsigned Axes>(StockRunner& runner, Floats<Axes>* input, Index) {
    const auto filter = runner.make<itk::BilateralImageFilter<Floats<Axes>, Floats<Axes>>>();
    filter->SetInput(input);
    filter->SetDomainSigma(sigma);
    filter->SetRangeSigma(rangeSigma);
    return runner.finish(filter);
  });
}

void run(Call& call, const MatchingParams& params) {
  const Image references = componentsAsVolumes(call.executor(), finiteInput(call, "reference"));
  const ImageInfo& info = call.inputs().info("input");
  const Index count = references.info().volumes();
  if (count != 1 && count != info.components * info.volumes()) {
    throw Error(std::format("'reference' has {} channels, and 'input' {}", count, info.components * info.volumes()));
  }
  forEachChannel(call, [&]<unsigned Axes>(StockRunner& runner, Floats<Axes>* input, Index channel) {
    const Image reference =
        volumesOf(references, channel % count, 1).describedAs({.size = {references.info().voxels(), 1, 1, 1}});
    const auto filter = runner.make<itk::HistogramMatchingImageFilter<Floats<Axes>, Floats<Axes>>>();
    const Magnifier magnifier(call, reference);
    filter->SetInput(toItk<Floats<Axes>>(Magnifier(call, fromItk(input)).up(fromItk(input))));
    filter->SetReferenceImage(toItk<Floats<Axes>>(magnifier.up(reference)));
    filter->SetNumberOfHistogramLevels(4096);
    filter->SetNumberOfMatchPoints(params.points);
    filter->SetThresholdAtMeanIntensity(params.foreground);
    return magnifier.down(runner.finish(filter));
  });
}

void run(Call& call, const BiasParams& params) {
  const Image image = inPixelUnits(oneChannel(call, "input"));
  const Image logs = withAxesOf(image.info(), [&]<unsigned Axes>() { return logOfField<Axes>(call, image, params); });
  auto* field = call.write<float>("field");
  std::ranges::transform(logs.readOnHost<float>(), field, [](float value) { return std::exp(value); });
  const std::span<const float> values = image.readOnHost<float>();
  std::ranges::transform(values, std::span(field, values.size()), call.write<float>("output"), std::divides());
}

}  // namespace voxloom::stock
