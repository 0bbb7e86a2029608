#include <itkFlatStructuringElement.h>
#include <itkGradientMagnitudeImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkGrayscaleErodeImageFilter.h>
#include <itkMedianImageFilter.h>

#include <format>
#include <numbers>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/plugins/stock_volumes.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using Element = itk::FlatStructuringElement<3>;

class Neighbourhood : public VolumeTest {
 protected:
  /// For floats, for whole numbers with many ties, and for those that need doubles.
  static void forEachCase(const std::function<void(const Image&, const itk::Size<3>&, const std::string&)>& check) {
    for (const auto& [type, scale] :
         {std::pair{PixelType::Float32, 1.0}, {PixelType::UInt8, 5}, {PixelType::Int32, -2e9}}) {
      const ImageInfo info{.type = type, .axes = 3, .size = {43, 19, 13, 1}};
      std::vector<double> values = valuesOf(noise(info));
      std::ranges::for_each(values, [&](double& value) { value *= scale; });
      for (const itk::Size<3>& radius :
           {itk::Size<3>{1, 1, 0}, {2, 2, 0}, {1, 1, 1}, {2, 2, 2}, {4, 1, 3}, {3, 3, 0}, {4, 4, 0}, {5, 5, 0}}) {
        const std::string text = std::format("{},{},{}", radius[0], radius[1], radius[2]);
        SCOPED_TRACE(text + " " + std::string(nameOf(type)));
        check(imageOf(info, values), radius, text);
      }
    }
  }
};
ON_EACH_DEVICE(Neighbourhood);

TEST_P(Neighbourhood, TheMedianEqualsItks) {
  forEachCase([&](const Image& input, const itk::Size<3>& radius, const std::string& text) {
    const auto median = itk::MedianImageFilter<ItkVolume, ItkVolume>::New();
    median->SetRadius(radius);
    EXPECT_TRUE(sameBytes(apply("image.median", input, {{"radius", text}}), throughItk(*median, input)));
  });
}

TEST_P(Neighbourhood, MorphologyEqualsItks) {
  forEachCase([&](const Image& input, const itk::Size<3>& radius, const std::string& text) {
    for (const auto& [shape, element] : {std::pair{"box", Element::Box(radius)}, {"ball", Element::Ball(radius)}}) {
      const auto dilate = itk::GrayscaleDilateImageFilter<ItkVolume, ItkVolume, Element>::New();
      const auto erode = itk::GrayscaleErodeImageFilter<ItkVolume, ItkVolume, Element>::New();
      dilate->SetKernel(element);
      erode->SetKernel(element);
      // ITK's default for boxes goes wrong when a radius is 0.
      dilate->SetAlgorithm(itk::MathematicalMorphologyEnums::Algorithm::HISTO);
      erode->SetAlgorithm(itk::MathematicalMorphologyEnums::Algorithm::HISTO);
      const Image grown = throughItk(*dilate, input);
      const Image shrunk = throughItk(*erode, input);
      for (const auto& [operation, expected] : {std::pair{"dilate", grown},
                                                {"erode", shrunk},
                                                {"open", throughItk(*dilate, shrunk)},
                                                {"close", throughItk(*erode, grown)}}) {
        EXPECT_TRUE(sameBytes(
            apply("image.morphology", input, {{"radius", text}, {"shape", shape}, {"operation", operation}}), expected))
            << shape << " " << operation;
      }
    }
  });
}

/// Stamps the shape around each pixel that is above 0.
std::vector<double> plainDilation(const Image& image, const Vector3<Index>& radius, bool round) {
  const ImageInfo& info = image.info();
  const std::vector<double> values = valuesOf(image);
  const auto placeOf = [&](Index i) {
    const Index pixel = i / info.components;
    return std::array{pixel % info.size[0], pixel / info.size[0] % info.size[1],
                      pixel / info.size[0] / info.size[1] % info.size[2],
                      pixel / info.voxels() * info.components + i % info.components};
  };
  std::vector<double> grown = values;
  for (Index seed = 0; seed < std::ssize(values); ++seed) {
    for (Index i = 0; values[seed] > 0 && i < std::ssize(values); ++i) {
      const std::array from = placeOf(seed);
      const std::array to = placeOf(i);
      double norm = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double share = std::pow(
            static_cast<double>(to.at(axis) - from.at(axis)) / (static_cast<double>(radius.at(axis)) + 0.5), 2);
        norm = round ? norm + share : std::max(norm, share);
      }
      grown[i] = from[3] == to[3] && norm <= 1 ? std::max(grown[i], values[seed]) : grown[i];
    }
  }
  return grown;
}

TEST_P(Neighbourhood, LargeShapesGrowExactlyFromSpecksAtEdgesAndWithin) {
  using enum PixelType;
  for (const ImageInfo& info : {ImageInfo{.type = UInt8, .components = 3, .axes = 3, .size = {1400, 5, 2, 1}},
                                {.type = Int16, .axes = 4, .size = {90, 41, 7, 2}},
                                {.type = UInt16, .axes = 3, .size = {7, 70, 45, 1}},
                                {.type = Float32, .axes = 3, .size = {1100, 35, 2, 1}}}) {
    std::vector<double> specks(info.values());
    for (Index speck = 0; speck < 9; ++speck) {
      specks[speck == 8 ? info.values() - 1 : speck * speck * 104729 % info.values()] = static_cast<double>(speck + 1);
    }
    const Image input = imageOf(info, specks);
    for (const Vector3<Index>& radius :
         {Vector3<Index>{0, 0, 0}, {1, 1, 1}, {0, 7, 0}, {0, 0, 19}, {60, 1, 1}, {9, 6, 5}, {17, 33, 0}}) {
      for (const bool round : {false, true}) {
        const std::string text = std::format("{},{},{}", radius[0], radius[1], radius[2]);
        EXPECT_EQ(largestDifference(
                      valuesOf(apply("image.morphology", input, {{"radius", text}, {"shape", round ? "ball" : "box"}})),
                      plainDilation(input, radius, round)),
                  0)
            << nameOf(info.type) << " " << text << " " << round;
      }
    }
  }
}

TEST_P(Neighbourhood, TheGradientMagnitudeEqualsItksOfTheBlurredImage) {
  for (const Index slices : {1, 13}) {
    const Image input = noise({.axes = 3, .size = {43, 19, slices, 1}, .geometry = {.spacing = {0.5, 1, 3}}});
    for (const double sigma : {0.0, 1.5}) {
      const auto gradient = itk::GradientMagnitudeImageFilter<ItkVolume, ItkVolume>::New();
      const Image expected = throughItk(*gradient, apply("image.gaussian", input, {{"sigma", sigma}}));
      EXPECT_LT(
          largestDifference(valuesOf(apply("image.gradient-magnitude", input, {{"sigma", sigma}})), valuesOf(expected)),
          3e-7);
    }
  }
}

TEST_P(Neighbourhood, ABlurFarBelowAPixelSaysSo) {
  const Image scene = noise({.size = {5, 5, 1, 1}, .geometry = {.spacing = {10, 10, 1}}});
  EXPECT_FALSE(sameBytes(apply("image.gaussian", scene, {{"sigma", 5.0}}), scene));
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_TRUE(sameBytes(apply("image.gaussian", scene, {}), scene));
  EXPECT_THAT(recorder.warnings, testing::HasSubstr("nothing is blurred"));
}

TEST_P(Neighbourhood, ComponentsAndVolumesStayApart) {
  const Image input =
      imageOf({.components = 2, .axes = 4, .size = {3, 1, 1, 2}}, {1, 40, 9, 10, 2, 20, 5, 7, 6, 8, 0, 9});
  EXPECT_THAT(valuesOf(apply("image.median", input, {})), ElementsAre(1, 40, 2, 20, 2, 20, 5, 7, 5, 8, 0, 9));
}

TEST_P(Neighbourhood, NanAndInfinityFollowTheirRules) {
  const double nan = std::nan("");
  const Image input = imageOf({.size = {7, 1, 1, 1}}, {-infinity, 3, nan, 5, nan, nan, nan});
  for (const char* radius : {"1", "1,0"}) {
    EXPECT_THAT(valuesOf(apply("image.median", input, {{"radius", radius}})),
                ElementsAre(-infinity, 3, 5, infinity, infinity, infinity, infinity));
  }
  for (const char* shape : {"box", "ball"}) {
    EXPECT_EQ(
        largestDifference(valuesOf(apply("image.morphology", input, {{"shape", shape}})), {3, 3, 5, 5, 5, nan, nan}),
        0);
  }
}

/// The value at an offset from pixel `i` of one volume, or the nearest one inside.
double nearby(const std::vector<double>& values, const ImageInfo& info, Index i, const Vector3<Index>& offset) {
  Index other = 0;
  Index stride = 1;
  for (int axis = 0; axis < 3; stride *= info.size.at(axis++)) {
    other += std::clamp<Index>(i / stride % info.size.at(axis) + offset.at(axis), 0, info.size.at(axis) - 1) * stride;
  }
  return values[other];
}

std::vector<double> plainLee(const Image& image, const Vector3<Index>& radius, double looks) {
  const std::vector<double> values = valuesOf(image);
  std::vector<double> result;
  for (Index i = 0; i < std::ssize(values); ++i) {
    std::vector<double> box;
    for (Index z = -radius[2]; z <= radius[2]; ++z) {
      for (Index y = -radius[1]; y <= radius[1]; ++y) {
        for (Index x = -radius[0]; x <= radius[0]; ++x) {
          box.push_back(nearby(values, image.info(), i, {x, y, z}));
        }
      }
    }
    const double centre = mean(box);
    std::ranges::for_each(box, [&](double& value) { value = std::pow(value - centre, 2); });
    result.push_back(centre + std::max(1 - centre * centre / looks / mean(box), 0.0) * (values[i] - centre));
  }
  return result;
}

TEST_P(Neighbourhood, LeesFilterMatchesThePlainFormula) {
  for (const auto& [type, tolerance] :
       {std::pair{PixelType::Float32, 3e-6}, {PixelType::UInt8, 4e-4}, {PixelType::Float64, 1e-14}}) {
    const Image input = noise({.type = type, .axes = 3, .size = {43, 19, 5, 1}});
    for (const Vector3<Index>& radius :
         {Vector3<Index>{1, 1, 0}, {2, 2, 0}, {3, 3, 0}, {1, 1, 1}, {2, 2, 2}, {5, 2, 0}, {2, 1, 2}}) {
      // Uniform noise has three looks, so some boxes keep part of their pixel and others none.
      const std::string text = std::format("{},{},{}", radius[0], radius[1], radius[2]);
      EXPECT_LT(largestDifference(valuesOf(apply("image.lee", input, {{"radius", text}, {"looks", 3.3}})),
                                  plainLee(input, radius, 3.3)),
                tolerance)
          << text << " " << nameOf(type);
    }
  }
}

/// Cut only where it no longer matters.
std::vector<double> plainWideGaussian(const Image& image, double sigma) {
  std::vector<double> values = valuesOf(image);
  for (int axis = 0; axis < 3; ++axis) {
    const double pixels = sigma / image.info().geometry.spacing.at(axis);
    std::vector<double> sums(values.size());
    Vector3<Index> offset{};
    for (Index& step = offset.at(axis) = -std::lround(6 * pixels); step <= std::lround(6 * pixels); ++step) {
      const double weight =
          std::exp(-std::pow(static_cast<double>(step) / pixels, 2) / 2) / pixels / std::sqrt(2 * std::numbers::pi);
      for (Index i = 0; i < std::ssize(values); ++i) {
        sums[i] += weight * nearby(values, image.info(), i, offset);
      }
    }
    values = sums;
  }
  return values;
}

TEST_P(Neighbourhood, AWideGaussianMatchesThePlainSumAtStepsAndInNoise) {
  const ImageInfo info{.axes = 3, .size = {11, 75, 41, 1}, .geometry = {.spacing = {4, 1, 1.2}}};
  std::vector<double> steps(info.values());
  for (Index i = 0; i < std::ssize(steps); ++i) {
    steps[i] = i / 11 % 75 > 40 && i / 11 / 75 < 17 ? 1 : 0;
  }
  for (const Image& input : {noise(info), imageOf(info, steps)}) {
    for (const double sigma : {5.0, 6.35, 6.4, 7.7, 20.0}) {
      EXPECT_LT(largestDifference(valuesOf(apply("image.gaussian", input, {{"sigma", sigma}})),
                                  plainWideGaussian(input, sigma)),
                1e-4)
          << sigma;
    }
  }
}

TEST_P(Neighbourhood, TilesOfAWideGaussianEqualTheWholeEvenBesideNan) {
  const ImageInfo info{.components = 2, .axes = 3, .size = {5, 190, 131, 1}, .start = {0, -9, 2}};
  std::vector<double> values = valuesOf(noise(info));
  values[Index{2} * 5 * 130] = NAN;
  const Ports inputs{{"input", share(imageOf(info, values))}};
  const Parameters parameters{{"sigma", 7.0}};
  const Image whole = run("image.gaussian", inputs, parameters, {"output"}).image("output");
  for (const Region& region : {Region{{0, 61, 57}, {5, 9, 6}}, {{1, -9, 2}, {2, 1, 1}}, {{0, 150, 120}, {5, 31, 13}}}) {
    const Ports tile = executeRegion(defaultRegistry().filter("image.gaussian"), inputs, parameters, {"output"},
                                     {executor(), recorder}, region);
    EXPECT_EQ(largestDifference(valuesOf(tile.image("output")), valuesOf(cropped(executor(), whole, region))), 0);
  }
}

}  // namespace
}  // namespace voxloom::test
