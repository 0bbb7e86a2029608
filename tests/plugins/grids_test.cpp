#include <itkMaximumProjectionImageFilter.h>
#include <itkMeanProjectionImageFilter.h>
#include <itkMinimumProjectionImageFilter.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkResampleImageFilter.h>
#include <itkStandardDeviationProjectionImageFilter.h>
#include <itkSumProjectionImageFilter.h>

#include <cmath>
#include <numeric>

#include "tests/plugins/stock_volumes.h"

namespace voxloom::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Pointwise;

class Grids : public VolumeTest {
 protected:
  Image resample(const Image& input, const ImageInfo& grid, const Parameters& parameters = {}) {
    return run("image.resample", {{"input", share(input)}, {"reference", share(noise(grid))}}, parameters, {"output"})
        .image("output");
  }

  std::vector<double> project(const Image& input, const char* axis, const char* statistic) {
    return valuesOf(apply("image.project", input, {{"axis", axis}, {"statistic", statistic}}));
  }
};
ON_EACH_DEVICE(Grids);

Image counting(const ImageInfo& info) {
  std::vector<double> values(info.values());
  std::iota(values.begin(), values.end(), 0);
  return imageOf(info, values);
}

TEST_P(Grids, ResamplingEqualsItks) {
  const ImageInfo oblique{.axes = 3, .size = {43, 19, 13, 1}, .geometry = awkwardGeometry()};
  const ImageInfo upright{.axes = 3,
                          .size = {37, 30, 23, 1},
                          .geometry = {.spacing = {1.03, 1.21, 1.37}, .origin = {-6.1, -22.3, 2.2}, .located = true}};
  for (const auto& [from, to] : {std::pair{oblique, upright}, {upright, oblique}}) {
    for (const auto& [type, tolerance] :
         {std::pair{PixelType::Float32, 3e-7}, {PixelType::Int16, 4e-5}, {PixelType::Float64, 1e-13}}) {
      const Image input = noise(from.withType(type));
      const auto stock = itk::ResampleImageFilter<ItkVolume, ItkVolume>::New();
      stock->SetOutputParametersFromImage(itkCopyOf(noise(to)));
      stock->SetDefaultPixelValue(-9);
      const Image linear = resample(input, to, {{"interpolation", "linear"}, {"outside", -9}});
      EXPECT_LT(largestDifference(valuesOf(linear), valuesThroughItk(*stock, input)), tolerance);
      EXPECT_EQ(linear.info().geometry, to.geometry);
      EXPECT_THAT(std::ranges::count(valuesOf(linear), -9),
                  testing::AllOf(testing::Gt(100), testing::Lt(to.voxels() - 5000)));

      stock->SetInterpolator(itk::NearestNeighborInterpolateImageFunction<ItkVolume>::New());
      EXPECT_TRUE(sameBytes(resample(input, to, {{"interpolation", "nearest"}, {"outside", -9}}),
                            imageOf(to.withType(type), valuesThroughItk(*stock, input))));
    }
  }
}

TEST_P(Grids, ResamplingOntoItsOwnGridChangesNothing) {
  const ImageInfo info{.components = 3, .axes = 4, .size = {21, 9, 5, 2}, .geometry = awkwardGeometry()};
  std::vector<double> values = valuesOf(noise(info));
  values[1000] = NAN;
  const Image result = resample(imageOf(info, values), info.map(PixelType::UInt8));
  EXPECT_EQ(result.info().size, info.size);
  EXPECT_EQ(largestDifference(valuesOf(result), values), 0);
}

TEST_P(Grids, ResamplingInventsNoLabelsUnlessAsked) {
  const ImageInfo pair{.size = {2, 1, 1, 1}, .geometry = {.unit = "mm"}};
  const ImageInfo finer{.size = {5, 1, 1, 1}, .geometry = {.spacing = {400, 1, 1}, .unit = "um"}};
  const auto resampled = [&](const ImageInfo& info, const Parameters& parameters = {}) {
    return valuesOf(resample(imageOf(info, {10, 20}), finer, parameters));
  };
  const auto isBlended = Pointwise(DoubleNear(1e-5), {10, 14, 18, 20, 0});
  EXPECT_THAT(resampled(pair), isBlended);
  EXPECT_THAT(resampled(pair.shownAs(Display::Labels)), ElementsAre(10, 10, 20, 20, 0));
  EXPECT_THAT(resampled(pair.withType(PixelType::UInt8), {{"interpolation", "linear"}}), isBlended);
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_THAT(resampled(pair.withType(PixelType::UInt8)), ElementsAre(10, 10, 20, 20, 0));
  EXPECT_THAT(recorder.warnings, HasSubstr("may be labels"));
  EXPECT_ERROR(resampled(pair.withType(PixelType::UInt8), {{"outside", -1}}), "uint8, cannot hold");
  EXPECT_ERROR(resampled({.size = {2, 1, 1, 1}, .geometry = {.unit = "deg"}}), "in deg and 'reference' in um");
}

template <template <class...> class Stock>
std::vector<double> itkProjection(const Image& input, int axis, double factor = 1) {
  const auto stock = Stock<ItkVolume, ItkVolume>::New();
  stock->SetProjectionDimension(axis);
  std::vector<double> values = valuesThroughItk(*stock, input);
  std::ranges::for_each(values, [&](double& value) { value *= factor; });
  return values;
}

TEST_P(Grids, ProjectionsEqualItks) {
  for (const PixelType type : {PixelType::Float32, PixelType::UInt8, PixelType::Int32}) {
    // The second's lines along y are few, and so are cut into pieces.
    for (const std::array<Index, 4>& size : {std::array<Index, 4>{301, 19, 37, 1}, {11, 700, 2, 1}}) {
      const Image input = noise({.type = type, .axes = 3, .size = size});
      for (const auto& [axis, name] : {std::pair{0, "x"}, {1, "y"}, {2, "z"}}) {
        SCOPED_TRACE(input.info().sizeText() + " " + std::string(nameOf(type)) + " along " + name);
        EXPECT_EQ(project(input, name, "maximum"), itkProjection<itk::MaximumProjectionImageFilter>(input, axis));
        EXPECT_EQ(project(input, name, "minimum"), itkProjection<itk::MinimumProjectionImageFilter>(input, axis));
        const double overAll = std::sqrt(1 - 1 / static_cast<double>(size.at(axis)));
        for (const auto& [statistic, expected] :
             {std::pair{"mean", itkProjection<itk::MeanProjectionImageFilter>(input, axis)},
              {"sum", itkProjection<itk::SumProjectionImageFilter>(input, axis)},
              {"deviation", itkProjection<itk::StandardDeviationProjectionImageFilter>(input, axis, overAll)}}) {
          EXPECT_LT(largestDifference(project(input, name, statistic), expected), 1e-7 * std::ranges::max(expected))
              << statistic;
        }
      }
    }
  }
}

TEST_P(Grids, ProjectionsKeepComponentsApartAlongEachAxis) {
  const Image input = counting({.components = 2, .axes = 4, .size = {2, 2, 1, 2}});
  EXPECT_THAT(project(input, "x", "maximum"), ElementsAre(2, 3, 6, 7, 10, 11, 14, 15));
  EXPECT_THAT(project(input, "y", "minimum"), ElementsAre(0, 1, 2, 3, 8, 9, 10, 11));
  EXPECT_THAT(project(input, "volumes", "mean"), ElementsAre(4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(apply("image.project", input, {{"axis", "volumes"}}).info().axes, 3);
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_EQ(project(input, "z", "sum"), valuesOf(input));
  EXPECT_THAT(recorder.warnings, HasSubstr("only one value"));
}

TEST_P(Grids, ProjectionsLeaveOutNanAndKeepSmallDeviations) {
  const ImageInfo info{.type = PixelType::Float64, .size = {3, 3, 1, 1}};
  const double large = 1e15;
  for (const auto& [axis, values] :
       {std::pair{"x", std::vector<double>{large - 1, NAN, large + 1, NAN, NAN, NAN, NAN, -3, -5}},
        {"y", {large - 1, NAN, NAN, NAN, NAN, -3, large + 1, NAN, -5}}}) {
    const Image input = imageOf(info, values);
    EXPECT_THAT(project(input, axis, "maximum"), ElementsAre(large + 1, IsNan(), -3));
    EXPECT_THAT(project(input, axis, "mean"), ElementsAre(large, IsNan(), -4));
    EXPECT_THAT(project(input, axis, "sum"), ElementsAre(2 * large, 0, -8));
    EXPECT_THAT(project(input, axis, "deviation"), ElementsAre(1, IsNan(), 1));
  }
}

TEST_P(Grids, SlicesAndProjectionsKeepTheirPlaceInTheWorld) {
  const Image input = counting({.axes = 3, .size = {7, 5, 3, 1}, .start = {4, -2, 1}, .geometry = awkwardGeometry()});
  EXPECT_ERROR(apply("image.extract", input, {{"axis", "x"}, {"slice", 3}}), "choose from 4 to 10");
  for (const auto& [axis, middle, length] : {std::tuple{"x", 7, 7}, {"y", 0, 5}, {"z", 2, 3}}) {
    const Image slice = apply("image.extract", input, {{"axis", axis}, {"slice", middle}});
    EXPECT_EQ(slice.info().size[2], 1);
    EXPECT_EQ(slice.info().voxels(), input.info().voxels() / length);
    // Each value names its pixel.
    const std::vector<double> values = valuesOf(slice);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const auto pixel = static_cast<Index>(values[i]);
      EXPECT_THAT(slice.info().geometry.worldOf({i % slice.info().size[0], i / slice.info().size[0], 0}),
                  Pointwise(DoubleNear(1e-12),
                            input.info().geometry.worldOf({4 + pixel % 7, pixel / 7 % 5 - 2, 1 + pixel / 35})));
    }
    const Image projection = apply("image.project", input, {{"axis", axis}, {"statistic", "mean"}});
    EXPECT_EQ(valuesOf(projection), values);
    EXPECT_EQ(projection.info().geometry, slice.info().geometry);

    const TemporaryFolder folder;
    for (const char* file : {"slice.nii", "slice.nrrd"}) {
      save(slice, folder / file);
      EXPECT_EQ(gridMismatch(loadImage(folder / file).info(), slice.info()), std::nullopt) << axis << " " << file;
    }
  }
}

TEST_P(Grids, ExtractTakesVolumesAndSlicesWithAllTheirComponents) {
  const Image input =
      counting({.type = PixelType::Int16, .components = 2, .axes = 4, .size = {2, 1, 2, 3}, .source = "a.nii"});
  const Image volume = apply("image.extract", input, {{"volume", 1}});
  EXPECT_THAT(valuesOf(volume), ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_EQ(volume.info().sizeText(), "2 x 1 x 2");
  EXPECT_EQ(volume.info().type, PixelType::Int16);
  EXPECT_EQ(volume.info().source, "");
  EXPECT_THAT(valuesOf(apply("image.extract", input, {{"slice", 1}})),
              ElementsAre(4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23));
  EXPECT_THAT(valuesOf(apply("image.extract", input, {{"volume", 2}, {"slice", 1}, {"axis", "x"}})),
              ElementsAre(18, 19, 22, 23));
  EXPECT_ERROR(apply("image.extract", input, {{"volume", 3}}), "choose from 0 to 2");
  EXPECT_ERROR(apply("image.extract", input, {{"slice", 1}, {"axis", "y"}}), "choose from 0 to 0");
}

}  // namespace
}  // namespace voxloom::test
