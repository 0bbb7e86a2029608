// Images, critical curves, and pictures that go through the lens.

#include <numbers>
#include <ranges>

#include "tests/plugins/lensing_support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;
using Point = std::array<double, 2>;

class LensSearch : public LensingTest {
 protected:
  struct Line {
    std::string kind;
    std::vector<Point> points;
  };

  std::vector<Line> curves(const DataPtr& model, Parameters parameters = {}, const std::string& port = "critical") {
    parameters.emplace("z-source", 2.0);
    const Table table = run("lensing.curves", {{"model", model}}, parameters, {port}).get<Table>(port);
    std::vector<Line> lines;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      lines.resize(static_cast<std::size_t>(table.numbers("object")[row]), {table.find("kind")->text(row)});
      lines.back().points.push_back({table.numbers("x")[row], table.numbers("y")[row]});
    }
    return lines;
  }

  static double distanceTo(const std::vector<Line>& lines, Point point) {
    double nearest = infinity;
    for (const Line& line : lines) {
      for (const Point& other : line.points) {
        nearest = std::min(
            nearest, (other[0] - point[0]) * (other[0] - point[0]) + (other[1] - point[1]) * (other[1] - point[1]));
      }
    }
    return std::sqrt(nearest);
  }

  Image trace(Ports inputs, Parameters parameters) {
    inputs.emplace("model", sphere());
    parameters.insert({{"z-source", 2.0}, {"field", "-20,20,-20,20"}, {"size", "401"}});
    return run("lensing.trace", inputs, parameters, {"image"}).image("image");
  }

  static DataPtr sphere() { return modelOf({{.profile = Profile::Isothermal, .dispersion = 800, .redshift = 0.4}}); }
  static double sumOf(const Image& image) { return mean(valuesOf(image)) * static_cast<double>(image.info().values()); }
  static constexpr double einstein = 12.92886;
};
ON_EACH_DEVICE(LensSearch);

TEST_P(LensSearch, EveryImageOfTheReferenceIsFoundThoseThatLenstoolMissesIncluded) {
  REQUIRE_DATA();
  for (const std::string name : clusters) {
    const std::vector<Numbers> expected = rowsOf(lensData() / name / "ref/best.images.txt");
    std::vector<Numbers> sources = expected;
    const auto repeated = std::ranges::unique(sources, {}, [](const Numbers& row) { return row[3]; });
    sources.erase(repeated.begin(), repeated.end());
    const Table found = images(cluster(name), columnOf(sources, 3), columnOf(sources, 4), columnOf(sources, 1));
    const double reach = name == "smacs0723" ? 60 : 80;
    std::set<std::size_t> matched;
    for (const Numbers& image : expected) {
      const auto distanceOf = [&](std::size_t row) {
        return std::hypot(found.numbers("x")[row] - image[5], found.numbers("y")[row] - image[6]);
      };
      const std::size_t row = std::ranges::min(std::views::iota(std::size_t{0}, found.rows()), {}, distanceOf);
      matched.insert(row);
      EXPECT_LT(distanceOf(row), 1e-5) << name << " " << image[0];
      EXPECT_NEAR(found.numbers("magnification")[row] / image[7], 1, 1e-4) << name << " " << image[0];
      EXPECT_TRUE(std::isnan(image[8]) || std::abs(found.numbers("arrival_days")[row] / image[8] - 1) < 3e-6)
          << name << " " << image[0];
    }
    // The reference is not known to be complete, but what it lacks must be faint.
    for (std::size_t row = 0; row < found.rows(); ++row) {
      if (!matched.contains(row) &&
          std::max(std::abs(found.numbers("x")[row]), std::abs(found.numbers("y")[row])) < reach) {
        EXPECT_LT(std::abs(found.numbers("magnification")[row]), 0.01)
            << name << " " << found.numbers("x")[row] << " " << found.numbers("y")[row];
      }
    }
  }
}

TEST_P(LensSearch, ASmoothLensHasOneMoreUprightImageThanMirroredOnes) {
  std::vector<Halo> halos = dataAs<Model>(mixedModel())->halos;
  std::erase_if(halos, [](const Halo& halo) { return halo.profile != Profile::Dpie; });
  for (const double otherPlane : {0.4, 0.7}) {
    for (std::size_t i = 1; i < halos.size(); i += 3) {
      halos[i].redshift = otherPlane;
    }
    Numbers x;
    Numbers y;
    for (int i = 0; i < 150; ++i) {
      x.push_back(0.15 * i * std::cos(i));
      y.push_back(0.1 * i * std::sin(i));
    }
    const Table found = images(modelOf(halos), x, y, Numbers(x.size(), 3));
    const Table there = evaluate(modelOf(halos), found.numbers("x"), found.numbers("y"), {{"z-source", 3.0}});
    Numbers parities(x.size());
    for (std::size_t row = 0; row < found.rows(); ++row) {
      const auto source = static_cast<std::size_t>(found.numbers("id")[row]) - 1;
      parities[source] += std::copysign(1, found.numbers("magnification")[row]);
      EXPECT_NEAR(found.numbers("x")[row] - there.numbers("alpha_x")[row], x[source], 1e-9);
    }
    EXPECT_THAT(parities, testing::Each(1));
    EXPECT_GT(found.rows(), x.size() + 100) << "many sources have several";
  }
}

TEST_P(LensSearch, SimpleLensesGiveTheirTextbookImages) {
  REQUIRE_DATA();
  const Table pair = images(profile("sis"), {2.5}, {-2.25}, {2});
  EXPECT_THAT(pair.numbers("x"), testing::Pointwise(testing::DoubleNear(1e-5), {2.5 + einstein, 2.5 - einstein}));
  EXPECT_THAT(pair.numbers("magnification"),
              testing::Pointwise(testing::DoubleNear(1e-5), {1 + einstein, 1 - einstein}));
  EXPECT_NEAR(pair.numbers("arrival_days").back() - pair.numbers("arrival_days").front(), 1603.7, 0.05);
  EXPECT_EQ(images(profile("sis"), {2.5}, {-2.25}, {2}, {{"field", "0,30,-30,30"}}).rows(), 1);
  EXPECT_EQ(images(profile("sis"), {1.5001}, {-2.25}, {2}).rows(), 2);
  EXPECT_EQ(images(profile("sis"), {400}, {0}, {2}).rows(), 1);
  EXPECT_EQ(images(profile("point"), {40}, {0}, {2}).rows(), 2);
  EXPECT_EQ(images(profile("dpie"), {1.6}, {-2.25}, {2}).rows() % 2, 1);
  EXPECT_EQ(images(profile("nfw_c"), {1.51}, {-2.25}, {2}).rows(), 3);
  EXPECT_THAT(images(profile("sis"), {2.5}, {0}, {0.3}).numbers("magnification"), testing::ElementsAre(1));
  EXPECT_EQ(recorder.warnings, "");
  EXPECT_EQ(images(profile("sis"), {1.5}, {-2.25}, {2}).rows(), 0);
  EXPECT_EQ(images(profile("point"), {1.5}, {-2.25}, {2}).rows(), 0);
  EXPECT_EQ(images(profile("dpie_round"), {1.5}, {-2.25}, {2}).rows(), 1);
  EXPECT_THAT(recorder.warnings, HasSubstr("ring"));
  EXPECT_ERROR(images(profile("sis"), {1}, {1}, {0}), "row 1 of 'sources' has the redshift 0");
}

TEST_P(LensSearch, ObservedImagesGiveThePublishedRms) {
  REQUIRE_DATA();
  const Ports result =
      run("lensing.predict", {{"model", cluster("smacs0723")}, {"catalogue", load(lensData() / "smacs0723/arcs.dat")}},
          {}, {"summary", "images"});
  EXPECT_EQ(result.get<Table>("summary").numbers("observed")[0], 60);
  EXPECT_NEAR(result.get<Table>("summary").numbers("rms")[0], 0.3176, 1e-4);
  const auto& observed = std::get<Table::Texts>(result.get<Table>("images").find("observed")->cells);
  EXPECT_THAT(observed, testing::IsSupersetOf({"16.1", ""}));
  const Table other =
      run("lensing.predict", {{"model", cluster("as1063")}, {"catalogue", load(lensData() / "as1063/mul_gold.cat")}},
          {}, {"summary"})
          .get<Table>("summary");
  EXPECT_NEAR(other.numbers("source_rms")[0], 0.20, 0.01);
}

TEST_P(LensSearch, ASphereHasOneCriticalCircleWhetherOrNotANodeHitsItsCentre) {
  for (const Parameters& parameters :
       {Parameters(), Parameters{{"field", "-20,20,-20,20"}}, Parameters{{"field", "-17,21,-15,30"}}}) {
    const std::vector<Line> lines = curves(sphere(), parameters);
    ASSERT_EQ(lines.size(), 1);
    EXPECT_EQ(lines[0].kind, "tangential");
    double turned = 0;
    for (std::size_t i = 1; i < lines[0].points.size(); ++i) {
      const auto [x, y] = lines[0].points[i];
      const auto [lastX, lastY] = lines[0].points[i - 1];
      EXPECT_NEAR(std::hypot(x, y), einstein, 1e-5);
      turned += std::abs(std::atan2(x * lastY - y * lastX, x * lastX + y * lastY));
    }
    EXPECT_NEAR(turned, 2 * std::numbers::pi, 1e-9);
  }
  EXPECT_LT(distanceTo(curves(sphere(), {}, "caustics"), {0, 0}), 1e-5);
  const std::vector<Line> cut = curves(sphere(), {{"field", "0,20,-20,20"}});
  ASSERT_EQ(cut.size(), 1);
  EXPECT_EQ(std::abs(cut[0].points.front()[0]) + std::abs(cut[0].points.back()[0]), 0);
}

TEST_P(LensSearch, AClustersCurvesAreClosedAndPassWhereverTheMagnificationChangesSign) {
  REQUIRE_DATA();
  for (const std::string name : clusters) {
    const std::vector<Line> lines = curves(cluster(name));
    for (const Line& line : lines) {
      EXPECT_EQ(line.points.front(), line.points.back()) << name;
      for (std::size_t i = 1; i < line.points.size(); ++i) {
        EXPECT_LT(std::hypot(line.points[i][0] - line.points[i - 1][0], line.points[i][1] - line.points[i - 1][1]),
                  0.4);
      }
    }
    Numbers distances;
    for (const Numbers& row : rowsOf(lensData() / name / "ref/best.zs2.critical.txt")) {
      distances.push_back(distanceTo(lines, {row[1], row[2]}));
    }
    EXPECT_LT(median(distances), 0.15) << name;
    constexpr int side = 1201;
    const Numbers magnification = map(cluster(name), "magnification", {{"field", "-60,60,-60,60"}, {"size", "1201"}});
    for (int i = 0; i + side < side * side; ++i) {
      if ((magnification[i] < 0) != (magnification[i + side] < 0)) {
        const auto [row, column] = std::div(i, side);
        EXPECT_LT(distanceTo(lines, {-60 + 0.1 * column, -59.95 + 0.1 * row}), 0.25)
            << name << " " << column << " " << row;
      }
    }
  }
}

TEST_P(LensSearch, AGalaxyIsBrightenedByItsMagnificationWhateverItsProfileOrThePsf) {
  constexpr double magnification = 2 * einstein / 5;
  const Image psf = noise({.size = {7, 4, 1, 1}});
  for (const double index : {0.5, 1.0, 2.0}) {
    const Parameters galaxy{{"x", 3.0},
                            {"y", -4.0},
                            {"radius", 0.15},
                            {"index", index},
                            {"axis-ratio", 0.6},
                            {"flux", 7.0},
                            {"oversample", std::int64_t{6}}};
    EXPECT_NEAR(sumOf(trace({}, galaxy)) * 0.01 / 7, magnification, 0.03) << index;
    EXPECT_NEAR(sumOf(trace({{"psf", share(psf)}}, galaxy)) * 0.01 / 7, magnification, 0.03) << index;
  }
  // Without a lens, a Gaussian through a Gaussian PSF is a wider one, also where its centre is outside the picture.
  const DataPtr galaxies =
      share(Table({{"x", Numbers{20.5}}, {"y", Numbers{0}}, {"radius", Numbers{0.6}}, {"index", Numbers{0.5}}}));
  const Numbers seen =
      valuesOf(trace({{"galaxies", galaxies}}, {{"z-source", 0.1}, {"seeing", 1.6}, {"oversample", std::int64_t{1}}}));
  const double variance = 1 / (2 * std::numbers::ln2);
  EXPECT_NEAR(seen[200 * 401 + 400], std::exp(-0.25 / (2 * variance)) / (2 * std::numbers::pi * variance), 1e-4);
}

TEST_P(LensSearch, APictureStandsUprightAndComesBackFromTheImagePlane) {
  // Red at its top left, which is north-east.
  const Image picture = imageOf({.type = PixelType::UInt8, .components = 3, .size = {2, 2, 1, 1}},
                                {200, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 90});
  const Parameters placed{{"x", 4.0}, {"y", 1.0}, {"source-step", 2.0}, {"oversample", std::int64_t{1}}};
  const Image lensed = trace({{"source", share(picture)}}, placed);
  const Ports back = run("lensing.delens", {{"model", sphere()}, {"image", share(lensed)}},
                         {{"z-source", 2.0}, {"field", "3,5,0,2"}, {"size", "11"}}, {"source", "coverage"});
  const Numbers source = valuesOf(back.image("source"));
  EXPECT_NEAR(source[330], 200, 12);
  EXPECT_NEAR(source[32], 90, 6);
  EXPECT_NEAR(source[180], 50, 1);
  EXPECT_NEAR(valuesOf(back.image("coverage"))[60] / 4, 2 * einstein / std::hypot(4, 1), 0.6);
  // A source with a place on the sky keeps it.
  const Numbers again = valuesOf(trace({{"source", back.at("source")}}, {{"oversample", std::int64_t{1}}}));
  const std::size_t behindCentre = 3 * (std::size_t{241} * 401 + 365);
  EXPECT_NEAR(again[behindCentre], valuesOf(lensed)[behindCentre], 2);
  EXPECT_GT(again[behindCentre], 40);
}

}  // namespace
}  // namespace voxloom::test
