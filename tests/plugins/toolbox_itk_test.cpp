// The toolbox beside stock ITK, values and geometry alike.

#include <itkBinShrinkImageFilter.h>
#include <itkBinaryMagnitudeImageFilter.h>
#include <itkClampImageFilter.h>
#include <itkConstantBoundaryCondition.h>
#include <itkConvolutionImageFilter.h>
#include <itkNearestNeighborExtrapolateImageFunction.h>
#include <itkPasteImageFilter.h>
#include <itkResampleImageFilter.h>
#include <itkRescaleIntensityImageFilter.h>
#include <itkStatisticsImageFilter.h>

#include "framework/itk/image_access.h"
#include "tests/plugins/stock_volumes.h"
#include "tests/plugins/toolbox.h"

namespace voxloom::test {
namespace {

class ToolboxAndItk : public ToolboxTest {
 protected:
  void expectSame(const Image& ours, itk::ImageToImageFilter<ItkVolume, ItkVolume>& stock) const {
    stock.SetInput(itkCopyOf(input));
    stock.Update();
    const Image theirs = ItkImageAccessTo<ItkVolume>::get().borrow(*stock.GetOutput());
    EXPECT_LT(largestDifference(valuesOf(ours), valuesOf(theirs)), 1e-12);
    for (const Vector3<Index>& corner : {Vector3<Index>{0, 0, 0}, {5, 7, 9}}) {
      EXPECT_THAT(ours.info().geometry.worldOf(corner),
                  testing::Pointwise(testing::DoubleNear(1e-12), theirs.info().geometry.worldOf(corner)));
    }
  }

  ImageInfo grid{.type = PixelType::Float64,
                 .axes = 3,
                 .size = {43, 19, 13, 1},
                 .geometry = {.spacing = {0.5, 1, 3},
                              .origin = {7, -2, 1},
                              .direction = {{{0.6, -0.8, 0}, {0.8, 0.6, 0}, {0, 0, 1}}},
                              .located = true}};
  Image input = noise(grid);
  Image small = noise(grid.withRegion({.size = {5, 4, 3}}), 2);
};
ON_EACH_DEVICE(ToolboxAndItk);

TEST_P(ToolboxAndItk, Convolution) {
  const Image kernel = noise(grid.withRegion({.size = {5, 7, 3}}), 2);
  const auto stock = itk::ConvolutionImageFilter<ItkVolume>::New();
  stock->SetKernelImage(itkCopyOf(kernel));
  expectSame(apply("convolve", input, {}, {{"kernel", share(kernel)}}), *stock);
  itk::ConstantBoundaryCondition<ItkVolume> zeros;
  stock->SetBoundaryCondition(&zeros);
  expectSame(apply("convolve", input, {{"border", "zero"}}, {{"kernel", share(kernel)}}), *stock);
}

TEST_P(ToolboxAndItk, BlockMeans) {
  const auto stock = itk::BinShrinkImageFilter<ItkVolume, ItkVolume>::New();
  stock->SetShrinkFactors(itk::FixedArray<unsigned, 3>({2, 5, 3}));
  expectSame(apply("shrink", input, {{"factor", "2,5,3"}, {"remainder", "drop"}}), *stock);
}

TEST_P(ToolboxAndItk, RescalingKeepsEachValuesPlaceInTheWorld) {
  const Image ours = apply("rescale", input, {{"size", "100,7,14"}});
  const auto stock = itk::ResampleImageFilter<ItkVolume, ItkVolume>::New();
  stock->SetOutputParametersFromImage(itkCopyOf(ours));
  stock->SetExtrapolator(itk::NearestNeighborExtrapolateImageFunction<ItkVolume, double>::New());
  expectSame(ours, *stock);
}

TEST_P(ToolboxAndItk, PointwiseFilters) {
  const Image operand = noise(grid, 2);
  const auto energy = itk::BinaryMagnitudeImageFilter<ItkVolume, ItkVolume, ItkVolume>::New();
  energy->SetInput2(itkCopyOf(operand));
  expectSame(apply("arithmetic", input, {{"operation", "energy"}}, {{"operand", share(operand)}}), *energy);
  const Parameters bounds{{"lower", 0.25}, {"upper", 0.5}};
  const auto clamp = itk::ClampImageFilter<ItkVolume, ItkVolume>::New();
  clamp->SetBounds(0.25, 0.5);
  expectSame(apply("clamp", input, bounds), *clamp);
  const auto stretch = itk::RescaleIntensityImageFilter<ItkVolume>::New();
  stretch->SetOutputMinimum(0.25);
  stretch->SetOutputMaximum(0.5);
  expectSame(apply("normalise", input, bounds), *stretch);
}

TEST_P(ToolboxAndItk, Paste) {
  const auto stock = itk::PasteImageFilter<ItkVolume>::New();
  stock->SetSourceImage(itkCopyOf(small));
  stock->SetSourceRegion(stock->GetSourceImage()->GetLargestPossibleRegion());
  stock->SetDestinationIndex({40, 3, 2});
  expectSame(apply("paste", input, {{"at", "40,3,2"}}, {{"patch", share(small)}}), *stock);
}

TEST_P(ToolboxAndItk, Statistics) {
  const auto stock = itk::StatisticsImageFilter<ItkVolume>::New();
  stock->SetInput(itkCopyOf(input));
  stock->Update();
  const double deviation = stock->GetSigma() * std::sqrt(1 - 1 / static_cast<double>(grid.values()));
  for (const auto& [port, expected] : {std::pair{"minimum", stock->GetMinimum()},
                                       {"maximum", stock->GetMaximum()},
                                       {"sum", stock->GetSum()},
                                       {"mean", stock->GetMean()},
                                       {"deviation", deviation}}) {
    EXPECT_NEAR(valuesFrom("statistics", input, {}, {}, port).at(0), expected, 1e-13 * expected) << port;
  }
}

}  // namespace
}  // namespace voxloom::test
