#include <itkConnectedComponentImageFilter.h>
#include <itkLabelImageToStatisticsLabelMapFilter.h>
#include <itkOtsuThresholdImageFilter.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>

#include <cmath>
#include <map>

#include "tests/plugins/stock_volumes.h"

namespace voxloom::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsNan;
using ItkMask = itk::Image<std::uint8_t, 3>;
using ItkLabels = itk::Image<std::uint32_t, 3>;

class Segmentation : public VolumeTest {
 protected:
  /// The given share of pixels, where noise blurred by `sigma` is lowest.
  Image maskOf(const ImageInfo& grid, double sigma, double share) {
    std::vector<double> values = valuesOf(apply("image.gaussian", noise(grid), {{"sigma", sigma}}));
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    const double limit = sorted.at(static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1)));
    std::ranges::for_each(values, [&](double& value) { value = value <= limit ? 1 : 0; });
    return imageOf(grid.withType(PixelType::UInt8), values);
  }

  /// Rows that end before, at and after the end of a word, and masks from nearly empty to nearly full.
  void forEachMask(const std::function<void(const Image&)>& check) {
    for (const std::array<Index, 4>& size : {std::array<Index, 4>{131, 37, 19, 1},
                                             {64, 33, 9, 1},
                                             {301, 290, 1, 1},
                                             {1, 40, 35, 1},
                                             {65, 1, 150, 1},
                                             {2100, 1, 1, 1}}) {
      for (const auto& [sigma, share] : {std::pair{0.0, 1e-4}, {0, 0.15}, {0, 0.55}, {0, 0.9999}, {2, 0.4}, {5, 0.9}}) {
        const ImageInfo grid{.axes = 3, .size = size, .geometry = awkwardGeometry()};
        SCOPED_TRACE(testing::Message() << grid.sizeText() << ", sigma " << sigma << ", share " << share);
        check(maskOf(grid, sigma, share));
      }
    }
  }

  Table measure(const Image& mask, const Image& intensity) {
    return run("image.components", {{"input", share(mask)}, {"intensity", share(intensity)}}, {}, {"measurements"})
        .get<Table>("measurements");
  }

  double otsuOf(const Image& input, const Parameters& parameters = {}) {
    return run("image.otsu", {{"input", share(input)}}, parameters, {"threshold"})
        .get<Table>("threshold")
        .numbers("threshold")
        .at(0);
  }
};
ON_EACH_DEVICE(Segmentation);

/// Drops small parts, and numbers the rest in the order of their first pixels.
std::vector<double> renumbered(std::vector<double> labels, Index smallest) {
  std::map<double, Index> sizes;
  for (const double label : labels) {
    ++sizes[label];
  }
  std::map<double, std::size_t> numbers;
  for (double& label : labels) {
    const bool kept = label > 0 && sizes[label] >= smallest;
    label = kept ? static_cast<double>(numbers.try_emplace(label, numbers.size() + 1).first->second) : 0;
  }
  return labels;
}

TEST_P(Segmentation, ComponentsEqualItks) {
  forEachMask([&](const Image& mask) {
    for (const std::string connectivity : {"face", "full"}) {
      const auto stock = itk::ConnectedComponentImageFilter<ItkMask, ItkLabels>::New();
      stock->SetFullyConnected(connectivity == "full");
      const std::vector<double> expected = valuesThroughItk(*stock, mask);
      for (const Index smallest : {1, 7}) {
        const Image labels = apply("image.components", mask, {{"connectivity", connectivity}, {"smallest", smallest}});
        EXPECT_EQ(largestDifference(valuesOf(labels), renumbered(expected, smallest)), 0)
            << connectivity << " from " << smallest;
      }
    }
  });
}

TEST_P(Segmentation, MeasurementsEqualItks) {
  const ImageInfo grid{.axes = 3, .size = {70, 300, 9, 1}, .geometry = awkwardGeometry()};
  const Image mask = maskOf(grid, 1.5, 0.3);
  const Image intensity = noise(grid, 5);
  const Table table = measure(mask, intensity);
  const auto stock = itk::LabelImageToStatisticsLabelMapFilter<ItkLabels, ItkVolume>::New();
  stock->SetInput(itkCopyOf<ItkLabels>(apply("image.components", mask)));
  stock->SetFeatureImage(itkCopyOf(intensity));
  stock->Update();
  ASSERT_EQ(table.rows(), stock->GetOutput()->GetNumberOfLabelObjects());
  ASSERT_GT(table.rows(), 20);
  for (std::uint32_t row = 0; row < table.rows(); ++row) {
    const auto& part = *stock->GetOutput()->GetLabelObject(row + 1);
    const auto pixels = static_cast<double>(part.GetNumberOfPixels());
    std::map<std::string, double> expected{{"label", row + 1},
                                           {"pixels", pixels},
                                           {"volume", part.GetPhysicalSize()},
                                           {"mean", part.GetMean()},
                                           {"deviation", part.GetStandardDeviation() * std::sqrt(1 - 1 / pixels)},
                                           {"minimum", part.GetMinimum()},
                                           {"maximum", part.GetMaximum()},
                                           {"sum", part.GetSum()}};
    const auto centroid = stock->GetInput()->TransformPhysicalPointToContinuousIndex<double>(part.GetCentroid());
    for (int axis = 0; axis < 3; ++axis) {
      const std::string name(1, "xyz"[axis]);
      expected[name] = centroid[axis];
      expected["world_" + name] = part.GetCentroid()[axis];
      expected[name + "0"] = static_cast<double>(part.GetBoundingBox().GetIndex(axis));
      expected[name + "1"] = static_cast<double>(part.GetBoundingBox().GetUpperIndex()[axis] + 1);
    }
    ASSERT_EQ(table.columns().size(), expected.size());
    for (const auto& [name, value] : expected) {
      EXPECT_NEAR(table.numbers(name)[row], value, 1e-9) << name << " of label " << row + 1;
    }
  }
}

TEST_P(Segmentation, MeasurementsLeaveOutWhatIsNotFiniteAndKeepSmallDeviations) {
  const ImageInfo row{.type = PixelType::Float64, .size = {10, 1, 1, 1}, .geometry = {.spacing = {2, 3, 5}}};
  const Table table = measure(imageOf(row, {1, 1, 1, 1, 0, 1, NAN, 1, 1, -1}),
                              imageOf(row, {1e15 - 1, NAN, infinity, 1e15 + 1, 7, NAN, 7, -1e308, 1e308, 7}));
  EXPECT_THAT(table.numbers("area"), ElementsAre(24, 6, 12));
  EXPECT_THAT(table.numbers("mean"), ElementsAre(1e15, IsNan(), 0));
  EXPECT_THAT(table.numbers("deviation"), ElementsAre(1, IsNan(), DoubleEq(1e308)));
  EXPECT_THAT(table.numbers("sum"), ElementsAre(2e15, 0, 0));
  EXPECT_EQ(table.find("z"), nullptr);
}

TEST_P(Segmentation, ComponentsOfNothingAndOfBadInput) {
  const Image empty = imageOf({.size = {2, 1, 1, 1}}, {0, 0});
  EXPECT_EQ(measure(empty, empty).rows(), 0);
  EXPECT_THAT(valuesOf(apply("image.components", empty)), ElementsAre(0, 0));
  EXPECT_ERROR(measure(empty, noise({.size = {3, 1, 1, 1}})), "Resample it");
  EXPECT_ERROR(measure(empty, noise({.components = 3, .size = {2, 1, 1, 1}})), "has 3 values in each voxel");
  EXPECT_ERROR(apply("image.components", noise({.axes = 4, .size = {2, 1, 1, 2}})), "a mask has one");
}

/// ITK measures to the mask's outline, which outside the mask is the same as measuring to the mask.
std::vector<double> itkDistanceTo(const Image& mask, bool inverted) {
  std::vector<double> values = valuesOf(mask);
  std::ranges::for_each(values, [&](double& value) { value = (value > 0) != inverted ? 1 : 0; });
  const auto stock = itk::SignedMaurerDistanceMapImageFilter<ItkMask, ItkVolume>::New();
  stock->SetUseImageSpacing(true);
  stock->SetSquaredDistance(false);
  std::vector<double> distances = valuesThroughItk(*stock, imageOf(mask.info(), values));
  std::ranges::for_each(distances, [](double& distance) { distance = std::max(distance, 0.0); });
  return distances;
}

double largestRelativeDifference(const std::vector<double>& actual, const std::vector<double>& expected) {
  std::vector<double> ratios(expected.size());
  std::ranges::transform(actual, expected, ratios.begin(), [](double a, double b) { return a == b ? 1 : a / b; });
  return largestDifference(ratios, std::vector<double>(ratios.size(), 1));
}

TEST_P(Segmentation, DistancesEqualItks) {
  forEachMask([&](const Image& mask) {
    const std::vector<double> inside = itkDistanceTo(mask, true);
    const std::vector<double> outside = itkDistanceTo(mask, false);
    std::vector<double> both(inside.size());
    std::ranges::transform(outside, inside, both.begin(), std::minus());
    for (const auto& [side, expected] : {std::pair{"inside", inside}, {"outside", outside}, {"signed", both}}) {
      EXPECT_LT(largestRelativeDifference(valuesOf(apply("image.distance", mask, {{"side", side}})), expected), 3e-7)
          << side;
    }
  });
}

TEST_P(Segmentation, DistancesStayExactWhereTheirSquaresOutgrowAFloat) {
  const ImageInfo grid{.type = PixelType::UInt8, .size = {9, 30011, 1, 1}, .geometry = {.spacing = {3000, 1, 1}}};
  std::vector<double> values(grid.values());
  for (const Index pixel : {9 * 17, 9 * 18 + 1, 9 * 9000 + 8, 9 * 9003 + 8, 9 * 29000 + 2}) {
    values[pixel] = 1;
  }
  const Image mask = imageOf(grid, values);
  EXPECT_LT(largestRelativeDifference(valuesOf(apply("image.distance", mask, {{"side", "outside"}})),
                                      itkDistanceTo(mask, false)),
            3e-7);
}

TEST_P(Segmentation, ADistanceNeedsSomethingToMeasureTo) {
  const ImageInfo grid{.axes = 3, .size = {2, 1, 2, 1}};
  const Image full = imageOf(grid, {1, 1, 1, 1});
  const Image empty = imageOf(grid, {0, NAN, -1, 0});
  EXPECT_ERROR(apply("image.distance", full), "has no background");
  EXPECT_ERROR(apply("image.distance", full, {{"side", "signed"}}), "has no background");
  EXPECT_ERROR(apply("image.distance", empty, {{"side", "outside"}}), "has no mask");
  EXPECT_ERROR(apply("image.distance", empty, {{"side", "signed"}}), "has no mask");
  EXPECT_THAT(valuesOf(apply("image.distance", empty)), testing::Each(0));
  EXPECT_ERROR(apply("image.distance", Image({.type = PixelType::UInt8, .size = {(1 << 24) + 1, 1, 1, 1}})),
               "limit is 16777216");
}

/// Two overlapping heaps of unequal size, from 0 to about 250.
std::vector<double> twoHeaps(const ImageInfo& grid) {
  std::vector<double> values = valuesOf(noise(grid, 1));
  const std::vector<double> more = valuesOf(noise(grid, 2));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] + more[i]) * 70 + (i % 4 == 0 ? 110 : 0);
  }
  return values;
}

TEST_P(Segmentation, OtsuEqualsItks) {
  const ImageInfo grid{.axes = 3, .size = {131, 97, 43, 1}};
  const Image bytes = imageOf(grid.withType(PixelType::UInt8), twoHeaps(grid));
  const auto ofBytes = itk::OtsuThresholdImageFilter<ItkMask, ItkMask>::New();
  ofBytes->SetInsideValue(0);
  ofBytes->SetOutsideValue(255);
  EXPECT_TRUE(sameBytes(apply("image.otsu", bytes), throughItk(*ofBytes, bytes)));
  EXPECT_EQ(otsuOf(bytes), ofBytes->GetThreshold());

  const Image floats = imageOf(grid, twoHeaps(grid));
  for (const int bins : {16, 256}) {
    const auto ofFloats = itk::OtsuThresholdImageFilter<ItkVolume, ItkMask>::New();
    ofFloats->SetNumberOfHistogramBins(bins);
    valuesThroughItk(*ofFloats, floats);
    // ITK stretches its histogram by a hundredth of a bin.
    EXPECT_NEAR(otsuOf(floats, {{"bins", bins}}), ofFloats->GetThreshold(), 0.01 * 250 / bins);
  }
}

TEST_P(Segmentation, OtsuLeavesOutWhatIsNotFiniteAndCopesWithAnyRange) {
  const auto row = [](PixelType type, const std::vector<double>& values) {
    return imageOf({.type = type, .size = {std::ssize(values), 1, 1, 1}}, values);
  };
  const auto marked = [&](PixelType type, const std::vector<double>& values) {
    return valuesOf(apply("image.otsu", row(type, values)));
  };
  const std::vector<double> gaps{0, 4, 5, 10, NAN, NAN, NAN, NAN, -infinity, -infinity, infinity};
  EXPECT_EQ(otsuOf(row(PixelType::Float32, gaps)), otsuOf(row(PixelType::Float32, {0, 4, 5, 10})));
  EXPECT_THAT(marked(PixelType::Float32, gaps), ElementsAre(0, 0, 0, 255, 0, 0, 0, 0, 0, 0, 255));
  EXPECT_THAT(marked(PixelType::Float64, {-1.7e308, 1.7e308}), ElementsAre(0, 255));
  EXPECT_THAT(marked(PixelType::Float32, {1, 1 + 0x1p-23}), ElementsAre(0, 255));
  EXPECT_THAT(marked(PixelType::Int16, {-30000, -29000, 30000}), ElementsAre(0, 0, 255));
  EXPECT_THAT(marked(PixelType::UInt8, {255, 255}), ElementsAre(0, 0));
  EXPECT_THAT(recorder.warnings, testing::HasSubstr("none lies above"));
  EXPECT_ERROR(marked(PixelType::Float32, {NAN, infinity}), "no finite value");
}

}  // namespace
}  // namespace voxloom::test
