#include <cmath>
#include <numbers>

#include "tests/plugins/toolbox.h"

namespace voxloom::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using enum PixelType;

using ToolboxPyramids = ToolboxTest;
ON_EACH_DEVICE(ToolboxPyramids);

std::vector<double> triangle(const std::string& taps) {
  const std::map<std::string, std::vector<double>> rows{
      {"1", {1}}, {"3", {1, 2, 1}}, {"5", {1, 4, 6, 4, 1}}, {"9", {1, 8, 28, 56, 70, 56, 28, 8, 1}}};
  return rows.at(taps);
}

double smoothAt(const Grid& in, const Place& p, const std::vector<double>& across, const std::vector<double>& down) {
  double sum = 0;
  double used = 0;
  for (Index y = 0; y < std::ssize(down); ++y) {
    for (Index x = 0; x < std::ssize(across); ++x) {
      const Place source{p.c, p.x + x - std::ssize(across) / 2, p.y + y - std::ssize(down) / 2, p.z, p.t};
      sum += across[x] * down[y] * in(source);
      used += in.contains(source) ? across[x] * down[y] : 0;
    }
  }
  return sum / used;
}

class LowPass : public ToolboxTest {
 protected:
  void expectPlainSums(const Image& input, const std::string& taps, const std::string& along) {
    SCOPED_TRACE(input.info().sizeText() + ", " + taps + " along " + along);
    const Grid in(input);
    const Index stepX = along == "y" ? 1 : 2;
    const Index stepY = along == "x" ? 1 : 2;
    const auto smooth = [&](const Place& p) {
      return smoothAt(in, p, triangle(stepX == 2 ? taps : "1"), triangle(stepY == 2 ? taps : "1"));
    };
    const double tolerance = (in.info.type == Float64 ? 1e-15 : 5e-7) * std::ranges::max(in.values);
    const Parameters settings{{"taps", taps}, {"along", along}};
    EXPECT_LT(errorOf(apply("low-pass", input, settings), smooth), tolerance);
    const Image half = apply("pyramid", input, settings);
    EXPECT_EQ(half.info().size[0], std::max<Index>(in.info.size[0] / stepX, 1));
    EXPECT_EQ(half.info().size[1], std::max<Index>(in.info.size[1] / stepY, 1));
    EXPECT_LT(errorOf(half, [&](const Place& p) { return smooth({p.c, stepX * p.x, stepY * p.y, p.z, p.t}); }),
              tolerance);
  }
};
ON_EACH_DEVICE(LowPass);

TEST_P(LowPass, MatchesThePlainSumWithAndWithoutDecimation) {
  for (const ImageInfo& info : {ImageInfo{.size = {531, 70, 1, 1}},
                                {.type = UInt8, .components = 3, .axes = 4, .size = {13, 6, 2, 2}},
                                {.type = Float64, .size = {21, 11, 1, 1}},
                                {.size = {1, 3, 1, 1}}}) {
    for (const char* taps : {"3", "5", "9"}) {
      for (const char* along : {"x", "y", "xy"}) {
        expectPlainSums(noise(info), taps, along);
      }
    }
  }
  EXPECT_NEAR(valuesFrom("low-pass", rowOf({1, 10, 100, 1000})).front(), 146 / 11.0, 1e-5);
}

TEST_P(ToolboxPyramids, LevelsChainAndKeepTheirPlace) {
  const Image input = noise({.size = {45, 3, 1, 1}, .geometry = {.spacing = {0.5, 2, 1}, .origin = {3, 4, 0}}});
  const Image second = apply("pyramid", input, {{"level", 2}});
  EXPECT_TRUE(sameBytes(second, apply("pyramid", apply("pyramid", input))));
  EXPECT_EQ(second.info().sizeText(), "11 x 1");
  EXPECT_THAT(second.info().geometry.spacing, ElementsAre(2, 4, 1));
  EXPECT_THAT(second.info().geometry.origin, ElementsAre(3, 4, 0));
  const Grid level(second);
  EXPECT_LT(errorOf(apply("pyramid", input, {{"level", 2}, {"kind", "laplacian"}}),
                    [&](const Place& p) { return level(p) - smoothAt(level, p, triangle("5"), triangle("5")); }),
            3e-7);
}

TEST_P(ToolboxPyramids, OrientedEnergyMatchesItsDefinition) {
  const ImageInfo info{.components = 2, .size = {301, 12, 1, 1}};
  const Image input = noise(info);
  const Grid in(input);
  const Parameters settings{{"angle", 30}};
  const auto modulated = [&](const char* port, double (*wave)(double)) {
    const auto expected = [&](const Place& p) {
      const double direction = 120 * std::numbers::pi / 180;
      return 10 * in(p)*wave(2.6 * (std::cos(direction) * static_cast<double>(p.x - 150) +
                                    std::sin(direction) * static_cast<double>(p.y - 6)));
    };
    EXPECT_LT(errorOf(apply("oriented", input, settings, {}, port), expected), 3e-6) << port;
    return Grid(imageOf(info.withType(Float64), tabulate(info, expected)));
  };
  const Grid cosine = modulated("cosine", std::cos);
  const Grid sine = modulated("sine", std::sin);
  const std::vector<double> nine = triangle("9");
  EXPECT_LT(errorOf(apply("oriented", input, settings),
                    [&](const Place& p) {
                      return std::hypot(smoothAt(cosine, p, nine, nine), smoothAt(sine, p, nine, nine));
                    }),
            3e-6);
}

TEST_P(ToolboxPyramids, AttenuationRampsAllFourSidesAlike) {
  const ImageInfo info{.type = UInt8, .size = {300, 9, 1, 1}};
  const Image flat = imageOf(info, std::vector<double>(info.values(), 100));
  for (const Index border : {0, 2, 50}) {
    const auto ramp = [&](Index i, Index length) {
      return std::min(1.0, static_cast<double>(std::min(i, length - 1 - i) + 1) /
                               static_cast<double>(std::min<Index>(border, 4) + 1));
    };
    const auto expected = [&](const Place& p) { return 100 * ramp(p.x, 300) * ramp(p.y, 9); };
    EXPECT_LT(errorOf(apply("attenuate", flat, {{"border", border}}), expected), 2e-5);
    const Ports levels{{"centre", share(flat)}, {"surround", share(rowOf({200}, UInt8))}};
    EXPECT_LT(
        errorOf(run("image.centre-surround", levels, {{"attenuate", border}}, {"output"}).image("output"), expected),
        2e-5);
  }
}

TEST_P(ToolboxPyramids, CentreSurroundGivesTheRemainderToTheLastCell) {
  const Image centre = noise({.type = UInt8, .components = 2, .axes = 3, .size = {23, 11, 2, 1}}, 1);
  const Image surround = noise({.type = Int16, .components = 2, .axes = 3, .size = {5, 3, 2, 1}}, 2);
  const Grid fine(centre);
  const Grid coarse(surround);
  const auto difference = [&](const Place& p) {
    return fine(p) - coarse({p.c, std::min<Index>(p.x / 4, 4), std::min<Index>(p.y / 3, 2), p.z});
  };
  const Ports results = run("image.centre-surround", {{"centre", share(centre)}, {"surround", share(surround)}}, {},
                            {"output", "on", "off"});
  EXPECT_EQ(errorOf(results.image("output"), [&](const Place& p) { return std::abs(difference(p)); }), 0);
  EXPECT_EQ(errorOf(results.image("on"), [&](const Place& p) { return std::max(difference(p), 0.0); }), 0);
  EXPECT_EQ(errorOf(results.image("off"), [&](const Place& p) { return std::max(-difference(p), 0.0); }), 0);
  EXPECT_ERROR(run("image.centre-surround", {{"centre", share(surround)}, {"surround", share(centre)}}, {}, {"on"}),
               "no wider or higher");
}

TEST_P(ToolboxPyramids, OpponentsGiveTheirCheckValues) {
  const Image colours = rowOf({255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 0, 200, 100, 50, 76, 0, 0}, UInt8, 3);
  const auto expectHues = [&](const char* port, const Parameters& settings, const std::vector<double>& expected) {
    EXPECT_THAT(valuesFrom("opponents", colours, settings, {}, port), Pointwise(DoubleNear(0.005), expected)) << port;
  };
  expectHues("red-green", {}, {255, -255, 0, 0, 91.07, 0});
  expectHues("blue-yellow", {}, {0, 0, 255, -255, 0, 0});
  expectHues("red-green", {{"lower", -10}, {"upper", 60}}, {70, -70, 0, 0, 30, -10});
}

}  // namespace
}  // namespace voxloom::test
