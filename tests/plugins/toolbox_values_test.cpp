#include <cmath>

#include "tests/plugins/toolbox.h"

namespace voxloom::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using enum PixelType;

using ToolboxValues = ToolboxTest;
ON_EACH_DEVICE(ToolboxValues);

/// More than a GPU block's packs, and no multiple of one.
const ImageInfo large{.size = {211, 97, 1, 1}};
const double nan = std::nan("");

TEST_P(ToolboxValues, ArithmeticMatchesTheFormulasInEveryType) {
  const std::map<std::string, double (*)(double, double)> formulas{
      {"add", [](double a, double b) { return a + b; }},
      {"subtract", [](double a, double b) { return a - b; }},
      {"multiply", [](double a, double b) { return a * b; }},
      {"divide", [](double a, double b) { return a / b; }},
      {"energy", [](double a, double b) { return std::hypot(a, b); }},
      {"minimum", [](double a, double b) { return std::min(a, b); }},
      {"maximum", [](double a, double b) { return std::max(a, b); }}};
  for (const PixelType type : {UInt8, Int16, UInt16, Int32, Float32, Float64}) {
    const Image first = noise(large.withType(type), 1);
    const Image second = noise(large.withType(type), 2);
    const Grid a(first);
    const Grid b(second);
    for (const auto& [name, formula] : formulas) {
      const auto expectRounded = [&](const Image& result, const std::function<double(const Place&)>& operand) {
        const Grid found(result);
        const auto worst = std::ranges::max(tabulate(large, [&](const Place& p) {
          const double exact = formula(a(p), operand(p));
          return largestDifference({found(p)}, {exact}) / (std::isfinite(exact) ? std::abs(exact) + 1e-30 : 1);
        }));
        EXPECT_LT(worst, result.info().type == Float32 ? 2e-7 : 1e-15) << name << " " << nameOf(type);
      };
      expectRounded(apply("arithmetic", first, {{"operation", name}}, {{"operand", share(second)}}), b);
      expectRounded(apply("arithmetic", first, {{"operation", name}, {"value", 0.75}}),
                    [](const Place&) { return 0.75; });
      expectRounded(apply("scalar-arithmetic", first, {{"operation", name}}, {{"scalar", share(rowOf({40.5}))}}),
                    [](const Place&) { return 40.5; });
    }
  }
}

TEST_P(ToolboxValues, ArithmeticNeitherWrapsNorRoundsWholeNumbers) {
  const auto add = [&](const Image& a, const Image& b) {
    return valuesFrom("arithmetic", a, {}, {{"operand", share(b)}});
  };
  EXPECT_THAT(add(rowOf({200, 255}, UInt8), rowOf({100, 255}, UInt8)), ElementsAre(300, 510));
  EXPECT_THAT(add(rowOf({16777217, 2e9}, Int32), rowOf({-2, 100}, Int8)), ElementsAre(16777215, 2e9 + 100));
  EXPECT_ERROR(add(rowOf({0x1p60, 0}, Int64), rowOf({1, 1})), "beyond 2^53");
}

TEST_P(ToolboxValues, TheMinimumOfMasksIsAMaskAndNanSpreads) {
  const Image both = apply("arithmetic", rowOf({0, 255, 255}, UInt8), {{"operation", "minimum"}},
                           {{"operand", share(rowOf({255, 0, 255}, UInt8))}});
  EXPECT_TRUE(sameBytes(both, rowOf({0, 0, 255}, UInt8)));
  const Ports operand{{"operand", share(rowOf({1, nan}))}};
  EXPECT_THAT(valuesFrom("arithmetic", rowOf({nan, 1}), {{"operation", "maximum"}}, operand), Each(testing::IsNan()));
}

TEST_P(ToolboxValues, AnOperandServesEveryComponentOrIsRefused) {
  const Image pairs = rowOf({1, 2, 3, 4}, Float32, 2);
  EXPECT_THAT(valuesFrom("arithmetic", pairs, {}, {{"operand", share(rowOf({10, 20}))}}), ElementsAre(11, 12, 23, 24));
  EXPECT_ERROR(apply("arithmetic", rowOf({1, 2}), {}, {{"operand", share(pairs)}}), "has 2 components");
  EXPECT_ERROR(apply("arithmetic", pairs, {}, {{"operand", share(rowOf({1, 2, 3}))}}), "not on the grid");
  EXPECT_ERROR(apply("arithmetic", pairs, {}, {{"operand", share(rowOf({1}))}}), "image.scalar-arithmetic");
  EXPECT_ERROR(apply("arithmetic", pairs), "either an image");
  EXPECT_ERROR(apply("scalar-arithmetic", pairs, {}, {{"scalar", share(pairs)}}), "has 4 values");
}

TEST_P(ToolboxValues, LogarithmsEqualTheLibrarysAtEverySize) {
  const std::vector<double> values{-1, 0, 5e-324, 3e-310, 1e-30, 0.7, 1, 1.0001, 1.5, 1000, 1e308, infinity, NAN};
  const std::vector<double> found = valuesFrom("function", rowOf(values, PixelType::Float64), {{"function", "log"}});
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_THAT(found.at(i), testing::NanSensitiveDoubleEq(std::log(values[i]))) << values[i];
  }
  EXPECT_THAT(valuesFrom("function", rowOf({1, 100}, PixelType::UInt8), {{"function", "decibels"}}),
              ElementsAre(0, 20));
}

TEST_P(ToolboxValues, FunctionsAndClampGiveTheirCheckValues) {
  const Image input = rowOf({-32768, 0, 9}, Int16);
  EXPECT_THAT(valuesFrom("function", input, {{"function", "abs"}}), ElementsAre(32768, 0, 9));
  EXPECT_THAT(valuesFrom("function", input, {{"function", "square"}}), ElementsAre(0x1p30, 0, 81));
  EXPECT_THAT(valuesFrom("function", input, {{"function", "sqrt"}}), ElementsAre(testing::IsNan(), 0, 3));
  EXPECT_THAT(valuesFrom("function", input, {{"function", "rectify"}}), ElementsAre(0, 0, 9));
  EXPECT_TRUE(sameBytes(apply("clamp", input, {{"upper", 5}}), rowOf({-32768, 0, 5}, Int16)));
  EXPECT_THAT(valuesFrom("clamp", rowOf({nan, -infinity, infinity}), {{"lower", 1}}),
              ElementsAre(testing::IsNan(), 1, infinity));
  EXPECT_TRUE(sameBytes(apply("clamp", input, {{"lower", -1e5}, {"upper", 1e5}}), input));
  EXPECT_ERROR(apply("clamp", input, {{"lower", 0.5}}), "int16, cannot hold");
  EXPECT_ERROR(apply("clamp", input, {{"lower", 2}, {"upper", 1}}), "must not be above");
}

TEST_P(ToolboxValues, CastRoundsSaturatesAndSaysSo) {
  EXPECT_THAT(valuesFrom("cast", rowOf({0.5, 1.5, 255.2}), {{"type", "uint8"}}), ElementsAre(0, 2, 255));
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_THAT(valuesFrom("cast", rowOf({-3, 300, nan}), {{"type", "uint8"}}), ElementsAre(0, 255, 0));
  EXPECT_THAT(recorder.warnings, HasSubstr("span -3 to 300"));
  for (std::size_t from = 0; from < pixelTypeNames.size(); ++from) {
    const Image input = imageOf(large.withType(static_cast<PixelType>(from)), valuesOf(noise(large.withType(Int8))));
    for (const std::string_view to : pixelTypeNames) {
      EXPECT_TRUE(valuesFrom("cast", input, {{"type", std::string(to)}}) == valuesOf(input)) << from << " " << to;
    }
  }
}

TEST_P(ToolboxValues, NormaliseHitsItsBoundsAndSurvivesAFlatImage) {
  const Parameters bounds{{"lower", -1}, {"upper", 3}};
  EXPECT_THAT(valuesFrom("normalise", rowOf({7, 10, 13, nan, infinity}), bounds),
              ElementsAre(-1, 1, 3, testing::IsNan(), infinity));
  EXPECT_THAT(valuesFrom("normalise", rowOf({5, 5}), bounds), Each(-1));
  EXPECT_THAT(valuesFrom("normalise", rowOf({2, 4}, UInt8), bounds, {{"minimum", share(rowOf({0}))}}),
              ElementsAre(1, 3));
}

TEST_P(ToolboxValues, StatisticsLeaveOutNanAndTakeTheFirstOfEqualExtremes) {
  const ImageInfo info{.axes = 3, .size = {301, 257, 3, 1}};
  std::vector<double> values(info.values(), 2);
  values[0] = nan;
  values[1] = -infinity;
  values[70001] = values[70002] = values[200000] = -20001;
  values[131073] = values.back() = 5;
  const auto table =
      run("image.statistics", {{"input", share(imageOf(info, values))}}, {}, {"table"}).get<Table>("table");
  const double count = static_cast<double>(values.size()) - 2;
  for (const auto& [column, expected] : std::map<std::string, double>{{"count", count},
                                                                      {"minimum", -20001},
                                                                      {"maximum", 5},
                                                                      {"sum", 2 * (count - 5) - 59993},
                                                                      {"minimum_index", 70001},
                                                                      {"maximum_index", 131073},
                                                                      {"maximum_x", 138},
                                                                      {"maximum_y", 178},
                                                                      {"maximum_z", 1}}) {
    EXPECT_THAT(table.numbers(column), ElementsAre(expected)) << column;
  }
}

TEST_P(ToolboxValues, StatisticsHoldForOnePixelNoValueAndALargeMean) {
  for (const char* port : {"minimum", "maximum", "sum", "mean"}) {
    EXPECT_THAT(valuesFrom("statistics", rowOf({-7}), {}, {}, port), ElementsAre(-7));
  }
  EXPECT_THAT(valuesFrom("statistics", rowOf({nan}), {}, {}, "maximum-index"), ElementsAre(testing::IsNan()));
  EXPECT_THAT(valuesFrom("statistics", rowOf({1e12 - 1, 1e12 + 1}, Float64), {}, {}, "deviation"), ElementsAre(1));
}

TEST_P(ToolboxValues, APositionIsExactBeyondWhatAFloatCounts) {
  constexpr Index place = (1 << 24) + 1;
  Image image({.type = UInt8, .size = {4100, 4100, 1, 1}});
  std::ranges::fill(image.writeOnHost<std::uint8_t>(), 1);
  image.writeOnHost<std::uint8_t>()[place] = 2;
  const Image index = apply("statistics", image, {}, {}, "maximum-index");
  EXPECT_EQ(index.isOn(Device::cpu()), GetParam() == "cpu");
  EXPECT_THAT(valuesOf(index), ElementsAre(place));
}

TEST_P(ToolboxValues, NoiseIsUniformIndependentAndSparesTheFrame) {
  const Image flat = imageOf(large, std::vector<double>(large.values(), 10));
  const std::vector<double> values = valuesFrom("noise", flat, {{"amplitude", 4}});
  EXPECT_THAT(values, Each(testing::AllOf(testing::Gt(10), testing::Le(14))));
  EXPECT_NEAR(mean(values), 12, 0.04);
  EXPECT_NEAR(static_cast<double>(std::ranges::count_if(values, [](double value) { return value < 11; })),
              static_cast<double>(values.size()) / 4, 250);
  EXPECT_NEAR(correlation(values, valuesFrom("noise", flat, {{"stream", 1}})), 0, 0.03);
  EXPECT_NEAR(correlation({values.begin() + 1, values.end()}, {values.begin(), values.end() - 1}), 0, 0.03);
  const Grid framed(apply("noise", flat, {{"spare-frame", true}, {"amplitude", 1000}}));
  EXPECT_THAT(tabulate(large,
                       [&](const Place& p) {
                         return (framed(p) == 10) == (std::min({p.x, p.y, 210 - p.x, 96 - p.y}) < 9) ? 1 : 0;
                       }),
              Each(1));
}

TEST_P(ToolboxValues, LuminanceAndLengthMatchTheFormulas) {
  for (const auto& [type, components] : {std::pair{UInt8, 3}, {UInt16, 4}, {Float32, 3}, {Float64, 3}}) {
    const Image input = noise({.type = type, .components = components, .size = large.size});
    const Grid in(input);
    const auto weigh = [&](const Place& p, double red, double green, double blue) {
      return red * in({0, p.x, p.y}) + green * in({1, p.x, p.y}) + blue * in({2, p.x, p.y});
    };
    const double tolerance = (type == Float64 ? 1e-15 : 2e-7) * std::ranges::max(in.values);
    EXPECT_LT(errorOf(apply("luminance", input), [&](const Place& p) { return weigh(p, 1, 1, 1) / 3; }), tolerance);
    EXPECT_LT(errorOf(apply("luminance", input, {{"weights", "ntsc"}}),
                      [&](const Place& p) { return weigh(p, 0.298936, 0.587043, 0.114021); }),
              tolerance);
    EXPECT_LT(errorOf(apply("vector-length", input),
                      [&](const Place& p) {
                        return std::hypot(std::hypot(in({0, p.x, p.y}), in({1, p.x, p.y}), in({2, p.x, p.y})),
                                          components == 4 ? in({3, p.x, p.y}) : 0);
                      }),
              2 * tolerance);
  }
  EXPECT_THAT(valuesFrom("luminance", rowOf({2.5, 2.5, 2.5, 200, 100, 50}, Float32, 3), {{"weights", "ntsc-rounded"}}),
              ElementsAre(3, 124));
  const Image inVolumes = imageOf({.axes = 4, .size = {2, 1, 1, 2}}, {3, 5, 4, 12});
  EXPECT_THAT(valuesFrom("vector-length", inVolumes, {{"squared", true}}), ElementsAre(25, 169));
  EXPECT_ERROR(apply("luminance", rowOf({1, 2, 3})), "must have 3 or 4");
}

TEST_P(ToolboxValues, SplitAndMergeUndoEachOther) {
  for (const PixelType type : {UInt8, Int16, Float32, Int64}) {
    const Image input = noise({.type = type, .components = 3, .size = large.size});
    const Grid in(input);
    const Ports planes = run("image.split", {{"input", share(input)}}, {}, {"red", "green", "blue"});
    const auto green = [&](const Place& p) { return in({1, p.x, p.y}); };
    EXPECT_EQ(errorOf(planes.image("green"), green), 0);
    EXPECT_EQ(errorOf(apply("to-rgb", planes.image("green")), green), 0);
    EXPECT_TRUE(sameBytes(run("image.merge", planes, {}, {"output"}).image("output"), input));
  }
  const Ports mixed{
      {"red", share(rowOf({255}, UInt8))}, {"green", share(rowOf({-0.5}))}, {"blue", share(rowOf({-9}, Int8))}};
  EXPECT_THAT(valuesOf(run("image.merge", mixed, {}, {"output"}).image("output")), ElementsAre(255, -0.5, -9));
}

/// From the paper's four 5 x 5 masks, in sixteenths.
double demosaiced(const Grid& in, const std::string& mosaic, const Place& p) {
  using Mask = std::array<std::array<double, 3>, 3>;  // [|y|][|x|]
  constexpr Mask greenAtOthers{{{8, 4, -2}, {4, 0, 0}, {-2, 0, 0}}};
  constexpr Mask fromDiagonals{{{12, 0, -3}, {0, 4, 0}, {-3, 0, 0}}};
  constexpr Mask fromRow{{{10, 8, -2}, {0, -2, 0}, {1, 0, 0}}};
  constexpr Mask fromColumn{{{10, 0, 1}, {8, -2, 0}, {-2, 0, 0}}};
  const auto colourAt = [&](Index x) { return mosaic.at(p.y % 2 * 2 + x % 2); };
  const char wanted = std::string("rgb").at(p.c);
  if (colourAt(p.x) == wanted) {
    return std::min(in({0, p.x, p.y, p.z}), 100.0);
  }
  const Mask atGreen = colourAt(p.x + 1) == wanted ? fromRow : fromColumn;
  const Mask elsewhere = wanted == 'g' ? greenAtOthers : fromDiagonals;
  const auto reflected = [](Index i, Index length) { return length - 1 - std::abs(length - 1 - std::abs(i)); };
  double sum = 0;
  for (Index i = 0; i < 25; ++i) {
    sum += (colourAt(p.x) == 'g' ? atGreen : elsewhere).at(std::abs(i / 5 - 2)).at(std::abs(i % 5 - 2)) *
           in({0, reflected(p.x + i % 5 - 2, in.info.size[0]), reflected(p.y + i / 5 - 2, in.info.size[1]), p.z});
  }
  return std::clamp(sum / 16, 0.0, 100.0);
}

TEST_P(ToolboxValues, DebayerMatchesThePapersMasksAndKeepsGreyGrey) {
  for (const char* mosaic : {"rggb", "grbg", "gbrg", "bggr"}) {
    for (const Index width : {3, 601}) {
      const Image input = noise({.type = UInt8, .axes = 3, .size = {width, 7, 2, 1}});
      const Grid in(input);
      EXPECT_EQ(errorOf(apply("debayer", input, {{"mosaic", mosaic}, {"white", 100}}),
                        [&](const Place& p) { return demosaiced(in, mosaic, p); }),
                0)
          << mosaic;
    }
  }
  EXPECT_THAT(valuesFrom("debayer", imageOf({.size = {2, 2, 1, 1}}, {80, 80, 80, 80})), Each(80));
  EXPECT_ERROR(apply("debayer", rowOf({1, 2})), "at least 2 x 2");
}

class PointsNear : public DeviceTest {
 protected:
  static DataPtr tableOf(const Table::Numbers& x, const Table::Numbers& y, const Table::Numbers& z) {
    return share(Table({{"x", x}, {"y", y}, {"z", z}}));
  }
};
ON_EACH_DEVICE(PointsNear);

TEST_P(PointsNear, CountsMatchAPlainLoopSurfaceIncluded) {
  const auto coordinates = [](Index count, std::uint64_t seed) {
    return valuesOf(noise({.type = UInt8, .size = {count, 1, 1, 1}}, seed));
  };
  const std::array a{coordinates(203, 1), coordinates(203, 2), coordinates(203, 3)};
  const std::array b{coordinates(3001, 4), coordinates(3001, 5), coordinates(3001, 6)};
  using Inside = bool (*)(double, double, double);
  const std::vector<std::tuple<const char*, const char*, Inside>> shapes{
      {"sphere", "25", [](double x, double y, double z) { return x * x + y * y + z * z <= 625; }},
      {"box", "9,20,30", [](double x, double y, double z) { return x * x <= 81 && y * y <= 400 && z * z <= 900; }},
      {"cylinder", "25,30,4", [](double x, double y, double z) { return x * x + y * y <= 625 && z <= 30 && z >= -4; }}};
  const Ports inputs{{"points", tableOf(a[0], a[1], a[2])}, {"others", tableOf(b[0], b[1], b[2])}};
  for (const auto& [shape, reach, inside] : shapes) {
    Table::Numbers expected(a[0].size());
    for (std::size_t i = 0; i < a[0].size(); ++i) {
      for (std::size_t j = 0; j < b[0].size(); ++j) {
        expected[i] += inside(b[0][j] - a[0][i], b[1][j] - a[1][i], b[2][j] - a[2][i]) ? 1 : 0;
      }
    }
    EXPECT_EQ(run("image.points-near", inputs, {{"shape", shape}, {"reach", reach}}, {"counts"})
                  .get<Table>("counts")
                  .numbers("near"),
              expected);
  }
}

TEST_P(PointsNear, KeepsThePointsThatPassBothTests) {
  Ports inputs{{"points", tableOf({0, 10, 20}, {0, 0, 0}, {0, 0, 0})},
               {"others", tableOf({1, 11, 10}, {0, 0, 0}, {0, 0, 5})}};
  const auto kept = [&](const Parameters& parameters) {
    return run("image.points-near", inputs, parameters, {"kept"}).get<Table>("kept").numbers("x");
  };
  EXPECT_THAT(kept({}), ElementsAre(0, 10));
  EXPECT_THAT(kept({{"test", "none"}}), ElementsAre(20));
  EXPECT_THAT(kept({{"clear-shape", "cylinder"}, {"clear-reach", "0.5,6,0"}}), ElementsAre(0));
  EXPECT_ERROR(kept({{"reach", "1,2"}}), "a sphere takes one");
  inputs["others"] = tableOf({}, {}, {});
  EXPECT_THAT(kept({{"test", "none"}}), ElementsAre(0, 10, 20));
  inputs["others"] = tableOf({1, 2}, {1, nan}, {1, 2});
  EXPECT_ERROR(kept({}), "row 2 of 'others'");
}

}  // namespace
}  // namespace voxloom::test
