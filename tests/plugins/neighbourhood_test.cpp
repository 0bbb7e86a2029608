#include <itkFlatStructuringElement.h>
#include <itkGradientMagnitudeImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkGrayscaleErodeImageFilter.h>
#include <itkMedianImageFilter.h>

#include <format>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using ItkVolume = itk::Image<double, 3>;
using Element = itk::FlatStructuringElement<3>;

template <class Filter>
Image throughItk(Filter& filter, const Image& input) {
  std::vector<double> values = valuesOf(input);
  const auto volume = ItkVolume::New();
  ItkVolume::SizeType size;
  std::copy_n(input.info().size.begin(), 3, size.begin());
  volume->SetRegions(size);
  volume->SetSpacing(input.info().geometry.spacing.data());
  volume->GetPixelContainer()->SetImportPointer(values.data(), values.size());
  filter.SetInput(volume);
  filter.Update();
  const double* result = filter.GetOutput()->GetBufferPointer();
  return imageOf(input.info(), {result, result + values.size()});
}

class Neighbourhood : public DeviceTest {
 protected:
  Image apply(const char* filter, const Image& input, const Parameters& parameters) {
    return run(filter, {{"input", share(input)}}, parameters, {"output"}).image("output");
  }

  /// For floats, for whole numbers with many ties, and for those that need doubles.
  static void forEachCase(const std::function<void(const Image&, const itk::Size<3>&, const std::string&)>& check) {
    for (const auto& [type, scale] :
         {std::pair{PixelType::Float32, 1.0}, {PixelType::UInt8, 5}, {PixelType::Int32, -2e9}}) {
      const ImageInfo info{.type = type, .axes = 3, .size = {43, 19, 13, 1}};
      std::vector<double> values = valuesOf(noise(info));
      std::ranges::for_each(values, [&](double& value) { value *= scale; });
      for (const itk::Size<3>& radius : {itk::Size<3>{1, 1, 0}, {2, 2, 0}, {1, 1, 1}, {2, 2, 2}, {4, 1, 3}}) {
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

}  // namespace
}  // namespace voxloom::test
