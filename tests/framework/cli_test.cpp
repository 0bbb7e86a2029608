#include <format>
#include <nlohmann/json.hpp>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CommandLine : public testing::Test {
 protected:
  CommandLine() {
    save(imageOf({.size = {4, 1, 1, 1}, .geometry = {.spacing = {2.5, 1, 1}}}, {-3, -1, 1, 3}), folder / "in.nrrd");
  }

  Finished succeeds(const std::string& line) {
    Finished finished = shell(folder.path(), line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.error;
    return finished;
  }

  void fails(const std::string& line, int status, const std::string& text) {
    const Finished finished = shell(folder.path(), line);
    EXPECT_EQ(finished.status, status) << line;
    EXPECT_THAT(finished.error, HasSubstr(text)) << line;
    EXPECT_EQ(finished.out, "") << line;
  }

  TemporaryFolder folder;
};

TEST_F(CommandLine, TellsWhatThereIs) {
  EXPECT_THAT(succeeds("voxloom list").out, HasSubstr("diffusion.sample"));
  EXPECT_THAT(succeeds("voxloom devices --threads 1").out, HasSubstr("1 thread"));
  EXPECT_THAT(succeeds("voxloom --help").out, HasSubstr("voxloom run PIPELINE.json"));
  EXPECT_THAT(succeeds("voxloom help image.gaussian").out, HasSubstr("--sigma"));
  EXPECT_EQ(succeeds("voxloom image.gaussian --help").out, succeeds("voxloom help image.gaussian").out);
}

TEST_F(CommandLine, InfoGivesJson) {
  const nlohmann::json info = nlohmann::json::parse(succeeds("voxloom info in.nrrd --json").out);
  EXPECT_EQ(info["size"].dump(), "[4,1]");
  EXPECT_EQ(info["spacing"].dump(), "[2.5,1.0]");
  EXPECT_EQ(info["components"], 1);
  EXPECT_EQ(info["type"], "float32");
  EXPECT_EQ(info["minimum"], -3);
}

TEST_F(CommandLine, RunsOneFilterAndSaysWhere) {
  const Finished finished =
      succeeds("voxloom image.threshold --input in.nrrd --lower -1.5 --upper=1 --output out.nii.gz");
  EXPECT_THAT(valuesOf(loadImage(folder / "out.nii.gz")), ElementsAre(0, 255, 255, 0));
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.error, HasSubstr("image.threshold on cpu"));
  EXPECT_EQ(succeeds("voxloom --quiet convert in.nrrd copy.mha").error, "");
  EXPECT_TRUE(sameBytes(loadImage(folder / "copy.mha"), loadImage(folder / "in.nrrd")));
}

TEST_F(CommandLine, FlagsListsAndSeedsReachTheFilter) {
  succeeds("voxloom diffusion.phantom --size 3,2,1 --layout random --dwi a.nii --bvals a.bval --bvecs a.bvec");
  succeeds("voxloom diffusion.phantom --size 3,2,1 --layout random --dwi b.nii --seed 4");
  EXPECT_FALSE(sameBytes(loadImage(folder / "a.nii"), loadImage(folder / "b.nii")));
  for (const auto& [flag, size] : {std::pair{"", "9"}, {"--f0", "10"}, {"--f0=true", "10"}, {"--f0 false", "9"}}) {
    succeeds(std::format("voxloom diffusion.sticks --dwi a.nii --model multi {} --parameters p.nii --force", flag));
    EXPECT_EQ(loadImage(folder / "p.nii").info().sizeText(), std::string("3 x 2 x 1 x ") + size) << flag;
  }
}

TEST_F(CommandLine, ReplacesAFileOnlyWhenForced) {
  folder.write("out.nrrd", "precious");
  fails("voxloom convert in.nrrd out.nrrd", 1, "out.nrrd exists already; --force");
  EXPECT_EQ(contentsOf(folder / "out.nrrd"), "precious");
  succeeds("voxloom convert in.nrrd out.nrrd --force");
  EXPECT_TRUE(sameBytes(loadImage(folder / "out.nrrd"), loadImage(folder / "in.nrrd")));
}

TEST_F(CommandLine, WrongUsageIsStatusTwoAndNamesTheRemedy) {
  fails("voxloom", 2, "name a command");
  fails("voxloom lst", 2, "Did you mean 'list'?");
  fails("voxloom gaussian", 2, "Did you mean 'image.gaussian'?");
  fails("voxloom image.gausian --input in.nrrd", 2, "Did you mean 'image.gaussian'?");
  fails("voxloom image.gaussian --input in.nrrd --output o.nii --sgima 2", 2, "Did you mean '--sigma'?");
  fails("voxloom image.gaussian --input in.nrrd --output o.nii --sigma -2", 2,
        "'sigma' is '-2', but must be a number of at least 0");
  fails("voxloom image.gaussian --input in.nrrd --output o.nii --sigma 1 --sigma 2", 2, "--sigma");
  fails("voxloom image.gaussian --input in.nrrd o.nii", 2, "'o.nii' belongs to no option");
  fails("voxloom image.gaussian --input in.nrrd", 2, "at least one output: --output");
  fails("voxloom image.gaussian --output o.nii", 2, "'input' is missing");
  fails("voxloom convert in.nrrd", 2, "convert IN OUT");
  fails("voxloom convert in.nrrd o.nii --threads 0", 2, "--threads");
  fails("voxloom bench nothing-of-the-kind", 2, "no benchmark");
  EXPECT_THAT(folder.names(), ElementsAre("in.nrrd"));
}

TEST_F(CommandLine, AFailureIsStatusOneAndNamesTheFile) {
  fails("voxloom image.gaussian --input absent.nii --output o.nii", 1,
        "--input: cannot read absent.nii: there is no such file");
  fails("voxloom convert in.nrrd in.nrrd/o.nii", 1, "is not a folder");
  fails("voxloom run in.nrrd", 1, "cannot read in.nrrd");
  fails("CUDA_VISIBLE_DEVICES= voxloom image.gaussian --input in.nrrd --output o.nii --device cuda", 1,
        "there is no GPU to use");
  EXPECT_THAT(folder.names(), ElementsAre("in.nrrd"));
}

TEST_F(CommandLine, PathsInAPipelineAreItsOwnAndThoseSetAreTheCallers) {
  folder.write("sub folder/p.json", R"({"format": 1, "nodes": {
    "read": {"filter": "io.read", "parameters": {"path": "../in.nrrd"}},
    "cut": {"filter": "image.threshold", "inputs": {"input": "read.output"}, "parameters": {"lower": 0}},
    "save": {"filter": "io.write", "inputs": {"input": "cut.output"}, "parameters": {"path": "out.nrrd"}}}})");
  succeeds("voxloom run 'sub folder/p.json'");
  EXPECT_THAT(valuesOf(loadImage(folder / "sub folder/out.nrrd")), ElementsAre(0, 0, 255, 255));
  succeeds("voxloom run --set cut.lower=2 'sub folder/p.json' --set save.path=a=b.nrrd");
  EXPECT_THAT(valuesOf(loadImage(folder / "a=b.nrrd")), ElementsAre(0, 0, 0, 255));
  fails("voxloom run 'sub folder/p.json' --set cut.lowr=2", 2, "--set cut.lowr=2: there is no parameter 'lowr'");
}

TEST_F(CommandLine, ASignalCancelsAndLeavesNoFile) {
  succeeds("voxloom diffusion.phantom --size 64,64,64 --dwi a.nii --bvals a.bval --bvecs a.bvec");
  fails("timeout --preserve-status -s INT 1 voxloom diffusion.sample --dwi a.nii --dyads d.nii --device cpu", 1,
        "cancelled");
  EXPECT_THAT(folder.names(), ElementsAre("a.bval", "a.bvec", "a.nii", "in.nrrd"));
}

TEST_F(CommandLine, BenchPrintsARate) {
  EXPECT_THAT(succeeds("voxloom bench small").out, testing::ContainsRegex("256 x 256 +[0-9.]+ +[0-9]+"));
}

TEST_F(CommandLine, TheDemoLeavesResultsPreviewsAndPipelinesThatRun) {
  succeeds("voxloom demo");
  const fs::path results = folder / "voxloom-demo/crossing-fibres";
  const Image picture = loadImage(results / "previews/colour-fa.png");
  EXPECT_EQ(picture.info().components, 3);
  EXPECT_GT(std::ranges::max(valuesOf(picture)), 100);
  std::vector<double> fractions = valuesOf(loadImage(results / "mean-fractions.nii.gz"));
  std::erase_if(fractions, [](double fraction) { return fraction < 0.5; });
  EXPECT_NEAR(median(fractions), 0.6, 0.02) << "the fraction of a lone bundle";
  const std::vector<double> arcs = valuesOf(loadImage(folder / "voxloom-demo/lensed-galaxy/arcs.fits"));
  EXPECT_GT(mean(arcs) * 80 * 80, 10) << "the galaxy's magnification";
  EXPECT_GT(dataAs<Table>(load(folder / "voxloom-demo/speckle-snake/scores.csv"))->numbers("dice").at(0), 0.994);
  succeeds(
      "voxloom run voxloom-demo/crossing-fibres/crossing-fibres.json --set fibres.burn-in=0 --set fibres.jumps=25 "
      "--force");
}

}  // namespace
}  // namespace voxloom::test
