#include <cmath>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using Rgb = std::array<double, 3>;

fs::path photographs() { return dataFolder() / "saliency"; }

Image painted(int width, int height, int frames, const std::function<Rgb(int, int, int)>& colourAt) {
  std::vector<double> values;
  for (int i = 0; i < width * height * frames; ++i) {
    std::ranges::copy(colourAt(i % width, i / width % height, i / width / height), std::back_inserter(values));
  }
  return imageOf(
      {.type = PixelType::UInt8, .components = 3, .axes = frames > 1 ? 4 : 2, .size = {width, height, 1, frames}},
      values);
}

DataPtr points(const Table::Numbers& x, const Table::Numbers& y) { return share(Table({{"x", x}, {"y", y}})); }

class Saliency : public DeviceTest {
 protected:
  Image itti(const Image& image, const std::string& output, const Parameters& parameters = {}) {
    return run("saliency.itti", {{"image", share(image)}}, parameters, {output}).image(output);
  }

  Table score(const Ports& inputs, const Parameters& parameters = {}) {
    return run("saliency.score", inputs, parameters, {"scores"}).get<Table>("scores");
  }

  /// In pixels, within one frame.
  static std::array<Index, 2> peakOf(const Image& rawMap, Index frame = 0) {
    const std::vector<double> values = valuesOf(rawMap);
    const std::span map = std::span(values).subspan(frame * rawMap.info().voxels(), rawMap.info().voxels());
    const Index cell = std::ranges::max_element(map) - map.begin();
    return {cell % rawMap.info().size[0] * 16, cell / rawMap.info().size[0] * 16};
  }

  static double distance(const std::array<Index, 2>& a, const std::array<Index, 2>& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1]);
  }
};
ON_EACH_DEVICE(Saliency);

TEST_P(Saliency, RawMapsMatchAnIndependentImplementationAndIlabsOwn) {
  REQUIRE_DATA();
  for (const auto& [folder, parameters, least] : {std::tuple{"spec_classic_maxnorm", Parameters{}, 0.999},
                                                  {"spec_classic_fancy5", {{"normalisation", "fancy"}}, 0.999},
                                                  {"spec_gpu_preset_still", {{"preset", "gpu"}}, 0.999},
                                                  {"ilab_integer", {}, 0.85}}) {
    for (const fs::path& file : fs::directory_iterator(photographs() / "reference" / folder)) {
      std::vector<double> expected;
      const std::string text = contentsOf(file);
      std::ranges::transform(split(text, ",\r\n"), std::back_inserter(expected),
                             [](std::string_view cell) { return parseNumber(cell).value_or(NAN); });
      const std::vector<double> actual =
          valuesOf(itti(loadImage(photographs() / "images" / (file.stem().string() + ".jpg")), "raw-map", parameters));
      ASSERT_EQ(actual.size(), expected.size());
      EXPECT_GT(correlation(actual, expected), least) << file;
      EXPECT_TRUE(least < 0.9 || std::abs(mean(actual) / mean(expected) - 1) < 0.02)
          << file << mean(actual) << " " << mean(expected);
    }
  }
}

TEST_P(Saliency, ATurnedBarAndARedBarPopOut) {
  for (const auto& [i, j] : {std::pair{1, 1}, {4, 3}, {5, 1}, {2, 2}, {3, 4}}) {
    for (const bool turned : {true, false}) {
      const Image display = painted(640, 480, 1, [&](int x, int y, int) {
        const bool isTarget = (x + 40) / 80 == i + 1 && (y + 40) / 80 == j + 1;
        const std::array half = isTarget && turned ? std::array{20, 4} : std::array{4, 20};
        const bool inBar = x >= 40 && x < 600 && y >= 40 && y < 440 && (x + half[0]) % 80 < 2 * half[0] &&
                           (y + half[1]) % 80 < 2 * half[1];
        const Rgb coloured = isTarget ? Rgb{255, 0, 0} : Rgb{85, 85, 85};
        const Rgb bar = turned ? Rgb{255, 255, 255} : coloured;
        return inBar ? bar : Rgb{};
      });
      for (const char* kind : {"maxnorm", "fancy"}) {
        EXPECT_LE(distance(peakOf(itti(display, "raw-map", {{"normalisation", kind}})), {80 + 80 * i, 80 + 80 * j}), 32)
            << kind << i << j << turned;
      }
    }
  }
}

TEST_P(Saliency, SmallAndPlainPicturesGiveMapsFromZeroToOne) {
  for (const int side : {256, 200, 17}) {
    for (const Parameters& parameters : {Parameters{}, {{"normalisation", "fancy"}}, {{"preset", "gpu"}}}) {
      const Image halves =
          painted(side, side, 1, [&](int x, int, int) { return 2 * x < side ? Rgb{} : Rgb{255, 255, 255}; });
      EXPECT_THAT(valuesOf(itti(halves, "map", parameters)),
                  testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
      const Image plain = painted(side, side, 1, [](int, int, int) { return Rgb{213, 77, 19}; });
      EXPECT_EQ(std::ranges::max(valuesOf(itti(plain, "map", parameters))), 0) << side;
    }
  }
  EXPECT_ERROR(itti(noise({.size = {15, 99, 1, 1}}), "map"), "each side must be from 16");
}

TEST_P(Saliency, GreyAlphaAndFloatPicturesGiveWhatRgbGives) {
  const std::vector<double> levels = valuesOf(noise({.size = {90, 70, 1, 1}}));
  const auto level = [&](int x, int y) { return std::round(255 * levels[y * 90 + x]); };
  const std::vector<double> expected = valuesOf(
      itti(painted(90, 70, 1, [&](int x, int y, int) { return Rgb{level(x, y), level(x, y), level(x, y)}; }), "map"));
  EXPECT_GT(std::ranges::max(expected), 0.8);
  for (const auto& [type, components, scale] : {std::tuple{PixelType::UInt8, 1, 1.0},
                                                {PixelType::UInt8, 4, 1},
                                                {PixelType::UInt16, 2, 257},
                                                {PixelType::Float64, 3, 1.0 / 255}}) {
    std::vector<double> values;
    for (int i = 0; i < 90 * 70; ++i) {
      values.insert(values.end(), components, scale * level(i % 90, i / 90));
    }
    EXPECT_LT(
        largestDifference(
            valuesOf(itti(imageOf({.type = type, .components = components, .size = {90, 70, 1, 1}}, values), "map")),
            expected),
        1e-3);
  }
}

TEST_P(Saliency, WhatMovesInAClipStandsOutAndWhatStandsStillHasNoMotion) {
  const auto clip = [](int speed) {
    return painted(320, 256, 3, [=](int x, int y, int frame) {
      const bool inSquare = std::abs(y - 96) < 12 && (std::abs(x - 80) < 12 || std::abs(x - 220 - speed * frame) < 12);
      return inSquare ? Rgb{230, 230, 230} : Rgb{40, 40, 40};
    });
  };
  for (const char* preset : {"classic", "gpu"}) {
    for (const char* channel : {"flicker", "motion"}) {
      const Image map = itti(clip(4), channel, {{"preset", preset}});
      EXPECT_LE(distance(peakOf(map, 2), {228, 96}), 32) << preset << " " << channel;
      EXPECT_EQ(std::ranges::max(std::span<const double>(valuesOf(map)).first(map.info().voxels())), 0)
          << "the first frame";
      EXPECT_EQ(std::ranges::max(valuesOf(itti(clip(0), channel, {{"preset", preset}}))), 0);
    }
  }
  EXPECT_EQ(std::ranges::max(valuesOf(itti(clip(4), "motion", {{"stills", true}}))), 0);
}

TEST_P(Saliency, ALongClipInBatchesEqualsItsPairsOfFrames) {
  const ImageInfo info{.axes = 3, .size = {640, 480, 40, 1}, .range = {{0, 1}}};
  const Image clip = noise(info);
  const Parameters parameters{{"preset", "gpu"}};  // whose batches are short
  const std::vector<double> all = valuesOf(itti(clip, "raw-map", parameters));
  for (const Index frame : {2, 3, 36, 37}) {
    const Image pair = cropped(executor(), clip, {.start = {0, 0, frame - 1}, .size = {640, 480, 2}});
    const std::vector<double> two = valuesOf(itti(pair, "raw-map", parameters));
    EXPECT_TRUE(std::ranges::equal(std::span(all).subspan(frame * 1200, 1200), std::span(two).last(1200))) << frame;
  }
}

TEST_P(Saliency, TheScanPathVisitsTheBrightestSpotFirstAndThenTheOthers) {
  const std::array<std::array<Index, 2>, 3> spots{{{480, 128}, {160, 320}, {400, 368}}};
  const Image display = painted(640, 480, 1, [&](int x, int y, int) {
    const auto near =
        std::ranges::find_if(spots, [&](const auto& spot) { return distance(spot, {x, y}) < 14; }) - spots.begin();
    const double level = near < 3 ? 255 - 30 * static_cast<double>(near) : 0;
    return Rgb{level, level, level};
  });
  const Table path =
      run("saliency.itti", {{"image", share(display)}}, {{"fixations", 3}}, {"scan-path"}).get<Table>("scan-path");
  ASSERT_EQ(path.rows(), 3);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_LE(
        distance({static_cast<Index>(path.numbers("x")[i]), static_cast<Index>(path.numbers("y")[i])}, spots.at(i)), 16)
        << i;
  }
  // Until the first win the two units are linear, so the time at which 1 mV is reached has a closed form.
  const double seconds = path.numbers("time_ms").front() / 1000;
  const double charged = 1 - (5 * std::exp(-seconds / 0.5) - std::exp(-seconds / 0.1)) / 4;
  EXPECT_NEAR(0.05 * std::ranges::max(valuesOf(itti(display, "raw-map"))) * charged - 0.02 * std::exp(-seconds / 0.1),
              0.001, 2e-5);
}

// The figures are those of an independent implementation of the model and of the metrics.
TEST_P(Saliency, TheClassicModelScoresAsPublishedOnRecordedFixations) {
  REQUIRE_DATA();
  std::vector<Ports> cases;
  for (const fs::path& file : fs::directory_iterator(photographs() / "images")) {
    cases.push_back(
        {{"image", load(file)}, {"fixations", load(photographs() / "fixations" / (file.stem().string() + ".csv"))}});
  }
  std::map<std::string, std::vector<double>> scores;
  for (const Ports& subject : cases) {
    std::array<Table::Numbers, 4> others;
    for (const Ports& other : cases) {
      for (std::size_t axis = 0; axis < 2 && &other != &subject; ++axis) {
        std::ranges::copy(other.get<Table>("fixations").numbers(axis == 0 ? "x" : "y"),
                          std::back_inserter(others.at(axis)));
        others.at(2 + axis).resize(others.at(axis).size(), static_cast<double>(other.info("image").size.at(axis)));
      }
    }
    Ports inputs = subject;
    inputs["map"] = share(itti(subject.image("image"), "raw-map"));
    inputs["others"] = share(Table({{"x", others[0]}, {"y", others[1]}, {"width", others[2]}, {"height", others[3]}}));
    const Table row = score(inputs);
    for (const char* name : {"auc", "shuffled_auc", "nss"}) {
      scores[name].push_back(row.numbers(name).front());
    }
  }
  EXPECT_NEAR(mean(scores["auc"]), 0.717, 0.001);
  EXPECT_NEAR(mean(scores["shuffled_auc"]), 0.644, 0.001);
  EXPECT_NEAR(mean(scores["nss"]), 0.84, 0.006);
}

TEST_P(Saliency, ScoresFollowTheirDefinitions) {
  const Ports inputs{{"map", share(imageOf({.size = {4, 1, 1, 1}}, {1, 3, 3, 9}))},
                     {"fixations", points({1, 3, 4, -1}, {0, 0, 0, 0})}};
  const Table row = score(inputs, {{"pixels-per-degree", 0.1}});  // the density is then 0, 1, 0, 1
  const auto expect = [&](const char* name, double value) {
    EXPECT_NEAR(row.numbers(name).front(), value, 1e-6) << name;
  };
  expect("auc", (2 + 3.5) / 8);
  expect("nss", 2.0 / 3);
  expect("correlation", 2.0 / 3);
  expect("similarity", 3.0 / 16 + 0.5);
  expect("kl_divergence", (std::log(8.0 / 3) + std::log(8.0 / 9)) / 2);
  expect("dropped", 2);
  EXPECT_THAT(recorder.warnings, testing::HasSubstr("2 of the 4 rows"));
}

TEST_P(Saliency, AFlatMapScoresChanceAndNoFixationsScoreNothing) {
  const DataPtr flat = share(imageOf({.size = {3, 2, 1, 1}}, std::vector<double>(6, 0.3)));
  const Table row = score({{"map", flat}, {"fixations", points({1}, {1})}});
  EXPECT_EQ(row.numbers("auc").front(), 0.5);
  EXPECT_EQ(row.numbers("nss").front(), 0);
  EXPECT_TRUE(std::isnan(score({{"map", flat}, {"fixations", points({}, {})}}).numbers("auc").front()));
  EXPECT_THAT(recorder.warnings, testing::HasSubstr("has no rows"));
  EXPECT_ERROR(score({{"map", share(imageOf({.size = {2, 1, 1, 1}}, {NAN, 1}))}, {"fixations", points({1}, {0})}}),
               "NaN");
}

TEST_P(Saliency, TheDensityIsAGaussianOfOneDegree) {
  const Ports inputs{{"image", share(noise({.size = {101, 41, 1, 1}}))}, {"fixations", points({20}, {10})}};
  const std::vector<double> map =
      valuesOf(run("saliency.density", inputs, {{"pixels-per-degree", 5.0}}, {"map"}).image("map"));
  EXPECT_EQ(map[10 * 101 + 20], 1);
  EXPECT_NEAR(map[13 * 101 + 24], std::exp(-0.5), 1e-6);
}

}  // namespace
}  // namespace voxloom::test
