#include <itkAffineTransform.h>
#include <itkEuler2DTransform.h>
#include <itkEuler3DTransform.h>
#include <itkImageRegistrationMethodv4.h>
#include <itkMattesMutualInformationImageToImageMetricv4.h>
#include <itkRegistrationParameterScalesFromPhysicalShift.h>
#include <itkRegularStepGradientDescentOptimizerv4.h>
#include <itkResampleImageFilter.h>

#include "plugins/itk/stock/channels.h"

namespace voxloom::stock {
namespace {

template <unsigned Axes>
using Linear = itk::MatrixOffsetTransformBase<double, Axes, Axes>;

/// The unit of length while aligning. The optimiser measures its steps alike in radians and in that unit, and a turn of
/// one radian moves the image's edge by about this much.
double radiusOf(const ImageInfo& info) {
  const auto length = [&](int axis) {
    return static_cast<double>(info.size.at(axis) - 1) * info.geometry.spacing.at(axis);
  };
  return std::hypot(length(0), length(1), length(2)) / 3;
}

/// Weighted by how far each pixel is above the lowest, which suits CT's negative values too.
template <unsigned Axes>
itk::Point<double, Axes> centreOf(const Floats<Axes>& image) {
  const std::span values(image.GetBufferPointer(), image.GetBufferedRegion().GetNumberOfPixels());
  const double lowest = std::ranges::min(values);
  itk::ContinuousIndex<double, Axes> sum{};
  sum.Fill(0);
  double total = 0;
  for (itk::ImageRegionConstIteratorWithIndex<Floats<Axes>> pixel(&image, image.GetBufferedRegion()); !pixel.IsAtEnd();
       ++pixel) {
    total += pixel.Get() - lowest;
    for (unsigned axis = 0; axis < Axes; ++axis) {
      sum[axis] += (pixel.Get() - lowest) * static_cast<double>(pixel.GetIndex()[axis]);
    }
  }
  std::ranges::for_each(sum, [&](double& part) { part /= total; });
  return image.template TransformContinuousIndexToPhysicalPoint<double>(sum);
}

/// Improves the transform on images that are blurred and thinned to every so many of the finest pixels.
template <unsigned Axes>
void improve(Call& call, StockRunner& runner, const Floats<Axes>* fixed, const Floats<Axes>* moving,
             Linear<Axes>* transform, int thinning, int iterations) {
  using Metric = itk::MattesMutualInformationImageToImageMetricv4<Floats<Axes>, Floats<Axes>>;
  using Method = itk::ImageRegistrationMethodv4<Floats<Axes>, Floats<Axes>>;
  const double mostSamples = std::max(20000.0 / thinning, 5000.0);
  const ImageInfo& info = call.inputs().info("fixed");
  const double step = thinning * finestSpacing(info) / radiusOf(info);

  const auto metric = Metric::New();
  metric->SetNumberOfHistogramBins(32);
  metric->SetUseFixedImageGradientFilter(false);
  metric->SetUseMovingImageGradientFilter(false);
  metric->SetMaximumNumberOfWorkUnits(1);  // threads would add up in a different order each time
  const auto scales = itk::RegistrationParameterScalesFromPhysicalShift<Metric>::New();
  scales->SetMetric(metric);
  const auto optimiser = itk::RegularStepGradientDescentOptimizerv4<double>::New();
  optimiser->SetScalesEstimator(scales);
  optimiser->SetDoEstimateLearningRateOnce(false);
  optimiser->SetLearningRate(step);
  optimiser->SetMinimumStepLength(step / 1000);
  optimiser->SetRelaxationFactor(0.8);
  optimiser->SetGradientMagnitudeTolerance(0);
  optimiser->SetNumberOfIterations(iterations);
  optimiser->AddObserver(itk::IterationEvent(), [&](const itk::EventObject&) {
    runner.report(static_cast<double>(optimiser->GetCurrentIteration()) / iterations);
  });

  const auto method = Method::New();
  method->SetFixedImage(fixed);
  method->SetMovingImage(moving);
  method->SetMetric(metric);
  method->SetOptimizer(optimiser);
  method->SetInitialTransform(transform);
  method->InPlaceOn();
  method->SetNumberOfLevels(1);
  method->SetShrinkFactorsPerLevel(typename Method::ShrinkFactorsArrayType(1, 1));
  method->SetSmoothingSigmasPerLevel(typename Method::SmoothingSigmasArrayType(1, step / 2));
  method->SetMetricSamplingStrategy(Method::MetricSamplingStrategyEnum::RANDOM);
  method->SetMetricSamplingPercentage(std::min(1.0, mostSamples / static_cast<double>(info.voxels())));
  method->MetricSamplingReinitializeSeed(static_cast<int>(call.context().seed % 1000003));
  method->Update();
}

/// The rows of the matrix that takes a point of the fixed image's world to the moving image's.
template <unsigned Axes>
Table tableOf(const Linear<Axes>& transform, double unit) {
  std::vector<Table::Column> columns;
  for (unsigned column = 0; column <= Axes; ++column) {
    Table::Numbers cells(Axes);
    for (unsigned row = 0; row < Axes; ++row) {
      cells[row] = column < Axes ? transform.GetMatrix()(row, column) : transform.GetOffset()[row] * unit;
    }
    columns.push_back({.name = column < Axes ? std::array{"x", "y", "z"}.at(column) : "offset", .cells = cells});
  }
  return Table(columns);
}

template <unsigned Axes>
void align(Call& call, const Image& fixedPixels, const Image& movingPixels, const RegistrationParams& params) {
  const double unit = radiusOf(fixedPixels.info());
  const auto fixed = toItk<Floats<Axes>>(fixedPixels);
  const auto moving = toItk<Floats<Axes>>(movingPixels);
  for (const auto& image : {fixed, moving}) {
    image->SetSpacing(image->GetSpacing() / unit);
    image->SetOrigin((image->GetOrigin().GetVectorFromOrigin() / unit).data());
  }
  typename Linear<Axes>::Pointer transform =
      std::conditional_t<Axes == 2, itk::Euler2DTransform<>, itk::Euler3DTransform<>>::New().GetPointer();
  transform->SetCenter(centreOf(*fixed));
  if (params.start == Start::Centres) {
    transform->SetTranslation(centreOf(*moving) - transform->GetCenter());
  }
  StockRunner runner(call);
  const auto longest = static_cast<double>(std::ranges::max(fixedPixels.info().region().size));
  const int coarsest = std::max(1, static_cast<int>(std::log2(longest / 16)));
  for (int level = coarsest; level >= 0; --level) {
    runner.span((coarsest - level) / (coarsest + 2.0), (coarsest - level + 1) / (coarsest + 2.0));
    improve<Axes>(call, runner, fixed, moving, transform, 1 << level, params.iterations);
    if (level == coarsest && params.transform == Freedom::Affine) {
      const auto affine = itk::AffineTransform<double, Axes>::New();
      affine->SetCenter(transform->GetCenter());
      affine->SetMatrix(transform->GetMatrix());
      affine->SetTranslation(transform->GetTranslation());
      transform = affine.GetPointer();
      improve<Axes>(call, runner, fixed, moving, transform, 1 << level, params.iterations);
    }
  }
  call.setOutput("matrix", share(tableOf(*transform, unit)));
  const auto resample = runner.make<itk::ResampleImageFilter<Floats<Axes>, Floats<Axes>>>();
  resample->SetInput(moving);
  resample->SetTransform(transform);
  resample->SetOutputParametersFromImage(fixed);
  resample->SetDefaultPixelValue(static_cast<float>(finiteRange(call.executor(), movingPixels).lowest));
  setOutput(call, "output", runner.finish(resample));
}

}  // namespace

void run(Call& call, const RegistrationParams& params) {
  const Image fixed = oneChannel(call, "fixed");
  const Image moving = oneChannel(call, "moving");
  if ((fixed.info().size[2] > 1) != (moving.info().size[2] > 1)) {
    throw Error("one image is 2-D and the other 3-D");
  }
  const auto [unit, otherUnit] = std::pair(fixed.info().geometry.unit, moving.info().geometry.unit);
  if (!unit.empty() && !otherUnit.empty() && unit != otherUnit) {
    throw Error(std::format("'fixed' is in {} and 'moving' in {}; give both one unit", unit, otherUnit));
  }
  if (isConstant(fixed.readOnHost<float>()) || isConstant(moving.readOnHost<float>())) {
    throw Error("an image of one value cannot be aligned");
  }
  withAxesOf(fixed.info(), [&]<unsigned Axes>() { align<Axes>(call, fixed, moving, params); });
}

}  // namespace voxloom::stock
