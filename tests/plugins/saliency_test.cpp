#include <complex>
#include <numbers>

#include "framework/data/image_ops.h"
#include "tests/plugins/saliency_support.h"

namespace voxloom::test {
namespace {

class Saliency : public SaliencyTest {
 protected:
  Image mapOf(const std::string& model, const Image& image, const Parameters& parameters = {}) {
    return run("saliency." + model, {{"image", share(image)}}, parameters, {"map"}).image("map");
  }

  /// The mean AUC, shuffled AUC and NSS on the photographs.
  std::array<double, 3> scoresOf(const std::function<Image(const Image&)>& model) {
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
      inputs["map"] = share(model(subject.image("image")));
      inputs["others"] =
          share(Table({{"x", others[0]}, {"y", others[1]}, {"width", others[2]}, {"height", others[3]}}));
      const Table row = score(inputs);
      for (const char* name : {"auc", "shuffled_auc", "nss"}) {
        scores[name].push_back(row.numbers(name).front());
      }
    }
    return {mean(scores["auc"]), mean(scores["shuffled_auc"]), mean(scores["nss"])};
  }
};
ON_EACH_DEVICE(Saliency);

// The figures are those of an independent implementation of the model and of the metrics.
TEST_P(Saliency, TheClassicModelScoresAsPublishedOnRecordedFixations) {
  REQUIRE_DATA();
  const auto [auc, shuffled, nss] = scoresOf([&](const Image& image) { return itti(image, "raw-map"); });
  EXPECT_NEAR(auc, 0.717, 0.001);
  EXPECT_NEAR(shuffled, 0.644, 0.001);
  EXPECT_NEAR(nss, 0.84, 0.006);
}

TEST_P(Saliency, GazePredictsRecordedFixations) {
  REQUIRE_DATA();
  const auto [auc, shuffled, nss] = scoresOf([&](const Image& image) { return mapOf("gaze", image); });
  EXPECT_GE(auc, 0.85);
  EXPECT_GE(shuffled, 0.69);
  EXPECT_GE(nss, 1.72);
}

// The figures are those of the authors' Boolean-map program and of OpenCV's spectral residual.
TEST_P(Saliency, WithoutACentreBiasTheModelsScoreAsOtherProgramsDo) {
  REQUIRE_DATA();
  const auto boolean = scoresOf([&](const Image& image) { return mapOf("gaze", image, {{"centre-bias", 0.0}}); });
  EXPECT_NEAR(boolean[0], 0.813, 0.01);
  EXPECT_NEAR(boolean[1], 0.753, 0.01);
  const auto spectral = scoresOf([&](const Image& image) { return mapOf("spectral", image); });
  EXPECT_NEAR(spectral[0], 0.725, 0.01);
  EXPECT_NEAR(spectral[1], 0.692, 0.01);
}

TEST_P(Saliency, GazeGoesToWhatIsEnclosedAndNotToWhatReachesTheBorder) {
  // A band that turns two corners on its way from the left edge, and a square of the same colour and width.
  const Image picture = painted(320, 240, 1, [](int x, int y, int) {
    const auto within = [&](int left, int top, int right, int bottom) {
      return x >= left && x < right && y >= top && y < bottom;
    };
    const bool red =
        within(0, 40, 120, 60) || within(100, 40, 120, 200) || within(40, 180, 120, 200) || within(230, 110, 250, 130);
    return red ? Rgb{200, 30, 30} : Rgb{90, 120, 90};
  });
  const std::vector<double> map = valuesOf(mapOf("gaze", picture, {{"centre-bias", 0.0}}));
  EXPECT_GT(map[120 * 320 + 240], 0.99);
  for (Index y = 0; y < 240; ++y) {
    EXPECT_EQ(std::ranges::max(std::span(map).subspan(y * 320, 180)), 0) << y;
  }
}

TEST_P(Saliency, MapsSpanZeroToOneAtAnySizeAndIgnoreALittleOvershoot) {
  for (const std::string model : {"itti", "gaze", "spectral"}) {
    for (const Index width : {47, 333}) {
      const auto [least, most] = std::ranges::minmax(valuesOf(mapOf(model, noise({.size = {width, 131, 1, 1}}))));
      EXPECT_EQ(std::pair(least, most), std::pair(0.0, 1.0)) << model << width;
    }
    const Image picture = noise({.components = 3, .size = {200, 150, 1, 1}});
    std::vector<double> sharpened = valuesOf(picture);
    *std::ranges::max_element(sharpened) = 1.01;
    EXPECT_GT(correlation(valuesOf(mapOf(model, picture)), valuesOf(mapOf(model, imageOf(picture.info(), sharpened)))),
              0.97)
        << model;
  }
}

TEST_P(Saliency, FixationsOnSeveralPicturesDoNotScoreOneMap) {
  const DataPtr map = share(noise({.size = {20, 10, 1, 1}}));
  const Table::Numbers places{1, 2};
  const DataPtr mixed = share(Table({{"Image", Table::Texts{"a", "b"}}, {"x", places}, {"y", places}}));
  EXPECT_ERROR(score({{"map", map}, {"fixations", mixed}}), "several pictures, such as 'a' and 'b'");
  EXPECT_ERROR(score({{"map", map}, {"fixations", points(places, places)}, {"others", mixed}}), "'counted' has them");
  const DataPtr counted =
      run("saliency.score", {{"map", map}, {"fixations", points({1, 30}, places)}}, {}, {"counted"}).at("counted");
  EXPECT_THAT(dataAs<Table>(counted)->numbers("width"), testing::ElementsAre(20));
  EXPECT_THAT(score({{"map", map}, {"fixations", counted}, {"others", counted}}).numbers("shuffled_auc"),
              testing::ElementsAre(0.5));
}

TEST_P(Saliency, TheSpectralResidualFollowsItsDefinition) {
  using Spectrum = std::vector<std::complex<double>>;
  const auto transformed = [](const Spectrum& values, double sign) {
    Spectrum result(4096);
    for (int k = 0; k < 4096; ++k) {
      for (int i = 0; i < 64; ++i) {
        result[k] += values[i * 64 + k / 64] * std::polar(1.0, sign * std::numbers::pi * (i * (k % 64)) / 32);
      }
    }
    return result;  // transposed, so that twice makes the whole transform
  };
  std::vector<double> grey = valuesOf(noise({.size = {64, 64, 1, 1}}));
  std::ranges::for_each(grey, [](double& level) { level = std::round(255 * level * level); });
  const Spectrum spectrum = transformed(transformed({grey.begin(), grey.end()}, -1), -1);
  Spectrum residual = spectrum;
  for (int k = 0; k < 4096 * 9; ++k) {
    const int cell = k / 9;
    residual[cell] /=
        std::pow(std::abs(spectrum[(cell / 64 + k % 3 + 63) % 64 * 64 + (cell + k / 3 % 3 + 63) % 64]), 1.0 / 9);
  }
  residual = transformed(transformed(residual, 1), 1);
  std::vector<double> expected(4096);
  for (int cell = 0; cell < 4096; ++cell) {
    double weights = 0;
    for (int from = 0; from < 4096; ++from) {
      const double weight = std::exp(-std::pow(distance({cell % 64, cell / 64}, {from % 64, from / 64}), 2) / 12.5);
      expected[cell] += weight * std::norm(residual[from]);
      weights += weight;
    }
    expected[cell] /= weights;
  }
  EXPECT_GT(correlation(valuesOf(mapOf("spectral", imageOf({.type = PixelType::UInt8, .size = {64, 64, 1, 1}}, grey))),
                        expected),
            0.99999);
}

TEST_P(Saliency, EveryModelGivesFloatsFromZeroToOneThatAreNotBlackAsAPicture) {
  const TemporaryFolder folder;
  for (const std::string model : {"itti", "gaze", "spectral"}) {
    SCOPED_TRACE(model);
    for (const auto& [width, height] : {std::pair{256, 256}, {200, 200}, {17, 17}, {3000, 16}}) {
      const auto halves = [&](int x, int, int) { return 2 * x < width ? Rgb{} : Rgb{255, 255, 255}; };
      EXPECT_THAT(valuesOf(mapOf(model, painted(width, height, 1, halves))),
                  testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
      EXPECT_EQ(std::ranges::max(
                    valuesOf(mapOf(model, painted(width, height, 1, [](int, int, int) { return Rgb{213, 77, 19}; })))),
                0);
    }
    EXPECT_ERROR(mapOf(model, noise({.size = {15, 99, 1, 1}})), "each side must be from 16");
    const Image map = mapOf(model, noise({.components = 3, .size = {201, 150, 1, 1}}));
    EXPECT_EQ(map.info().type, PixelType::Float32);
    save(map, folder / (model + ".png"));
    EXPECT_GT(std::ranges::max(valuesOf(loadImage(folder / (model + ".png")))), 230);
  }
}

TEST_P(Saliency, ABatchOfPicturesGivesWhatEachDoesAlone) {
  const Image batch = noise({.axes = 3, .size = {90, 70, 67, 1}, .range = {{0, 1}}});
  for (const char* model : {"gaze", "spectral"}) {
    const Image maps = mapOf(model, batch);
    for (const Index frame : {1, 66}) {
      const Region one{.start = {0, 0, frame}, .size = {90, 70, 1}};
      EXPECT_TRUE(sameBytes(cropped(executor(), maps, one), mapOf(model, cropped(executor(), batch, one)))) << model;
    }
  }
}

TEST_P(Saliency, AnOverlayTintsWhereTheMapIsHighAndDrawsThePath) {
  const Ports inputs{
      {"image", share(painted(96, 48, 1, [](int, int, int) { return Rgb{10, 20, 30}; }))},
      {"map", share(imageOf({.size = {4, 1, 1, 1}}, {5, 5, 5, 9}))},
      {"points", share(Table({{"x", Table::Numbers{10, 40}}, {"y", Table::Numbers{20, 20}}}, Table::Shape::Lines))}};
  const std::vector<double> values =
      valuesOf(run("saliency.overlay", inputs, {{"opacity", 0.4}}, {"output"}).image("output"));
  const auto at = [&](Index x, Index y) { return std::span(values).subspan(3 * (y * 96 + x), 3); };
  EXPECT_THAT(at(25, 40), testing::ElementsAre(10, 20, 30));
  EXPECT_THAT(at(95, 0), testing::ElementsAre(108, 114, 100));
  EXPECT_THAT(at(25, 20), testing::ElementsAre(0, 255, 255));
  EXPECT_THAT(at(40, 22), testing::ElementsAre(0, 255, 255));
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
