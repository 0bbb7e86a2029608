#include <cmath>
#include <cstring>
#include <format>
#include <numbers>
#include <random>

#include "framework/data/table.h"
#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

using Line = std::vector<Direction>;

std::vector<Line> linesOf(const Table& table) {
  std::vector<Line> lines;
  const Table::Numbers& objects = table.numbers("object");
  const std::array axes{table.numbers("world_x"), table.numbers("world_y"), table.numbers("world_z")};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (row == 0 || objects[row] != objects[row - 1]) {
      lines.emplace_back();
    }
    lines.back().push_back({axes[0][row], axes[1][row], axes[2][row]});
  }
  return lines;
}

class Tracking : public DeviceTest {
 protected:
  using Values = std::function<std::vector<double>(int x, int y, int z)>;

  [[nodiscard]] DataPtr imageBy(const Values& at) const {
    const auto volumes = std::ssize(at(0, 0, 0));
    std::vector<double> values(grid.voxels() * volumes);
    for (int voxel = 0; voxel < grid.voxels(); ++voxel) {
      const std::vector<double> own = at(voxel % side, voxel / side % side, voxel / side / side);
      for (Index volume = 0; volume < volumes; ++volume) {
        values[volume * grid.voxels() + voxel] = own[volume];
      }
    }
    return share(imageOf(grid.map(PixelType::Float32, volumes), values));
  }

  [[nodiscard]] DataPtr maskBy(const std::function<int(int x, int y)>& at) const {
    return imageBy([&](int x, int y, int z) { return std::vector<double>{z == 1 ? at(x, y) * 1.0 : 0}; });
  }

  /// A weak bundle along x, in rows 10 to 12, through a strong one along y, in columns 15 to 24. A seed in each row.
  [[nodiscard]] Ports crossing() const {
    const auto isAcross = [](int x) { return x >= 15 && x < 25; };
    const auto isAlong = [](int y) { return y >= 10 && y < 13; };
    return {{"dyads", imageBy([&](int x, int, int) {
               return isAcross(x) ? std::vector<double>{0, 1, 0, -1, 0, 0} : std::vector<double>{1, 0, 0, 0, 0, 0};
             })},
            {"mean-fractions", imageBy([&](int x, int y, int) {
               return isAcross(x) ? std::vector{0.5, isAlong(y) ? 0.2 : 0} : std::vector{isAlong(y) ? 0.2 : 0, 0.0};
             })},
            {"seeds", maskBy([&](int x, int y) { return x == 5 && isAlong(y) ? 1 : 0; })}};
  }

  Ports track(const Ports& inputs, const Parameters& parameters = {}) {
    return run(inputs.contains("theta") ? "diffusion.probtrack" : "diffusion.track", inputs, parameters,
               {"visits", "lines", "summary"});
  }

  static std::vector<double> row(const Ports& results, int y) {
    const std::vector<double> visits = valuesOf(results.image("visits"));
    const auto first = visits.begin() + Index{side} * (side + y);
    return {first, first + side};
  }

  static constexpr int side = 41;
  /// Left-handed, so that the bvecs' frame is that of the voxel axes.
  ImageInfo grid{.axes = 3,
                 .size = {side, side, 3, 1},
                 .geometry = {.spacing = {1, 2, 3},
                              .origin = {5, 6, 7},
                              .direction = {{{1, 0, 0}, {0, 1, 0}, {0, 0, -1}}},
                              .located = true}};
};
ON_EACH_DEVICE(Tracking);

TEST_P(Tracking, AWeakBundleGoesStraightThroughAStrongOne) {
  const Ports results = track(crossing());
  EXPECT_THAT(row(results, 11), Each(1));
  EXPECT_NEAR(mean(valuesOf(results.image("visits"))) * side * side * 3, 3 * side, 1e-9);
  EXPECT_NEAR(results.get<Table>("summary").numbers("mean_length").at(0), side, 0.6);
  EXPECT_THAT(row(track(crossing(), {{"threshold", 0.3}}), 11), Each(0));
  EXPECT_THAT(recorder.warnings, HasSubstr("none of the 3 lines was kept"));
}

TEST_P(Tracking, ALineKeepsToACircleInTheWorldAndEndsWhereItCloses) {
  for (const double handedness : {-1, 1}) {
    grid.geometry.direction[2][2] = handedness;
    const Ports ring{
        {"dyads", imageBy([&](int x, int y, int) { return std::vector{2.0 * (y - 20) * handedness, x - 20.0, 0.0}; })},
        {"mean-fractions", imageBy([](int, int, int) { return std::vector{0.5}; })},
        {"seeds", maskBy([](int x, int y) { return x == 36 && y == 20 ? 1 : 0; })}};
    const Ports results = track(ring);
    const Line line = linesOf(results.get<Table>("lines")).at(0);
    for (const auto [x, y, z] : line) {
      ASSERT_NEAR(std::hypot(x - 25, y - 46), 16, 0.1);
      ASSERT_EQ(z, 7 + 3 * handedness);
    }
    EXPECT_NEAR(static_cast<double>(line.size()) / 2, 2 * std::numbers::pi * 16, 8);
    EXPECT_EQ(std::ranges::max(valuesOf(results.image("visits"))), 1);
  }
}

TEST_P(Tracking, MasksEndAndChooseLines) {
  const auto rowsWith = [&](const std::string& port, const DataPtr& mask) {
    Ports inputs = crossing();
    inputs[port] = mask;
    const Ports results = track(inputs);
    const auto reach = [&](int y) { return std::ranges::count(row(results, y), 1); };
    return std::array{reach(10), reach(11), reach(12)};
  };
  const DataPtr spot = maskBy([](int x, int y) { return x == 30 && y == 11 ? 1 : 0; });
  EXPECT_THAT(rowsWith("exclude", spot), ElementsAre(side, 0, side));
  EXPECT_THAT(rowsWith("waypoints", spot), ElementsAre(0, side, 0));
  EXPECT_THAT(rowsWith("stop", spot), ElementsAre(side, 31, side));
  EXPECT_THAT(rowsWith("mask", maskBy([](int x, int y) { return x < 30 && y > 10 ? 1 : 0; })), ElementsAre(0, 30, 30));
  const DataPtr twoGates =
      imageBy([](int x, int y, int) { return std::vector{x == 1 && y <= 11 ? 1.0 : 0, x == 39 && y >= 11 ? 1.0 : 0}; });
  EXPECT_THAT(rowsWith("waypoints", twoGates), ElementsAre(0, side, 0));
  EXPECT_ERROR(rowsWith("stop", share(noise({.size = {4, 4, 1, 1}}))), "'stop' is not on the grid");
}

TEST_P(Tracking, ConnectionsJoinTheLastLabelsAtBothEnds) {
  Ports inputs = crossing();
  inputs["labels"] =
      maskBy([](int x, int y) { return (x == 1 ? 7 : 0) + (x == 20 ? 9 : 0) + (x == 38 && y > 10 ? 2035 : 0); });
  const Table matrix = run("diffusion.track", inputs, {}, {"connections"}).get<Table>("connections");
  EXPECT_THAT(matrix.numbers("label"), ElementsAre(7, 9, 2035));
  EXPECT_THAT(matrix.numbers("7"), ElementsAre(0, 1, 2));
  EXPECT_THAT(matrix.numbers("9"), ElementsAre(1, 0, 0));
  EXPECT_THAT(matrix.numbers("2035"), ElementsAre(2, 0, 0));
}

TEST_P(Tracking, SamplesScatterLinesAsARandomWalkWould) {
  constexpr double scatter = 0.2;
  std::mt19937 random(3);
  std::normal_distribution<double> normal(0, scatter);
  const auto samples = [&](const std::function<double()>& draw) {
    return imageBy([&](int, int, int) {
      std::vector<double> values(200);
      for (std::size_t i = 0; i < values.size(); i += 2) {
        values[i + 1] = -(values[i] = draw());
      }
      return values;
    });
  };
  // A half turn and a thousand whole ones, as FSL's files have.
  const Ports inputs{{"theta", samples([] { return std::numbers::pi * 2000.5; })},
                     {"phi", samples([&] { return normal(random); })},
                     {"fractions", imageBy([](int, int, int) { return std::vector(200, 0.5); })},
                     {"mean-fractions", imageBy([](int, int, int) { return std::vector{0.5}; })},
                     {"seeds", maskBy([](int x, int y) { return x == 20 && y == 20 ? 1 : 0; })}};
  const Ports results = track(inputs, {{"most-steps", 64}, {"most-lines", 4000}});
  EXPECT_THAT(recorder.warnings, HasSubstr("'lines' holds 4000 of the 5000 lines"));
  EXPECT_EQ(row(results, 20).at(20), 5000);
  std::vector<double> squares;
  for (const Line& line : linesOf(results.get<Table>("lines"))) {
    squares.push_back(std::pow(line.back()[1] - line.front()[1], 2));
  }
  const double squaredSine = (1 - std::exp(-2 * scatter * scatter)) / 2;
  EXPECT_NEAR(mean(squares) / (128 * 0.25 * 0.25 * squaredSine), 1, 0.08);
}

TEST_P(Tracking, LinesSaveInRasForMrtrixAndComeBack) {
  const TemporaryFolder folder;
  const Table table = track(crossing()).get<Table>("lines");
  save(table, folder / "lines.tck");
  const std::string bytes = contentsOf(folder / "lines.tck");
  EXPECT_THAT(bytes, testing::StartsWith("mrtrix tracks\ndatatype: Float32LE\ncount: 3\nfile: . 128\nEND\n"));
  std::vector<float> values((bytes.size() - 128) / 4);
  std::memcpy(values.data(), &bytes[128], bytes.size() - 128);
  const auto [x, y, z] = linesOf(table).at(0).at(0);
  EXPECT_THAT(std::vector<double>(values.begin(), values.begin() + 3), ElementsAre(-x, -y, z));
  EXPECT_EQ(values.size(), 3 * (table.rows() + 4));
  EXPECT_TRUE(std::isinf(values.back()));
  EXPECT_EQ(linesOf(*dataAs<Table>(load(folder / "lines.tck"))), linesOf(table));
  EXPECT_ERROR(load(folder.write("short.tck", bytes.substr(0, 500))), "cut short");
  EXPECT_ERROR(load(folder.write("other.tck", "hello")), "no header");
  EXPECT_ERROR(save(Table({{"x", Table::Numbers{1}}}), folder / "points.tck"), "it takes lines");
}

TEST_P(Tracking, BothKindsFollowThePhantomsRingFromABedpostxFolder) {
  const TemporaryFolder folder;
  const auto voxloom = [&](const std::string& arguments) {
    const Finished finished =
        shell(folder.path(), std::format("voxloom {} --force --device {}", arguments, GetParam()));
    ASSERT_EQ(finished.status, 0) << finished.error;
  };
  voxloom(
      "diffusion.phantom --size 32,32,3 --dwi s/data.nii --mask s/nodif_brain_mask.nii --bvals s/bvals --bvecs "
      "s/bvecs");
  voxloom("bedpostx s -b 300 -j 200 -s 10");
  const ImageInfo info = loadImage(folder / "s/nodif_brain_mask.nii").info();
  const auto voxelAt = [](int x, int y) { return (32 + y) * 32 + x; };
  std::vector<double> seeds(info.voxels());
  seeds[voxelAt(16, 24)] = 1;
  save(imageOf(info, seeds), folder / "seed.nii");
  for (const std::string filter : {"track", "probtrack"}) {
    voxloom(std::format("diffusion.{} --bedpostx s.bedpostX/ --seeds seed.nii --lines-per-seed 100 --visits visits.nii",
                        filter));
    const std::vector<double> visits = valuesOf(loadImage(folder / "visits.nii"));
    const auto across = [&](int y) {
      return visits[voxelAt(16, y - 1)] + visits[voxelAt(16, y)] + visits[voxelAt(16, y + 1)];
    };
    EXPECT_GT(across(7), 30) << filter << " gets past both crossings to the far side";
    EXPECT_LT(across(16), 5) << filter << " does not turn into the band";
  }
  EXPECT_THAT(shell(folder.path(), "voxloom diffusion.track --seeds seed.nii --visits v.nii").error,
              HasSubstr("give either 'bedpostx' or"));
  EXPECT_THAT(shell(folder.path(), "voxloom diffusion.track --bedpostx s --seeds seed.nii --visits v.nii").error,
              HasSubstr("no mean_f1samples"));
}

}  // namespace
}  // namespace voxloom::test
