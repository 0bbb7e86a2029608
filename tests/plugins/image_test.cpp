#include <cmath>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;

class ImagePlugin : public DeviceTest {
 protected:
  Image apply(std::string_view filter, const Image& input, const Parameters& parameters) {
    return run(filter, {{"input", share(input)}}, parameters, {"output"}).image("output");
  }
};
ON_EACH_DEVICE(ImagePlugin);

/// The whole 3-D sum for each pixel, with nothing separated.
std::vector<double> plainGaussian(const Image& image, double sigma) {
  const ImageInfo& info = image.info();
  const std::vector<double> input = valuesOf(image);
  const auto& spacing = info.geometry.spacing;
  const auto reach = [&](int axis) { return std::lround(4 * sigma / spacing[axis]); };
  std::vector<double> output(input.size());
  for (Index i = 0; i < std::ssize(input); ++i) {
    const Index pixel = i / info.components;
    const std::array at{pixel % info.size[0], pixel / info.size[0] % info.size[1],
                        pixel / info.size[0] / info.size[1] % info.size[2]};
    const auto clamped = [&](int axis, Index offset) {
      return std::clamp<Index>(at[axis] + offset, 0, info.size[axis] - 1);
    };
    const auto square = [&](int axis, Index offset) {
      return std::pow(static_cast<double>(offset) * spacing[axis] / sigma, 2);
    };
    double total = 0;
    for (Index z = -reach(2); z <= reach(2); ++z) {
      for (Index y = -reach(1); y <= reach(1); ++y) {
        for (Index x = -reach(0); x <= reach(0); ++x) {
          const double weight = std::exp(-(square(0, x) + square(1, y) + square(2, z)) / 2);
          const Index other = pixel / info.voxels() * info.voxels() +
                              (clamped(2, z) * info.size[1] + clamped(1, y)) * info.size[0] + clamped(0, x);
          output[i] += weight * input[other * info.components + i % info.components];
          total += weight;
        }
      }
    }
    output[i] /= total;
  }
  return output;
}

TEST_P(ImagePlugin, GaussianMatchesThePlainSum) {
  const std::vector<ImageInfo> layouts{
      {.size = {67, 19, 1, 1}, .geometry = {.spacing = {1, 1, 100}}},
      {.type = PixelType::UInt8, .components = 3, .size = {29, 9, 1, 1}},
      {.type = PixelType::Float64, .axes = 3, .size = {21, 10, 9, 1}, .geometry = {.spacing = {0.8, 1.5, 4}}},
      {.axes = 4, .size = {3, 2, 5, 2}},
      {.size = {2500, 2, 1, 1}, .geometry = {.spacing = {1, 2, 100}}}};
  for (const ImageInfo& info : layouts) {
    const Image input = noise(info);
    const double tolerance = info.type == PixelType::Float64 ? 1e-13 : 1e-6 * std::ranges::max(valuesOf(input));
    EXPECT_LT(largestDifference(valuesOf(apply("image.gaussian", input, {{"sigma", 1.7}})), plainGaussian(input, 1.7)),
              tolerance)
        << info.sizeText();
  }
}

TEST_P(ImagePlugin, GaussianSpreadsNanOnlyAsFarAsItReaches) {
  std::vector<double> column(21, 1);
  column[10] = NAN;
  for (const std::array<Index, 4> size : {std::array<Index, 4>{21, 1, 1, 1}, {1, 21, 1, 1}}) {
    const std::vector<double> result =
        valuesOf(apply("image.gaussian", imageOf({.size = size}, column), {{"sigma", 1}}));
    EXPECT_EQ(std::ranges::count_if(result, [](double value) { return std::isnan(value); }), 9);
  }
}

TEST_P(ImagePlugin, GaussianRefusesAnAbsurdWidth) {
  EXPECT_ERROR(apply("image.gaussian", noise({.size = {4, 4, 1, 1}}), {{"sigma", 1e30}}), "limit of 10000 pixels");
}

TEST_P(ImagePlugin, ThresholdIsExactInEveryType) {
  const auto marked = [&](PixelType type, const std::vector<double>& values, const Parameters& bounds) {
    return valuesOf(apply("image.threshold", imageOf({.type = type, .size = {3, 1, 1, 1}}, values), bounds));
  };
  EXPECT_THAT(marked(PixelType::Float32, {0.1, 0.11, NAN}, {{"upper", 0.1}}), ElementsAre(255, 0, 0));
  EXPECT_THAT(marked(PixelType::Float64, {1, 1 + 1e-12, infinity}, {{"lower", 1 + 1e-13}}), ElementsAre(0, 255, 255));
  EXPECT_THAT(marked(PixelType::Int32, {16777216, 16777217, -5}, {{"lower", 16777216.5}}), ElementsAre(0, 255, 0));
  EXPECT_THAT(marked(PixelType::UInt8, {0, 7, 255}, {{"lower", -9}, {"upper", 300}}), ElementsAre(255, 255, 255));
  EXPECT_THAT(marked(PixelType::UInt8, {0, 7, 255}, {{"lower", 256}}), ElementsAre(0, 0, 0));
  EXPECT_THAT(marked(PixelType::UInt64, {0, 7, 0x1p63}, {{"lower", 1}}), ElementsAre(0, 255, 255));
  EXPECT_ERROR(marked(PixelType::UInt8, {0, 0, 0}, {{"lower", 2}, {"upper", 1}}), "must not be above");
}

TEST_P(ImagePlugin, MaskCoversEveryComponentAndVolumeAndKeepsTheType) {
  const Ports inputs{
      {"input", share(imageOf({.type = PixelType::Int16, .components = 2, .axes = 4, .size = {2, 1, 1, 2}},
                              {1, 2, 3, 4, 5, 6, 7, 8}))},
      {"mask", share(imageOf({.size = {2, 1, 1, 1}}, {-1, 0.01}))}};
  const Image result = run("image.mask", inputs, {{"outside", -9}}, {"output"}).image("output");
  EXPECT_EQ(result.info().type, PixelType::Int16);
  EXPECT_THAT(valuesOf(result), ElementsAre(-9, -9, 3, 4, -9, -9, 7, 8));
  EXPECT_ERROR(run("image.mask", inputs, {{"outside", 0.5}}, {"output"}), "int16, cannot hold");
}

using Crop = DeviceTest;
ON_EACH_DEVICE(Crop);

TEST_P(Crop, KeepsWhatLiesInTheBoxAndItsPlace) {
  const ImageInfo grid{.axes = 3, .size = {3, 2, 2, 1}, .geometry = {.spacing = {2, 3, 4}, .origin = {10, 20, 30}}};
  const Ports inputs{{"input", share(imageOf(grid, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}))}};
  const auto crop = [&](const char* box) {
    return run("image.crop", inputs, {{"box", box}}, {"output"}).image("output");
  };
  EXPECT_THAT(valuesOf(crop("1,1,9,9")), ElementsAre(4, 5, 10, 11));
  EXPECT_THAT(valuesOf(crop("-5,0,1,1,2,2")), ElementsAre(6, 9));
  EXPECT_THAT(crop("1,1,1,3,2,2").info().geometry.origin, ElementsAre(12, 23, 34));
  EXPECT_ERROR(crop("3,0,5,2"), "outside the image");
  EXPECT_ERROR(crop("2,0,1,2"), "the second corner beyond the first");
  EXPECT_ERROR(crop("0,0,1,1,1"), "x0,y0,x1,y1");
}

}  // namespace
}  // namespace voxloom::test
