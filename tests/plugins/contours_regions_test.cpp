#include <cstring>
#include <map>
#include <numbers>
#include <ranges>

#include "tests/plugins/contours_support.h"

namespace voxloom::test {
namespace {

using Numbers = Table::Numbers;

class Regions : public ContourTest {
 protected:
  Ports objects(const Image& image, Ports more = {}, const Parameters& parameters = {}) {
    more["image"] = share(image);
    return run("contours.objects", more, parameters, {"labels", "measurements", "summary"});
  }

  Ports surface(const Image& image, const Parameters& parameters = {}, Ports more = {}) {
    more["image"] = share(image);
    return run("contours.surface", more, parameters, {"mask", "mesh"});
  }

  static Image twoDiscs(double inside, double outside) {
    return drawn({.size = {120, 70, 1, 1}, .geometry = {.spacing = {0.5, 0.5, 1}}}, [=](double x, double y, double) {
      return std::min(std::hypot(x - 42, y - 35), std::hypot(x - 76, y - 35)) < 18 ? inside : outside;
    });
  }
};
ON_EACH_DEVICE(Regions);

TEST_P(Regions, NucleiAreFoundWithoutSeeds) {
  REQUIRE_DATA();
  const std::vector<double> scores = scoresOn("nuclei", [&](const DataPtr& image, const std::string&) {
    return objects(*dataAs<Image>(image)).image("labels");
  });
  EXPECT_EQ(scores.size(), 12);
  EXPECT_GE(mean(scores), 0.89);
}

TEST_P(Regions, EachObjectOfANoisyLatticeIsFoundOnce) {
  for (const auto& [noise, contrast] : {std::pair{"gaussian", 8.0}, {"gaussian", 2.0}, {"gamma", 4.0}}) {
    const Ports made = phantom({{"size", "600"}, {"pitch", 60}, {"noise", noise}, {"contrast", contrast}});
    const Ports found = objects(made.image("image"), {}, {{"noise", noise}});
    EXPECT_EQ(found.get<Table>("measurements").rows(), 100) << noise << contrast;
    EXPECT_GT(diceOf(found.image("labels"), made.image("truth")), 0.92) << noise << contrast;
  }
  EXPECT_EQ(objects(twoDiscs(3, 3)).get<Table>("measurements").rows(), 0);
  EXPECT_EQ(objects(phantom({{"size", "300"}, {"contrast", 0.0}}).image("image")).get<Table>("measurements").rows(), 0);
}

TEST_P(Regions, TouchingObjectsStayApartAndAreMeasured) {
  const Ports bright = objects(twoDiscs(9, 1), {{"intensity", share(twoDiscs(-4, 0))}});
  const auto& table = bright.get<Table>("measurements");
  EXPECT_THAT(table.numbers("area"), testing::ElementsAre(testing::DoubleNear(253, 6), testing::DoubleNear(253, 6)));
  EXPECT_THAT(table.numbers("mean"), testing::Each(testing::DoubleNear(9, 0.15)));
  EXPECT_THAT(table.numbers("intensity_mean"), testing::Each(testing::DoubleNear(-4, 0.1)));
  EXPECT_EQ(bright.get<Table>("summary").find("polarity")->text(0), "bright");

  const auto seeds = [](const Numbers& x) {
    return Ports{{"seeds", share(Table({{"x", x}, {"y", Numbers(x.size(), 35)}}))}};
  };
  const Ports dark = objects(twoDiscs(1, 9), seeds({76, 42}));
  EXPECT_THAT(dark.get<Table>("measurements").numbers("x"), testing::Pointwise(testing::DoubleNear(0.7), {75.5, 41.5}));
  EXPECT_EQ(dark.get<Table>("summary").find("polarity")->text(0), "dark");
  Numbers many(100);
  std::iota(many.begin(), many.end(), 0);
  EXPECT_EQ(objects(twoDiscs(1, 9), seeds(many)).get<Table>("measurements").rows(), 100);
  EXPECT_EQ(std::ranges::max(valuesOf(objects(twoDiscs(1, 9), seeds({42})).image("labels"))), 1);
  EXPECT_ERROR(objects(twoDiscs(1, 9), seeds({120})), "row 1 of 'seeds' has x = 120");
}

TEST_P(Regions, ARingAmongObjectsKeepsItsHole) {
  const Image image = drawn({.size = {200, 120, 1, 1}}, [](double x, double y, double) {
    return std::abs(std::hypot(x - 60, y - 60) - 32) < 12 || std::hypot(x - 150, y - 60) < 20;
  });
  const Ports found = objects(image);
  EXPECT_EQ(found.get<Table>("measurements").rows(), 2);
  EXPECT_GT(diceOf(found.image("labels"), image), 0.975);
}

TEST_P(Regions, ASpeckledSceneFallsIntoItsFields) {
  const ImageInfo info{.size = {400, 300, 1, 1}};
  const auto fieldAt = [](double x, double y, double) {
    return std::hypot(x - 290, y - 90) < 55 ? 3 : (x + 0.4 * y < 190 ? 0 : 1) * (y > 200 - 0.1 * x + 30 ? 2 : 1);
  };
  const std::vector<double> fields = valuesOf(drawn(info, fieldAt));
  std::vector<double> values = valuesOf(noise(info));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = -std::log(values[i]) * std::pow(2.5, fields[i]);
  }
  const Ports found =
      run("contours.partition", {{"image", share(imageOf(info, values))}}, {}, {"labels", "polygons", "measurements"});
  EXPECT_EQ(found.get<Table>("measurements").rows(), 4);
  std::map<double, std::map<double, double>> overlaps;
  for (std::size_t i = 0; const double label : valuesOf(found.image("labels"))) {
    ++overlaps[label][fields[i++]];
  }
  double right = 0;
  for (const auto& [label, counts] : overlaps) {
    right += std::ranges::max(std::views::values(counts));
  }
  EXPECT_GT(right / 120'000, 0.99);
  EXPECT_EQ(overlaps.begin()->first, 1);
  EXPECT_EQ(std::ranges::max(found.get<Table>("polygons").numbers("object")), 4);
}

TEST_P(Regions, SmallFieldsAreNotTakenForNoiseNorGapsForValues) {
  const ImageInfo info{.size = {240, 240, 1, 1}};
  std::vector<double> values = valuesOf(drawn(info, [](double x, double y, double) {
    return std::pow(3, static_cast<int>(x / 30) % 2 + 2 * (static_cast<int>(y / 30) % 2));
  }));
  for (std::size_t i = 0; const double uniform : valuesOf(noise(info))) {
    values[i] *= i % 11 == 0 ? 0 : 0.8 + 0.4 * uniform;
    ++i;
  }
  const Table fields =
      run("contours.partition", {{"image", share(imageOf(info, values))}}, {{"no-data", 0.0}}, {"measurements"})
          .get<Table>("measurements");
  EXPECT_NEAR(median(fields.numbers("pixels")), 900 * 10 / 11.0, 27) << "gaps have no label";
  EXPECT_GT(std::ranges::min(fields.numbers("minimum")), 0.79);
}

TEST_P(Regions, ASeedFindsATumourAndNotTheHeadAroundIt) {
  const ImageInfo info{.axes = 3, .size = {96, 96, 24, 1}, .geometry = {.spacing = {1, 1, 4}}};
  const auto ball = [&](double radius) {
    return drawn(info, [=](double x, double y, double z) { return std::hypot(x - 48, y - 48, 4 * (z - 12)) < radius; });
  };
  std::vector<double> values = valuesOf(noise(info));
  const std::vector<double> head = valuesOf(ball(40));
  for (std::size_t i = 0; const double tumour : valuesOf(ball(14))) {
    values[i] += 8 * head[i] + 2 * tumour;
    ++i;
  }
  const Ports seeds{{"seeds", share(Table({{"x", Numbers{48}}, {"y", Numbers{48}}, {"z", Numbers{12}}}))}};
  EXPECT_GT(diceOf(surface(imageOf(info, values), {}, seeds).image("mask"), ball(14)), 0.98);
}

TEST_P(Regions, SurfacesAreFoundInNoiseAndThickSlices) {
  for (const char* noise : {"gaussian", "variance", "gamma", "poisson", "bernoulli"}) {
    const Ports made = phantom({{"size", "192,192,48"}, {"spacing", "0.5,0.5,2"}, {"noise", noise}, {"contrast", 2.0}});
    const auto score = [&](Parameters parameters, const Ports& more) {
      parameters["noise"] = noise;
      return diceOf(surface(made.image("image"), parameters, more).image("mask"), made.image("truth"));
    };
    EXPECT_GT(score({{"box", "30,15,8,180,160,40"}}, {}), 0.98) << noise;
    EXPECT_GT(score({}, {{"seeds", share(Table({{"x", Numbers{105}}, {"y", Numbers{86}}, {"z", Numbers{24}}}))}}), 0.98)
        << noise;
  }
  const Ports made = phantom({{"size", "96,96,96"}, {"contrast", 3.0}});
  EXPECT_GT(diceOf(surface(made.image("image")).image("mask"), made.image("truth")), 0.98);
  EXPECT_GT(diceOf(surface(made.image("image"), {{"box", "48,38,43,58,48,53"}}).image("mask"), made.image("truth")),
            0.98);
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_EQ(mean(valuesOf(surface(phantom({{"size", "64,64,64"}, {"contrast", 0.0}}).image("image")).image("mask"))),
            0);
}

TEST_P(Regions, ABallInThickSlicesStaysABallWithAClosedMesh) {
  const Geometry geometry{
      .spacing = {0.8, 0.8, 6.5}, .direction = {{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .located = true};
  const Image ball = drawn(
      {.axes = 3, .size = {80, 80, 11, 1}, .geometry = geometry},
      [](double x, double y, double z) { return std::hypot(0.8 * (x - 40), 0.8 * (y - 40), 6.5 * (z - 5.5)) < 20; });
  const Ports found = surface(ball, {{"box", "10,10,1,70,70,10"}});
  EXPECT_GT(diceOf(found.image("mask"), ball), 0.995);
  const TemporaryFolder folder;
  save(*found.at("mesh"), folder / "a.stl");
  const std::string stl = contentsOf(folder / "a.stl");
  double volume = 0;
  Vector3<double> normals{};
  for (std::size_t at = 84; at < stl.size(); at += 50) {
    std::array<Vector3<float>, 4> facet{};
    std::memcpy(facet.data(), &stl[at], sizeof facet);
    volume += dot(facet[1], cross(facet[2], facet[3])) / 6;
    for (int i = 0; i < 9; ++i) {
      normals.at(i % 3) += cross(facet.at(1 + i / 3), facet.at(1 + (i / 3 + 1) % 3)).at(i % 3);
    }
  }
  EXPECT_NEAR(volume / (4 * std::numbers::pi / 3 * 8000), 1, 0.07);
  EXPECT_THAT(normals, testing::Each(testing::DoubleNear(0, 0.1))) << "it is closed";
  save(*found.at("mesh"), folder / "a.vtp");
  EXPECT_THAT(contentsOf(folder / "a.vtp"),
              testing::HasSubstr("NumberOfPolys=\"" + std::to_string((stl.size() - 84) / 50)));
}

TEST_P(Regions, AnOutlineGoesThroughSlicesUntilItsTargetEnds) {
  const Ports made = phantom({{"size", "160,160,40"}, {"spacing", "1,1,4"}, {"contrast", 3.0}});
  const Ports found = run("contours.propagate", {{"image", made.at("image")}}, {}, {"mask", "polygons"});
  EXPECT_GT(diceOf(found.image("mask"), made.image("truth")), 0.97);
  EXPECT_NEAR(std::ranges::min(found.get<Table>("polygons").numbers("z")), 10, 1);
  EXPECT_ERROR(run("contours.snake", {{"image", made.at("image")}}, {}, {"mask"}), "is a volume");
}

TEST(Frames, AnOutlineFollowsItsTargetPastAStrongerOne) {
  const TemporaryFolder folder;
  fs::create_directory(folder / "frames");
  const auto frameAt = [](int frame, double other) {
    return drawn({.type = PixelType::UInt8, .size = {160, 120, 1, 1}}, [=](double x, double y, double) {
      return std::hypot(x - 30 - 6 * frame, y - 30) < 14 ? 100 : other * static_cast<double>(y > 80);
    });
  };
  for (int frame = 0; frame < 9; ++frame) {
    save(frameAt(frame, 250), folder / "frames" / (std::to_string(frame) + ".png"));
  }
  ASSERT_EQ(
      shell(folder.path(), "voxloom contours.propagate --image frames --box 10,10,50,50 --mask 'masks/{}.png'").status,
      0);
  EXPECT_GT(diceOf(loadImage(folder / "masks/8.png"), frameAt(8, 0)), 0.97);
}

TEST_P(Regions, ScoresAreThoseOfTwoKnownBoxes) {
  const auto box = [](double end) {
    return share(drawn({.size = {20, 4, 1, 1}, .geometry = {.spacing = {0.5, 1, 1}}},
                       [=](double x, double, double) { return x < end; }));
  };
  const auto scores = [&](double first, double second) {
    const Table table =
        run("contours.score", {{"mask", box(first)}, {"reference", box(second)}}, {}, {"scores"}).get<Table>("scores");
    return Numbers{table.numbers("dice")[0], table.numbers("jaccard")[0], table.numbers("hausdorff")[0]};
  };
  EXPECT_EQ(scores(4, 12), (Numbers{0.5, 1.0 / 3, 4}));
  EXPECT_EQ(scores(12, 4), scores(4, 12));
  EXPECT_EQ(scores(0, 0), (Numbers{1, 1, 0}));
  EXPECT_EQ(scores(0, 4), (Numbers{0, 0, infinity}));
}

}  // namespace
}  // namespace voxloom::test
