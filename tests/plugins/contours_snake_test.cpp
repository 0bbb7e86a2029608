#include <nlohmann/json.hpp>
#include <random>

#include "framework/filter/execute.h"
#include "framework/host.h"
#include "kernels/contours/cumulated.h"
#include "tests/plugins/contours_support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class Snake : public ContourTest {
 protected:
  Ports snake(const Image& image, const Parameters& parameters = {}, Ports more = {}) {
    more["image"] = share(image);
    return run("contours.snake", more, parameters, {"mask", "polygons", "regions"});
  }

  double dice(const Image& image, const Image& truth, const Parameters& parameters = {}, const Ports& more = {}) {
    return diceOf(snake(image, parameters, more).image("mask"), truth);
  }

  static Image disc(double inside = 1, double outside = 0, PixelType type = PixelType::Float32) {
    return drawn({.type = type, .size = {100, 80, 1, 1}},
                 [=](double x, double y, double) { return std::hypot(x - 60, y - 35) < 22 ? inside : outside; });
  }

  static Image changed(const Image& image, const std::function<double(double value, std::size_t index)>& change) {
    std::vector<double> values = valuesOf(image);
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = change(values[index], index);
    }
    return imageOf(image.info().withType(PixelType::Float32), values);
  }

  static Ports startAt(const Table::Numbers& x, const Table::Numbers& y) {
    return {{"start", share(Table({{"x", x}, {"y", y}}))}};
  }
};
ON_EACH_DEVICE(Snake);

/// How often the edges wind around the pixel's centre. One on an edge belongs to the side at its right.
int windingAt(const std::vector<contours::Edge>& edges, int x, int y) {
  int winding = 0;
  for (const auto [from, to] : edges) {
    const int side = (to.x - from.x) * (2 * y + 1 - 2 * from.y) - (to.y - from.y) * (2 * x + 1 - 2 * from.x);
    winding += from.y <= y && y < to.y && side > 0 ? 1 : 0;
    winding -= to.y <= y && y < from.y && side < 0 ? 1 : 0;
  }
  return winding;
}

TEST_P(Snake, TheSumsAndTheMaskOfAnyPolygonEqualThoseOfFillingIt) {
  using namespace contours;
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  const auto upTo = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  for (int trial = 0; trial < 300; ++trial) {
    const Point size{1 + upTo(70), 1 + upTo(40)};
    std::vector<std::uint16_t> pixels(static_cast<std::size_t>(size.x) * size.y);
    std::ranges::generate(pixels, [&] { return trial % 5 == 0 ? 65535 : upTo(65535); });
    std::vector<Edge> edges(3 + upTo(8));
    for (std::size_t i = 0; i < edges.size(); ++i) {
      edges[i].to = edges[(i + 1) % edges.size()].from = {upTo(size.x), upTo(size.y)};
    }
    Sums expected;
    std::vector<std::uint8_t> expectedMask;
    for (int i = 0; i < size.x * size.y; ++i) {
      const auto winding = static_cast<std::uint64_t>(windingAt(edges, i % size.x, i / size.x));
      expected = expected + Sums{{winding, winding * pixels[i], winding * pixels[i] * pixels[i]}};
      expectedMask.push_back(winding % 2 == 0 ? 0 : 255);
    }
    const Buffer<std::uint16_t> there = executor().upload(pixels);
    Cumulated table{{there.data(), false, false, 1, size.x}, {0, 0}, size, nullptr, trial % 2 == 0};
    const Buffer<Cumulated::Record> records = executor().allocate<Cumulated::Record>(table.recordCount());
    table.records = records.data();
    executor().run(Cumulate{table});
    const std::vector<Sums> sums = executor().run(SumEdges{table, &edges});
    ASSERT_EQ(std::accumulate(sums.begin(), sums.end(), Sums()).values, expected.values) << trial;
    const Buffer<std::uint8_t> mask = executor().allocate<std::uint8_t>(std::ssize(pixels));
    executor().run(PaintRings{&edges, mask.data(), size});
    ASSERT_EQ(executor().download(mask), expectedMask) << trial;
  }
}

TEST_P(Snake, ItFindsThePhantomUnderEachNoiseWithoutAStartAndAsTheCpuDoes) {
  for (const char* noise : {"gaussian", "variance", "gamma", "poisson", "bernoulli"}) {
    std::vector<double> scores;
    for (int seed = 1; seed <= 5; ++seed) {
      const Ports made = phantom({{"noise", noise}}, seed);
      const Ports found = snake(made.image("image"), {{"noise", noise}});
      scores.push_back(diceOf(found.image("mask"), made.image("truth")));
      const Ports onCpu = execute(defaultRegistry().filter("contours.snake"), {{"image", made.at("image")}},
                                  {{"noise", noise}}, {"polygons"}, {executorOf("cpu"), recorder});
      EXPECT_EQ(found.get<Table>("polygons").numbers("x"), onCpu.get<Table>("polygons").numbers("x")) << noise;
    }
    EXPECT_GE(mean(scores), 0.994) << noise;
  }
}

TEST_P(Snake, ItOutlinesLesionsInUltrasound) {
  REQUIRE_DATA();
  const std::vector<double> scores = scoresOn("ultrasound", [&](const DataPtr& image, const std::string& box) {
    return snake(*dataAs<Image>(image), {{"box", box}}).image("mask");
  });
  EXPECT_EQ(scores.size(), 17);
  EXPECT_GE(mean(scores), 0.87);
}

TEST_P(Snake, AnyBoxGivesTheTargetAndNotItsBackground) {
  for (const Image& image : {disc(), disc(-3, 4), disc(65535, 0, PixelType::UInt16), disc(9, 200, PixelType::UInt8)}) {
    for (const char* box :
         {"59,34,61,36", "0,0,100,80", "-50,-50,500,500", "30,5,90,65", "50,20,70,45", "45,10,95,60"}) {
      EXPECT_GT(dice(image, disc(), {{"box", box}}), 0.98) << box;
    }
    EXPECT_GT(dice(image, disc()), 0.98);
  }
  const Image corner =
      drawn({.size = {100, 80, 1, 1}}, [](double x, double y, double) { return std::hypot(x, y) < 30; });
  EXPECT_GT(dice(corner, corner, {{"box", "0,0,100,80"}}), 0.98);
  EXPECT_GT(dice(changed(disc(), [](double value, std::size_t i) { return i == 0 ? -3.4e38 : value; }), disc()), 0.98);
  EXPECT_ERROR(snake(disc(), {{"box", "200,0,300,9"}}), "'box' holds no pixel");
}

TEST_P(Snake, ItReportsTheRegionsOrThatThereIsNoTarget) {
  const Table regions = snake(disc(7.5, -2)).get<Table>("regions");
  EXPECT_THAT(regions.numbers("mean"), testing::Pointwise(testing::DoubleNear(0.15), {7.5, -2.0}));
  EXPECT_NEAR(regions.numbers("area")[0], std::numbers::pi * 22 * 22, 25);
  EXPECT_EQ(regions.find("stopped")->text(0), "settled");
  EXPECT_EQ(recorder.warnings, "");
  for (const Image& image : {disc(1, 1), phantom({{"size", "300"}, {"contrast", 0.0}}).image("image")}) {
    for (const Parameters& parameters : {Parameters(), Parameters{{"box", "20,20,60,60"}}}) {
      const Ports none = snake(image, parameters);
      EXPECT_EQ(mean(valuesOf(none.image("mask"))), 0);
      EXPECT_EQ(none.get<Table>("regions").find("stopped")->text(0), "no target");
    }
  }
  EXPECT_THAT(recorder.warnings, HasSubstr("no target"));
}

TEST_P(Snake, HolesSpursAndSmallTargetsAreKept) {
  const Image ring = drawn({.size = {200, 120, 1, 1}}, [](double x, double y, double) {
    return std::abs(std::hypot(x - 60, y - 60) - 32) < 12 || std::hypot(x - 150, y - 60) < 20;
  });
  const std::vector<double> mask = valuesOf(snake(ring).image("mask"));
  EXPECT_EQ(mask[12060], 0);
  EXPECT_EQ(mask[12092], 255);
  const Image spur = drawn({.size = {64, 64, 1, 1}}, [](double x, double y, double) {
    return (std::abs(x - 25) < 10 && std::abs(y - 30) < 10) || (std::abs(x - 42) < 7 && std::abs(y - 30) < 1);
  });
  EXPECT_GT(dice(spur, spur), 0.99);
  const Image speck =
      drawn({.size = {2000, 1500, 1, 1}}, [](double x, double y, double) { return std::hypot(x - 1960, y - 30) < 9; });
  const std::vector<double> grain = valuesOf(noise(speck.info()));
  EXPECT_GT(dice(changed(speck, [&](double value, std::size_t i) { return value + grain[i]; }), speck), 0.93);
}

TEST_P(Snake, AStartMayBeAnyFormOfAPolygonOrAMask) {
  const Ports made = phantom({{"size", "200"}, {"contrast", 3.0}});
  const Image& image = made.image("image");
  const Ports found = snake(image, {}, startAt({60, 160, 150, 70}, {40, 40, 140, 140}));
  EXPECT_GT(diceOf(found.image("mask"), made.image("truth")), 0.98);
  for (const Ports& start : {startAt({150, 160, 60, 70}, {140, 40, 40, 140}),
                             startAt({60.2, 159.9, 150, 70, 60.2}, {40, 40.4, 140, 139.7, 40})}) {
    EXPECT_TRUE(sameBytes(snake(image, {}, start).image("mask"), found.image("mask")));
  }
  EXPECT_GT(dice(image, made.image("truth"), {}, {{"start", found.at("polygons")}}), 0.98);
  EXPECT_GT(dice(image, made.image("truth"), {}, {{"start-mask", made.at("truth")}}), 0.98);
  EXPECT_ERROR(snake(image, {}, startAt({0, 90, 0, 90}, {0, 0, 90, 90})), "crosses or touches itself");
  EXPECT_ERROR(snake(image, {}, startAt({0, 90}, {0, 0})), "encloses nothing");
}

TEST_P(Snake, RadarComesInThreeFormsAndMayHaveGaps) {
  const Ports made = phantom({{"size", "400"}, {"noise", "gamma"}, {"contrast", 3.0}});
  const auto scoreAs = [&](Parameters parameters, const auto& change) {
    parameters["noise"] = "gamma";
    return dice(changed(made.image("image"), change), made.image("truth"), parameters);
  };
  const auto decibels = [](double value, std::size_t) { return 10 * std::log10(value * 1e-5); };
  EXPECT_GT(scoreAs({{"radar", "decibels"}}, decibels), 0.99);
  EXPECT_GT(scoreAs({{"radar", "amplitude"}}, [](double value, std::size_t) { return std::sqrt(value); }), 0.99);
  EXPECT_GT(scoreAs({}, [](double value, std::size_t i) { return i % 7 == 0 || i < 9000 ? NAN : value * 1e-6; }), 0.99);
  EXPECT_GT(scoreAs({{"no-data", -9999.0}}, [](double value, std::size_t i) { return i % 400 < 50 ? -9999 : value; }),
            0.99);
  EXPECT_ERROR(scoreAs({}, decibels), "negative values");
}

TEST_P(Snake, ATargetMayDifferInColourAlone) {
  std::vector<double> colours;
  for (const double inside : valuesOf(disc())) {
    colours.insert(colours.end(), {100 + 20 * inside, 100, 100 - 20 * inside, 255});
  }
  EXPECT_GT(dice(imageOf({.type = PixelType::UInt8, .components = 4, .size = {100, 80, 1, 1}}, colours), disc()), 0.98);
}

TEST_P(Snake, PolygonsMatchTheMaskAndAreSavedInTheWorld) {
  const Geometry geometry{.spacing = {0.5, 2, 1}, .origin = {10, 20, 0}, .located = true};
  const Image frame = drawn({.size = {100, 40, 1, 1}, .geometry = geometry}, [](double x, double y, double) {
    return std::abs(x - 60) < 30 && std::abs(y - 20) < 15 && (std::abs(x - 60) > 10 || std::abs(y - 20) > 5);
  });
  const Ports found = snake(frame);
  EXPECT_EQ(diceOf(found.image("mask"), frame), 1);
  const auto& polygons = found.get<Table>("polygons");
  EXPECT_EQ(std::ranges::max(polygons.numbers("x")), 90);
  EXPECT_EQ(std::ranges::max(polygons.numbers("y")), 35);
  const TemporaryFolder folder;
  save(polygons, folder / "a.geojson");
  const auto shape = nlohmann::json::parse(contentsOf(folder / "a.geojson")).at("features").at(0).at("geometry");
  EXPECT_EQ(shape.at("type"), "Polygon");
  const auto rings = shape.at("coordinates").get<std::vector<std::vector<std::array<double, 2>>>>();
  ASSERT_EQ(rings.size(), 2);
  EXPECT_EQ(rings[0].front(), rings[0].back());
  EXPECT_EQ(std::ranges::min(rings[0]), (std::array{24.75, 29.0}));
  EXPECT_EQ(std::ranges::min(rings[1]), (std::array{34.75, 49.0}));
}

}  // namespace
}  // namespace voxloom::test
