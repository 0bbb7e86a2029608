#include <cmath>
#include <format>
#include <numbers>

#include "tests/plugins/toolbox.h"

namespace voxloom::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using enum PixelType;

class ToolboxSpatial : public ToolboxTest {
 protected:
  Image kernelFrom(const std::string& maker, const Parameters& parameters) {
    return run("image." + maker + "-kernel", {}, parameters, {"output"}).image("output");
  }
};
ON_EACH_DEVICE(ToolboxSpatial);

const ImageInfo everything{.type = Int16,
                           .components = 3,
                           .axes = 4,
                           .size = {11, 7, 4, 2},
                           .geometry = {.spacing = {1, 2, 3}, .origin = {10, 20, 30}}};

/// Calls `use(place)` for the pixels of a box that starts at `first`.
void forEachIn(const Place& first, const Vector3<Index>& size, const std::function<void(const Place&)>& use) {
  for (Index i = 0; i < size[0] * size[1] * size[2]; ++i) {
    use({first.c, first.x + i % size[0], first.y + i / size[0] % size[1], first.z + i / size[0] / size[1], first.t});
  }
}

struct WindowSums {
  double weighted = 0;
  double weights = 0;
  double weightsInside = 0;
  double inside = 0;
  double pixels = 0;
  double squares = 0;
};

Index folded(Index i, Index length, const std::string& border) {
  while (border == "mirror" && length > 1 && (i < 0 || i >= length)) {
    i = i < 0 ? -i : 2 * (length - 1) - i;
  }
  return border == "mirror" || border == "replicate" ? std::clamp<Index>(i, 0, length - 1) : i;
}

WindowSums windowAt(const Grid& in, const Grid& kernel, const std::string& border, const Place& p) {
  const auto& size = kernel.info.size;
  WindowSums sums;
  forEachIn({}, kernel.info.region().size, [&](const Place& k) {
    const Place source{p.c, folded(p.x + size[0] / 2 - k.x, in.info.size[0], border),
                       folded(p.y + size[1] / 2 - k.y, in.info.size[1], border),
                       folded(p.z + size[2] / 2 - k.z, in.info.size[2], border), p.t};
    sums.weights += kernel(k);
    if (in.contains(source)) {
      sums.weighted += kernel(k) * in(source);
      sums.weightsInside += kernel(k);
      sums.inside += 1;
      sums.pixels += in(source);
      sums.squares += in(source)*in(source);
    }
  });
  return sums;
}

double convolved(const Grid& in, const Grid& kernel, const std::string& border, const Place& p) {
  const WindowSums sums = windowAt(in, kernel, border, p);
  if (border == "clean") {
    return sums.weighted * sums.weights / sums.weightsInside;
  }
  return sums.weighted + (border == "mean" ? (sums.weights - sums.weightsInside) * sums.pixels / sums.inside : 0);
}

TEST_P(ToolboxSpatial, ConvolutionMatchesThePlainSumForEveryBorder) {
  // Across tile edges, with kernels of several patches, and with kernels larger than the image.
  const std::vector<std::pair<ImageInfo, std::array<Index, 4>>> cases{
      {{.size = {270, 135, 1, 1}}, {3, 4, 1, 1}},
      {{.size = {70, 9, 1, 1}}, {36, 11, 1, 1}},
      {{.type = Float64, .size = {70, 69, 1, 1}}, {2, 9, 1, 1}},
      {{.components = 3, .size = {23, 5, 1, 1}}, {13, 1, 1, 1}},
      {{.size = {2, 1, 1, 1}}, {9, 7, 2, 1}},
      {everything, {3, 8, 3, 1}}};
  for (const auto& [info, size] : cases) {
    const Image input = noise(info);
    const Image kernel = noise({.axes = 3, .size = size}, 2);
    const Grid in(input);
    const Grid weights(kernel);
    const double largest = std::ranges::max(in.values) * static_cast<double>(weights.values.size());
    const double tolerance = info.type == Float64 ? 1e-15 : 1e-6;
    for (const char* border : {"zero", "replicate", "mirror", "clean", "mean"}) {
      EXPECT_LT(errorOf(apply("convolve", input, {{"border", border}}, {{"kernel", share(kernel)}}),
                        [&](const Place& p) { return convolved(in, weights, border, p); }),
                tolerance * largest)
          << border << " " << info.sizeText();
    }
    EXPECT_LT(errorOf(apply("convolve-hmax", input, {}, {{"kernel", share(kernel)}}),
                      [&](const Place& p) {
                        const WindowSums sums = windowAt(in, weights, "zero", p);
                        return std::abs(sums.weighted) / std::sqrt(sums.squares);
                      }),
              tolerance * static_cast<double>(weights.values.size()));
  }
}

TEST_P(ToolboxSpatial, EveryKernelHeightGivesBackItsWeightsAndNanGoesNoFarther) {
  const ImageInfo column{.size = {1, 41, 1, 1}};
  for (Index height = 1; height <= 20; ++height) {
    const Image kernel = noise({.size = {1, height, 1, 1}});
    const Grid weights(kernel);
    const auto responseTo = [&](double value) {
      return apply("convolve", imageOf(column, tabulate(column, [&](const Place& p) { return p.y == 20 ? value : 0; })),
                   {}, {{"kernel", share(kernel)}});
    };
    EXPECT_EQ(errorOf(responseTo(1), [&](const Place& p) { return weights({.y = p.y - 20 + height / 2}); }), 0);
    EXPECT_EQ(std::ranges::count(valuesOf(responseTo(NAN)), 0), 41 - height);
  }
}

TEST_P(ToolboxSpatial, SeparableConvolutionHasItsOwnAnchorAndEqualsTheOuterProduct) {
  const Image row = rowOf({1, 10, 100});
  const Ports pair{{"kernel", share(rowOf({1, 2}))}};
  EXPECT_THAT(valuesFrom("separable", row, {{"x", "1,2"}, {"border", "zero"}}), ElementsAre(1, 12, 120));
  EXPECT_THAT(valuesFrom("convolve", row, {{"along", "x"}, {"border", "zero"}}, pair), ElementsAre(1, 12, 120));
  EXPECT_THAT(valuesFrom("convolve", row, {{"border", "zero"}}, pair), ElementsAre(12, 120, 200));
  const Image input = noise(everything);
  const std::vector<double> taps{1, 2, 4};
  const ImageInfo cube{.axes = 3, .size = {3, 3, 3, 1}};
  const Grid product(imageOf(cube, tabulate(cube, [&](const Place& p) { return taps[p.x] * taps[p.y] * taps[p.z]; })));
  const Grid in(input);
  for (const char* border : {"zero", "replicate", "clean"}) {
    const auto expected = [&](const Place& p) { return convolved(in, product, border, p); };
    EXPECT_LT(errorOf(apply("separable", input, {{"x", taps}, {"y", taps}, {"z", taps}, {"border", border}}), expected),
              0.01);
    EXPECT_LT(
        errorOf(apply("convolve", input, {{"along", "xyz"}, {"border", border}}, {{"kernel", share(rowOf(taps))}}),
                expected),
        0.01);
  }
}

TEST_P(ToolboxSpatial, ConvolutionExplainsWhatItCannotDo) {
  const Image input = noise({.size = {5, 5, 1, 1}});
  EXPECT_ERROR(apply("convolve", input, {{"along", "xy"}}, {{"kernel", share(input)}}), "a single row or column");
  EXPECT_ERROR(apply("convolve", input, {}, {{"kernel", share(rowOf({1, NAN}))}}), "must be finite");
  EXPECT_ERROR(apply("convolve", input, {}, {{"kernel", share(noise(everything))}}), "one component");
  EXPECT_THAT(valuesFrom("separable", rowOf({3, 4}), {{"x", "0,1,-1"}, {"border", "clean"}}), ElementsAre(0, 1));
  EXPECT_THAT(recorder.warnings, HasSubstr("sum to 0"));
  EXPECT_THAT(valuesFrom("convolve-hmax", rowOf({0, 0}), {}, {{"kernel", share(input)}}), Each(0));
}

TEST_P(ToolboxSpatial, KernelsHaveTheirSizesAndCheckValues) {
  const Grid gaussian(kernelFrom("gaussian", {{"sigma", 2}}));
  EXPECT_EQ(gaussian.info.sizeText(), "13 x 1");
  EXPECT_NEAR(gaussian({.x = 8}), 0.1209853623, 1e-9);
  EXPECT_THAT(valuesOf(kernelFrom("gaussian", {{"sigma", 1}, {"peak", 2}, {"radius", 1}})),
              ElementsAre(DoubleNear(1.2130613194, 1e-9), 2, DoubleNear(1.2130613194, 1e-9)));
  const Grid dog(kernelFrom("dog", {{"sigma", 2}, {"angle", 45}}));
  EXPECT_EQ(dog.info.sizeText(), "13 x 13");
  EXPECT_NEAR(dog({.x = 8, .y = 8}), 0.25 / std::numbers::e, 1e-12);
  EXPECT_NEAR(dog({.x = 8, .y = 4}), -0.25 / std::numbers::e, 1e-12);
  // The wavelength is 4 and sigma 3.2, and the origin is at index 3.
  const Grid hmax(kernelFrom("hmax", {{"size", 8}, {"divisor", 4}, {"aspect", 0.5}}));
  EXPECT_NEAR(hmax({.x = 5, .y = 5}), -std::exp(-5 / 20.48), 1e-12);
  EXPECT_NEAR(hmax({.x = 7, .y = 3}), std::exp(-4 / 20.48), 1e-12);
  EXPECT_EQ(hmax({.x = 7, .y = 5}), 0);
  Parameters wave{{"sigma", 2}, {"sigma-across", 1}, {"period", 8}, {"phase", 90}, {"angle", 90}, {"zero-mean", false}};
  const Grid gabor(kernelFrom("gabor", wave));
  EXPECT_EQ(gabor.info.sizeText(), "15 x 15");
  EXPECT_NEAR(gabor({.x = 8, .y = 9}), -1 / std::numbers::e, 1e-12);
  EXPECT_NEAR(mean(valuesOf(kernelFrom("gabor", {}))), 0, 1e-15);
  EXPECT_ERROR(kernelFrom("dog", {{"sigma", 1e9}}), "the limit is 1000");
}

TEST_P(ToolboxSpatial, DecimationKeepsTheFirstPixelsPlace) {
  const Image input = noise(everything);
  const Grid in(input);
  const Image result = apply("decimate", input, {{"factor", "2,3,9"}});
  EXPECT_THAT(result.info().size, ElementsAre(5, 2, 1, 2));
  EXPECT_EQ(result.info().type, Int16);
  EXPECT_THAT(result.info().geometry.spacing, ElementsAre(2, 6, 27));
  EXPECT_THAT(result.info().geometry.origin, ElementsAre(10, 20, 30));
  EXPECT_EQ(errorOf(result, [&](const Place& p) { return in({p.c, 2 * p.x, 3 * p.y, 0, p.t}); }), 0);
}

TEST_P(ToolboxSpatial, BlocksShareOrDropTheRemainder) {
  const Image row = rowOf({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, UInt8);
  EXPECT_THAT(valuesFrom("shrink", row, {{"factor", 4}}), ElementsAre(3, 8.5));
  EXPECT_THAT(valuesFrom("shrink", row, {{"factor", 4}, {"operation", "scaled-sum"}}),
              ElementsAre(15 / 16.0, 51 / 16.0));
  EXPECT_THAT(valuesFrom("shrink", row, {{"factor", 4}, {"remainder", "drop"}}), ElementsAre(2.5, 6.5));
  EXPECT_TRUE(sameBytes(apply("shrink", row, {{"factor", 4}, {"operation", "maximum"}}), rowOf({5, 11}, UInt8)));
  EXPECT_THAT(valuesFrom("shrink", rowOf({-3e4, -2e4, NAN, -5e4}), {{"operation", "maximum"}}),
              ElementsAre(-2e4, -5e4));
}

TEST_P(ToolboxSpatial, BlocksOfTwoMatchThePlainMeanAndMaximum) {
  for (const Index slices : {1, 5}) {
    const Image input = noise({.type = UInt8, .axes = 3, .size = {1301, 7, slices, 1}});
    const Grid in(input);
    const auto blockAt = [&](const Place& p) {
      std::vector<double> block;
      forEachIn({0, 2 * p.x, 2 * p.y, 2 * p.z}, {2, 2, std::min<Index>(slices, 2)},
                [&](const Place& q) { block.push_back(in(q)); });
      return block;
    };
    EXPECT_EQ(
        errorOf(apply("shrink", input, {{"remainder", "drop"}}), [&](const Place& p) { return mean(blockAt(p)); }), 0);
    EXPECT_EQ(errorOf(apply("shrink", input, {{"remainder", "drop"}, {"operation", "maximum"}}),
                      [&](const Place& p) { return std::ranges::max(blockAt(p)); }),
              0);
  }
}

TEST_P(ToolboxSpatial, MaxPoolingClipsItsWindows) {
  for (const ImageInfo& info : {everything, ImageInfo{.size = {1301, 7, 1, 1}}}) {
    const Image input = noise(info);
    const Grid in(input);
    const Image result = apply("max-pool", input, {{"step", "2,3"}, {"window", "5,2,2"}});
    EXPECT_THAT(result.info().size, ElementsAre((info.size[0] + 1) / 2, 3, info.size[2], info.size[3]));
    EXPECT_EQ(errorOf(result,
                      [&](const Place& p) {
                        double largest = 0;
                        forEachIn({p.c, 2 * p.x, 3 * p.y, p.z, p.t}, {5, 2, 2},
                                  [&](const Place& q) { largest = std::max(largest, in(q)); });
                        return largest;
                      }),
              0);
  }
}

TEST_P(ToolboxSpatial, RescalingMapsCentresToCentresAndRepeatsTheEdge) {
  const Image result = apply("rescale", rowOf({0, 8}, UInt8), {{"size", "4,2"}});
  EXPECT_THAT(valuesOf(result), ElementsAre(0, 2, 6, 8, 0, 2, 6, 8));
  EXPECT_THAT(result.info().geometry.origin, ElementsAre(-0.25, -0.25, 0));
  const Image input = noise(everything);
  EXPECT_LT(largestDifference(valuesFrom("rescale", input, {{"size", "11,7,2"}}),
                              valuesFrom("shrink", input, {{"factor", "1,1,2"}})),
            1e-5);
  EXPECT_ERROR(apply("rescale", input, {{"size", "9000000,9000000"}}), "at most 2^40");
}

TEST_P(ToolboxSpatial, AShiftBlanksOnlyWhatComesFromOutside) {
  const Image row = rowOf({4, 8, 16, 32}, UInt8);
  EXPECT_TRUE(sameBytes(apply("shift", row, {{"by", "-1,0"}}), rowOf({8, 16, 32, 0}, UInt8)));
  EXPECT_THAT(valuesFrom("shift", row, {{"by", "0.25,0"}}), ElementsAre(0, 7, 14, 28));
  EXPECT_THAT(valuesFrom("shift", row, {{"by", "-1.5,0"}}), ElementsAre(12, 24, 0, 0));
  EXPECT_THAT(valuesFrom("shift", row, {{"by", "1,-6e-17"}}), ElementsAre(0, 4, 8, 16));
  EXPECT_THAT(valuesFrom("shift", row, {{"by", "0,9"}}), Each(0));
}

TEST_P(ToolboxSpatial, CropPadsWithZerosAtEveryAlignment) {
  for (const ImageInfo& info : {everything, ImageInfo{.type = UInt8, .size = {1216, 5, 1, 1}}}) {
    const Image input = noise(info);
    const Grid in(input);
    for (const Index left : {-16, -8, -4, -2, 1}) {
      const Image result = apply("crop", input, {{"box", std::format("{},2,1232,9", left)}, {"pad", true}});
      EXPECT_THAT(result.info().size, ElementsAre(1232 - left, 7, info.size[2], info.size[3]));
      EXPECT_EQ(result.info().geometry.origin, info.geometry.worldOf({left, 2, 0}));
      EXPECT_EQ(errorOf(result, [&](const Place& p) { return in({p.c, p.x + left, p.y + 2, p.z, p.t}); }), 0);
    }
  }
}

TEST_P(ToolboxSpatial, PasteOverlayAndFillAreClipped) {
  const Image target = rowOf({1, 2, 3, 4, 5, 6, 7, 8}, Int8, 2);
  const Ports patch{{"patch", share(rowOf({9, 9, 5, -5, -1, 2}, Int8, 2))}};
  EXPECT_THAT(valuesFrom("paste", target, {{"at", "-1,0"}}, patch), ElementsAre(5, -5, -1, 2, 5, 6, 7, 8));
  EXPECT_THAT(valuesFrom("paste", target, {{"at", "3,0"}}, patch), ElementsAre(1, 2, 3, 4, 5, 6, 9, 9));
  EXPECT_THAT(valuesFrom("paste", target, {{"overlay", true}}, patch), ElementsAre(9, 9, 3, 4, -1, 2, 7, 8));
  EXPECT_THAT(valuesFrom("paste", target, {}, {{"patch", share(rowOf({300.5}))}}),
              ElementsAre(300.5, 300.5, 3, 4, 5, 6, 7, 8));
  EXPECT_TRUE(sameBytes(apply("paste", target, {{"at", "0,1"}}, patch), target));
  EXPECT_THAT(recorder.warnings, HasSubstr("outside the image"));
  EXPECT_THAT(valuesFrom("fill", target, {{"box", "2,-4,9,9"}, {"value", "0,-1"}}),
              ElementsAre(1, 2, 3, 4, 0, -1, 0, -1));
  EXPECT_THAT(valuesFrom("fill", noise(everything), {{"value", 7}}), Each(7));
  EXPECT_THAT(valuesOf(target), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_ERROR(apply("fill", target, {{"value", 200}}), "int8, cannot hold");
  EXPECT_ERROR(apply("fill", target, {{"value", "1,2,3"}}), "each of the 2 components");
}

}  // namespace
}  // namespace voxloom::test
