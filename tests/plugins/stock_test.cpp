// Each of ITK's filters on a scene whose truth is known, with its default settings.

#include <cmath>
#include <numbers>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using Scene = std::function<double(double x, double y, double z)>;

/// Scenes are drawn in pixels from the middle. The spacing is far from 1, as no default may depend on its unit.
class Stock : public testing::TestWithParam<int> {
 protected:
  static Index depth() { return GetParam() == 3 ? 32 : 1; }

  static ImageInfo grid() {
    return {.axes = GetParam(),
            .size = {48, 40, depth(), 1},
            .geometry = {.spacing = {spacing, spacing, spacing}, .origin = {500 * spacing, 0, 0}, .located = true}};
  }

  static Image drawn(const Scene& scene, double noiseWidth = 0) {
    std::vector<double> values = valuesOf(noise(grid()));
    for (Index i = 0; i < std::ssize(values); ++i) {
      const auto from = [](Index place, Index middle) { return static_cast<double>(place - middle); };
      values[i] = (values[i] - 0.5) * noiseWidth +
                  scene(from(i % 48, 24), from(i / 48 % 40, 20), from(i / 48 / 40, depth() / 2));
    }
    return imageOf(grid(), values);
  }

  static Scene ball(double radius, double inside = 100, double outside = 0) {
    return [=](double x, double y, double z) { return std::hypot(x, y, z) <= radius ? inside : outside; };
  }

  static Ports runAll(std::string_view id, const Ports& inputs, const Parameters& parameters, const PortNames& wanted) {
    Observer observer;
    return execute(defaultRegistry().filter(id), inputs, parameters, wanted,
                   {.executor = executorOf("cpu"), .observer = observer});
  }

  static Image run(std::string_view id, const Image& input, const Parameters& parameters = {}, Ports others = {}) {
    others["input"] = share(input);
    const std::vector<double> before = valuesOf(input);
    Image output = runAll(id, others, parameters, {"output"}).image("output");
    EXPECT_EQ(valuesOf(input), before);
    EXPECT_EQ(output.info().geometry, input.info().geometry);
    return output;
  }

  static double rmsBetween(const Image& a, const Image& b) {
    std::vector<double> squares = valuesOf(a);
    std::ranges::transform(squares, valuesOf(b), squares.begin(), [](double x, double y) { return (x - y) * (x - y); });
    return std::sqrt(mean(squares));
  }

  static std::vector<double> where(const Image& image, const Scene& mask) {
    std::vector<double> kept;
    const std::vector<double> inside = valuesOf(drawn(mask));
    std::ranges::copy_if(valuesOf(image), std::back_inserter(kept),
                         [&, i = 0](double) mutable { return inside[i++] > 0; });
    return kept;
  }

  static double dice(const Image& mask, const Scene& truth) {
    const std::vector<double> inside = where(mask, truth);
    return 2.0 * static_cast<double>(std::ranges::count(inside, 255)) /
           static_cast<double>(std::ssize(inside) + std::ranges::count(valuesOf(mask), 255));
  }

  static constexpr double spacing = 2e-7;
};
INSTANTIATE_TEST_SUITE_P(, Stock, testing::Values(2, 3));

TEST_P(Stock, DiffusionAndBilateralRemoveNoiseAndKeepEdges) {
  const Image noisy = drawn(ball(12), 20);
  for (const char* id : {"itk.anisotropic-diffusion", "itk.bilateral"}) {
    EXPECT_LT(rmsBetween(run(id, noisy), drawn(ball(12))), rmsBetween(noisy, drawn(ball(12))) / 2) << id;
  }
  EXPECT_ERROR(run("itk.bilateral", noisy, {{"sigma", 1}}), "5e+06 pixels");
}

TEST_P(Stock, ChannelsAndVolumesAreFilteredApart) {
  const ImageInfo info{.components = 2, .axes = 4, .size = {9, 8, GetParam() == 3 ? 5 : 1, 3}};
  const Image image = noise(info);
  const Image all = componentsAsVolumes(executorOf("cpu"), run("itk.fill-holes", image));
  for (Index channel = 0; channel < 6; ++channel) {
    const Image one = volumesOf(componentsAsVolumes(executorOf("cpu"), image), channel, 1);
    EXPECT_EQ(valuesOf(volumesOf(all, channel, 1)), valuesOf(run("itk.fill-holes", one)));
  }
  EXPECT_ERROR(run("itk.canny", image), "6 values in each pixel");
}

TEST_P(Stock, N4FindsAKnownField) {
  const Scene anatomy = [](double x, double y, double z) {
    return ball(15, std::sin(x) * std::sin(y + z) > 0 ? 100 : 160)(x, y, z);
  };
  const Scene field = [](double x, double y, double) { return std::exp(0.015 * x - 0.01 * y); };
  const Image biased = drawn([&](double x, double y, double z) { return anatomy(x, y, z) * field(x, y, z); }, 2);
  const Ports result = runAll("itk.n4", {{"input", share(biased)}}, {{"shrink", GetParam() - 1}}, {"output", "field"});
  EXPECT_GT(correlation(where(result.image("field"), ball(15)), where(drawn(field), ball(15))), 0.99);
  EXPECT_GT(correlation(where(result.image("output"), ball(15)), where(drawn(anatomy), ball(15))), 0.995);
  EXPECT_LT(correlation(where(biased, ball(15)), where(drawn(anatomy), ball(15))), 0.9);
}

TEST_P(Stock, MatchingUndoesAMonotonicCurve) {
  const Image reference = drawn([](double, double, double) { return 50; }, 100);
  std::vector<double> curved = valuesOf(reference);
  std::ranges::for_each(curved, [](double& value) { value = 1e-12 * (7 + value + value * value / 30); });
  EXPECT_LT(
      rmsBetween(run("itk.match-histogram", imageOf(grid(), curved), {}, {{"reference", share(reference)}}), reference),
      0.5);
}

TEST_P(Stock, CannyMarksTheOutlineAlone) {
  const Image edges = run("itk.canny", drawn(ball(12), 10));
  const Scene near = [](double x, double y, double z) { return std::abs(std::hypot(x, y, z) - 12) < 1.5 ? 1 : 0; };
  const auto marked = std::ranges::count(valuesOf(edges), 255);
  EXPECT_EQ(std::ranges::count(where(edges, near), 255), marked);
  EXPECT_GT(marked, 0.7 * (GetParam() == 2 ? 2 * 12 : 4 * 12 * 12) * std::numbers::pi);
}

TEST_P(Stock, VesselnessPrefersATubeToABlobAndAnEdge) {
  const auto bump = [](double a, double b, double c) { return 100 * std::exp(-(a * a + b * b + c * c) / 8); };
  const Scene scene = [&](double x, double y, double z) { return bump(x + 12, 0, z) + bump(x - 12, y, z); };
  const auto at = [](double place) { return [=](double x, double y, double z) { return ball(0)(x - place, y, z); }; };
  const Image measure = run("itk.vesselness", drawn(scene, 2));
  EXPECT_GT(where(measure, at(-12)).at(0), 0.6);
  EXPECT_LT(where(measure, at(12)).at(0), 0.2);
  EXPECT_LT(where(measure, at(0)).at(0), 0.01);
  const Image dark =
      run("itk.vesselness", drawn([&](double x, double y, double z) { return -scene(x, y, z); }), {{"dark", true}});
  EXPECT_GT(where(dark, at(-12)).at(0), 0.6);
}

TEST_P(Stock, FillingHolesKeepsAMasksType) {
  const Scene shell = [](double x, double y, double z) { return ball(12, 255)(x, y, z) - ball(6, 255)(x, y, z); };
  const auto asBytes = [](const Image& image) { return converted(executorOf("cpu"), image, PixelType::UInt8); };
  EXPECT_TRUE(sameBytes(run("itk.fill-holes", asBytes(drawn(shell))), asBytes(drawn(ball(12, 255)))));
}

TEST_P(Stock, TheWatershedFollowsARidge) {
  const Image relief = drawn([](double x, double, double) { return 100 * std::exp(-(x - 5) * (x - 5) / 8); }, 2);
  const Scene left = [](double x, double, double) { return x < 5 ? 1 : 0; };
  const Scene right = [](double x, double, double) { return x > 5 ? 1 : 0; };
  const Image basins = run("itk.watershed", relief);
  EXPECT_THAT(where(basins, left), testing::Each(1));
  EXPECT_THAT(where(basins, right), testing::Each(2));
  const Image markers =
      drawn([](double x, double y, double z) { return ball(1, 7)(x + 9, y, z) + ball(1, 3)(x - 20, y, z); });
  const Image marked = run("itk.watershed", relief, {}, {{"markers", share(markers)}});
  EXPECT_THAT(where(marked, left), testing::Each(7));
  EXPECT_THAT(where(marked, right), testing::Each(3));
}

TEST_P(Stock, ARegionGrowsOverItsObjectAlone) {
  const Image image = drawn([](double x, double y, double z) { return ball(12)(x, y, z) + ball(4)(x - 19, y, z); }, 20);
  const auto seedAt = [](double x) {
    const Index middle = depth() / 2;
    return Ports{{"seeds", share(Table({{"x", Table::Numbers{x}},
                                        {"y", Table::Numbers{20}},
                                        {"z", Table::Numbers{static_cast<double>(middle)}}}))}};
  };
  EXPECT_EQ(dice(run("itk.grow", image, {}, seedAt(24)), ball(12)), 1);
  EXPECT_EQ(dice(run("itk.grow", image, {{"lower", 50}}, seedAt(24)), ball(12)), 1);
  EXPECT_ERROR(run("itk.grow", image, {}, seedAt(48)), "row 1 is outside");
}

TEST_P(Stock, ALevelSetStopsOnTheEdgeFromInsideAndOutside) {
  const Image image = drawn(ball(11), 10);
  EXPECT_GT(dice(run("itk.level-set", image, {}, {{"start", share(drawn(ball(4)))}}), ball(11)), 0.95);
  EXPECT_GT(dice(run("itk.level-set", image, {{"pressure", -1}}, {{"start", share(drawn(ball(15)))}}), ball(11)), 0.95);
}

TEST_P(Stock, RegistrationFindsAKnownMotionAcrossContrasts) {
  const Scene head = [](double x, double y, double z) {
    const auto blob = [&](double a, double b, double c, double width) {
      return std::exp(-std::pow(std::hypot(x - a, y - b, z - c) / width, 4));
    };
    return 40 * blob(0, 0, 0, 12) + 50 * blob(6, 2, 1, 4) + 30 * blob(-5, 5, -2, 3) - 25 * blob(-2, -6, 2, 4);
  };
  for (const auto& [transform, stretch] : {std::pair{"rigid", 1.0}, {"affine", 1.1}}) {
    const double cosine = std::cos(0.2);
    const double sine = std::sin(0.2);
    // The fixed image shows at p what the moving one shows at M p + t.
    const Scene moved = [&](double x, double y, double z) {
      return head(stretch * (cosine * x - sine * y) + 3, sine * x + cosine * y - 2, z);
    };
    const Image fixed = drawn(moved, 1);
    const Image moving = drawn([&](double x, double y, double z) { return std::sqrt(std::abs(head(x, y, z))); });
    const Ports result = runAll("itk.register", {{"fixed", share(fixed)}, {"moving", share(moving)}},
                                {{"transform", transform}}, {"output", "matrix"});
    const auto& matrix = result.get<Table>("matrix");
    for (const auto& [x, y] : {std::pair{8.0, 0.0}, {-5.0, 6.0}, {0.0, -8.0}}) {
      const auto mapped = [&](int row) {
        return matrix.numbers("x")[row] * (x + 524) + matrix.numbers("y")[row] * (y + 20) +
               (GetParam() == 3 ? matrix.numbers("z")[row] * 16 : 0) + matrix.numbers("offset")[row] / spacing;
      };
      EXPECT_NEAR(mapped(0) - 524, stretch * (cosine * x - sine * y) + 3, 0.25) << transform;
      EXPECT_NEAR(mapped(1) - 20, sine * x + cosine * y - 2, 0.25) << transform;
    }
    const Image aligned = drawn([&](double x, double y, double z) { return std::sqrt(std::abs(moved(x, y, z))); });
    EXPECT_GT(correlation(valuesOf(result.image("output")), valuesOf(aligned)), 0.99) << transform;
  }
}

TEST_P(Stock, NoResultDependsOnTheValuesScale) {
  constexpr double scale = 0x1p-24;
  const Image usual = drawn(ball(12), 20);
  const Image small = drawn(ball(12, 100 * scale), 20 * scale);
  for (const char* id : {"itk.canny", "itk.watershed", "itk.vesselness"}) {
    EXPECT_LT(largestDifference(valuesOf(run(id, small)), valuesOf(run(id, usual))), 1e-4) << id;
  }
  for (const char* id : {"itk.anisotropic-diffusion", "itk.bilateral", "itk.fill-holes"}) {
    std::vector<double> values = valuesOf(run(id, small));
    std::ranges::for_each(values, [](double& value) { value /= scale; });
    EXPECT_LT(largestDifference(values, valuesOf(run(id, usual))), 0.01) << id;
  }
}

TEST_P(Stock, NanIsRefused) { EXPECT_ERROR(run("itk.bilateral", drawn(ball(1, NAN))), "NaN or infinite"); }

}  // namespace
}  // namespace voxloom::test
