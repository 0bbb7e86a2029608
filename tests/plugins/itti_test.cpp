#include <cmath>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "tests/plugins/itti_reference.h"
#include "tests/plugins/saliency_support.h"

namespace voxloom::test {
namespace {

using Itti = SaliencyTest;
ON_EACH_DEVICE(Itti);

TEST_P(Itti, RawMapsMatchAnIndependentImplementationAndIlabsOwn) {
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

TEST_P(Itti, ATurnedBarAndARedBarPopOut) {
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

TEST_P(Itti, SmallAndPlainPicturesGiveMapsFromZeroToOne) {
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

TEST_P(Itti, GreyAlphaAndFloatPicturesGiveWhatRgbGives) {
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

TEST_P(Itti, WhatMovesInAClipStandsOutAndWhatStandsStillHasNoMotion) {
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
  EXPECT_EQ(std::ranges::max(valuesOf(itti(clip(4), "motion", {{"frames", "stills"}}))), 0);
}

TEST_P(Itti, ALongClipInBatchesEqualsItsPairsOfFrames) {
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

TEST_P(Itti, TheScanPathVisitsTheBrightestSpotFirstAndThenTheOthers) {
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

TEST_P(Itti, EachChannelOfAClipEqualsAPlainReference) {
  for (const auto& [width, height] : {std::pair{1093, 301}, {150, 531}, {67, 49}}) {
    const std::vector<double> grain = valuesOf(noise({.size = {width, height, 3, 2}}));
    const Image clip = painted(width, height, 2, [&](int x, int y, int frame) {
      const auto at = [&](int channel) {
        const double wave = std::sin((x + 5 * frame) * (0.02 + 0.03 * channel) + 1e-4 * y * (y + x));
        return std::round(100 + 90 * wave + 60 * grain[((frame * 3 + channel) * height + y) * width + x]);
      };
      return Rgb{at(0), at(1), at(2)};
    });
    for (const auto& [channel, expected] : referenceConspicuities(clip)) {
      const std::vector<double> both = valuesOf(itti(clip, channel));
      const std::vector<double> second(both.begin() + std::ssize(both) / 2, both.end());
      EXPECT_LT(largestDifference(second, expected), 1e-3 * std::ranges::max(expected)) << channel << " " << width;
    }
  }
}

TEST_P(Itti, InhibitionAndInertiaFollowTheirFormulas) {
  const Image clip = painted(480, 320, 9, [](int x, int y, int) {
    const double level = (distance({x, y}, {112, 160}) < 14 ? 255 : 0) + (distance({x, y}, {368, 160}) < 14 ? 230 : 0);
    return Rgb{level, level, level};
  });
  const double top = std::ranges::max(valuesOf(itti(clip, "raw-map")));
  for (const auto& [inhibition, inertia] : {std::pair{0.15 * top, 0.0}, {0.0, 2 * top}, {0.2 * top, 0.1 * top}}) {
    const Parameters parameters{{"inhibition", inhibition}, {"inertia", inertia}};
    std::vector<double> maps = valuesOf(itti(clip, "raw-map"));
    std::vector<double> inhibited(maps.size() + 600);
    std::vector<double> held(maps.size() + 600);
    const double fading = std::exp2(-1 / 6.5);
    std::set<Index> winners;
    double share = 0;
    for (Index first = 0, last = -1000; first < std::ssize(maps); first += 600) {
      for (Index i = first; i < first + 600; ++i) {
        maps[i] = std::max(maps[i] - inhibited[i] + held[i], 0.0);
      }
      const Index winner = std::max_element(maps.begin() + first, maps.begin() + first + 600) - maps.begin() - first;
      const auto apart = [&](Index cell) { return distance({cell % 30, cell / 30}, {winner % 30, winner / 30}); };
      share = apart(std::exchange(last, winner)) > 5 ? 1 : share * fading;
      for (Index cell = 0; cell < 600; ++cell) {
        const double bump = std::exp(-apart(cell) * apart(cell) / 32);
        inhibited[first + 600 + cell] = fading * inhibited[first + cell] + inhibition * bump;
        held[first + 600 + cell] = inertia * share * bump;
      }
      winners.insert(winner % 30 / 15);
    }
    inhibited.resize(maps.size());
    held.resize(maps.size());
    EXPECT_EQ(winners.size(), inhibition > 0 ? 2 : 1);
    EXPECT_LT(largestDifference(valuesOf(itti(clip, "raw-map", parameters)), maps), 1e-5 * top);
    EXPECT_LT(largestDifference(valuesOf(itti(clip, "inhibition-map", parameters)), inhibited), 1e-5 * top);
    EXPECT_LT(largestDifference(valuesOf(itti(clip, "inertia-map", parameters)), held), 1e-5 * top);
  }
}

TEST_P(Itti, PeaksComeInOrderOfHeightAndKeepApart) {
  const Ports inputs{{"image", share(noise({.size = {320, 240, 1, 1}}))}};
  const Ports outputs = run("saliency.itti", inputs, {{"scan", "peaks"}, {"fixations", 6}}, {"scan-path", "raw-map"});
  const auto& path = outputs.get<Table>("scan-path");
  std::vector<double> map = valuesOf(outputs.image("raw-map"));
  ASSERT_EQ(path.rows(), 6);
  for (std::size_t row = 0; row < 6; ++row) {
    const Index peak = std::ranges::max_element(map) - map.begin();
    EXPECT_EQ(path.numbers("x")[row], peak % 20 * 16);
    EXPECT_EQ(path.numbers("y")[row], (peak - peak % 20) * 16 / 20);
    for (Index cell = 0; cell < 300; ++cell) {
      map[cell] *= 16 * std::max(std::abs(cell % 20 - peak % 20), std::abs(cell / 20 - peak / 20)) <= 36 ? 0 : 1;
    }
  }
}

}  // namespace
}  // namespace voxloom::test
