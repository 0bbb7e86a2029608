// Filters that find edges and tubes.

#include <itkCannyEdgeDetectionImageFilter.h>
#include <itkHessianRecursiveGaussianImageFilter.h>
#include <itkHessianToObjectnessMeasureImageFilter.h>

#include "plugins/itk/stock/channels.h"

namespace voxloom::stock {
namespace {

template <unsigned Axes>
Image vesselnessAt(StockRunner& runner, const Floats<Axes>* input, double sigma, double contrast, bool dark) {
  using Hessians = itk::Image<itk::SymmetricSecondRankTensor<double, Axes>, Axes>;
  const auto hessian = runner.make<itk::HessianRecursiveGaussianImageFilter<Floats<Axes>, Hessians>>();
  hessian->SetInput(input);
  hessian->SetSigma(sigma);
  const auto measure = runner.make<itk::HessianToObjectnessMeasureImageFilter<Hessians, Floats<Axes>>>();
  measure->SetInput(hessian->GetOutput());
  measure->SetObjectDimension(1);
  measure->SetBrightObject(!dark);
  measure->SetScaleObjectnessMeasure(false);
  // Across a tube as wide as the scale, sigma² times the second derivative is about a third of its contrast.
  measure->SetGamma(contrast / 6 / (sigma * sigma));
  return runner.finish(measure);
}

}  // namespace

void run(Call& call, const CannyParams& params) {
  const Image image = inPixelUnits(oneChannel(call, "input"));
  const double sigma = sigmaInPixels(call, params.sigma, 1.5, 6);  // ITK cuts its kernel at 32 pixels
  const double contrast = contrastOf(call, image);
  const double upper = params.upper.value_or(std::max(contrast / 20, params.lower.value_or(0)));
  if (params.lower > upper) {
    throw UsageError("'lower' is above 'upper'");
  }
  const Magnifier magnifier(call, image);
  StockRunner runner(call);
  const Image edges = withAxesOf(image.info(), [&]<unsigned Axes>() {
    const auto filter = runner.make<itk::CannyEdgeDetectionImageFilter<Floats<Axes>, Floats<Axes>>>();
    filter->SetInput(toItk<Floats<Axes>>(magnifier.up(image)));
    filter->SetVariance(sigma * sigma);
    filter->SetUpperThreshold(magnifier.up(upper));
    filter->SetLowerThreshold(magnifier.up(params.lower.value_or(upper / 2)));
    return runner.finish(filter);
  });
  setOutput(call, "output", asMask(call.executor(), edges));
}

void run(Call& call, const VesselParams& params) {
  const Image image = inPixelUnits(oneChannel(call, "input"));
  std::vector<double> sigmas = params.sigmas.value_or(std::vector{1.0, 2.0, 4.0});
  if (params.sigmas) {
    std::ranges::for_each(sigmas, [&](double& sigma) { sigma = sigmaInPixels(call, sigma, 0); });
  }
  const double contrast = params.contrast.value_or(contrastOf(call, image));
  const std::span best(call.write<float>("output"), image.info().voxels());
  std::ranges::fill(best, 0);
  StockRunner runner(call);
  const double share = 1 / static_cast<double>(sigmas.size());
  for (double done = 0; const double sigma : sigmas) {
    runner.span(done, std::min(done + share, 1.0));
    done += share;
    const Image measure = withAxesOf(image.info(), [&]<unsigned Axes>() {
      return vesselnessAt<Axes>(runner, toItk<Floats<Axes>>(image), sigma, contrast, params.dark);
    });
    std::ranges::transform(best, measure.readOnHost<float>(), best.begin(),
                           [](float a, float b) { return std::max(a, b); });
  }
}

}  // namespace voxloom::stock
