// Gradients between FSL's, MRtrix's and NRRD's frames, and the check for flipped ones.

#include <format>

#include "framework/data/table.h"
#include "plugins/diffusion/gradients.h"
#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

using diffusion::BValues;
using diffusion::BVectors;
using testing::HasSubstr;

class GradientFrames : public DeviceTest {
 protected:
  void voxloom(const std::string& arguments) const {
    const Finished finished =
        shell(folder.path(), std::format("voxloom {} --force --device {}", arguments, GetParam()));
    ASSERT_EQ(finished.status, 0) << finished.error;
  }

  /// The first eigenvector in each voxel, in LPS.
  [[nodiscard]] std::vector<Direction> worldV1(const std::string& arguments) const {
    voxloom("diffusion.tensor --v1 v1.nii " + arguments);
    const Image v1 = loadImage(folder / "v1.nii");
    std::vector<Direction> directions;
    for (const std::vector<double>& voxel : voxelsOf(v1)) {
      directions.push_back(multiply(v1.info().geometry.fibresToWorld(), directionIn(voxel)));
    }
    return directions;
  }

  static double usualAngle(const std::vector<Direction>& a, const std::vector<Direction>& b) {
    std::vector<double> angles(a.size());
    std::ranges::transform(a, b, angles.begin(), angleBetween);
    return median(angles);
  }

  /// A scan of one voxel and four volumes. Returns its gradients as an MRtrix table, in RAS.
  [[nodiscard]] Finished tableOfNrrd(const std::string& space, const std::string& fields) const {
    folder.write(
        "scan.nrrd",
        std::format(
            "NRRD0005\ntype: uchar\ndimension: 4\nspace: {}\nsizes: 4 1 1 1\nkinds: list space space space\n"
            "space directions: none (0,2,0) (0,0,2) (2,0,0)\nencoding: ascii\nspace origin: (0,0,0)\n{}\n1 2 3 4\n",
            space, fields));
    return shell(folder.path(), "voxloom diffusion.convert --dwi scan.nrrd --mrtrix grad.b --force && cat grad.b");
  }

  TemporaryFolder folder;
};
ON_EACH_DEVICE(GradientFrames);

TEST_P(GradientFrames, ANrrdScanBringsItsOwnGradients) {
  REQUIRE_DATA();
  for (const char* name : {"single_tensor.nhdr", "single_tensor.raw.gz"}) {
    fs::copy_file(scanFolder("nrrd_synth") / name, folder / name);
  }
  folder.write("bvals", "0 1000");
  EXPECT_LT(angleBetween(worldV1("--dwi single_tensor.nhdr --fa fa.nii").at(30), {0, 1, 0}), 0.01);
  EXPECT_NEAR(valuesOf(loadImage(folder / "fa.nii")).at(30), 0.79902, 1e-5);
  EXPECT_THAT(shell(folder.path(), "voxloom convert single_tensor.nhdr plain.nrrd").error,
              HasSubstr("the bvals and bvecs in the header"));
  const std::string header = contentsOf(folder / "single_tensor.nhdr");
  folder.write("cut.nhdr", header.substr(0, header.find_last_not_of('\n') + 1));
  EXPECT_THAT(shell(folder.path(), "voxloom diffusion.tensor --dwi cut.nhdr --fa cut.nii").error,
              HasSubstr("lacks the line break"));
}

TEST_P(GradientFrames, TheMeasurementFramesVectorsAreColumnsInTheHeadersSpace) {
  const std::string gradients =
      "DWMRI_b-value:=2000\nDWMRI_gradient_0000:=0 0 0\nDWMRI_gradient_0001:= 2 0 "
      "0\nDWMRI_NEX_0001:=2\nDWMRI_gradient_0003:=0 1 0\n";
  const std::string frame = "measurement frame: (0,1,0) (0,0,1) (1,0,0)\n";
  EXPECT_EQ(tableOfNrrd("RAS", frame + gradients).out, "0 0 0 0\n0 1 0 2000\n0 1 0 2000\n0 0 1 500\n");
  EXPECT_EQ(tableOfNrrd("LPS", frame + gradients).out, "0 0 0 0\n0 -1 0 2000\n0 -1 0 2000\n0 0 1 500\n");
  EXPECT_EQ(tableOfNrrd("LAS", gradients).out, "0 0 0 0\n-1 0 0 2000\n-1 0 0 2000\n0 1 0 500\n");
  EXPECT_THAT(tableOfNrrd("RAS",
                          "DWMRI_b-value:=900\nDWMRI_B-matrix_0000:=0 0 0 0 0 0\nDWMRI_NEX_0000:=2\n"
                          "DWMRI_B-matrix_0002:=0 0 0 0 0 3\nDWMRI_B-matrix_0003:=1 0 0 0 0 0\n")
                  .out,
              testing::MatchesRegex("0 0 0 0\n0 0 0 0\n0 0 -?1 900\n-?1 0 0 300\n"));
  EXPECT_THAT(tableOfNrrd("RAS", "DWMRI_b-value:=900\nDWMRI_gradient_0000:=0 0 0\n").error,
              HasSubstr("it has 4 volumes, but no DWMRI_gradient_0001"));
  EXPECT_THAT(tableOfNrrd("RAS", gradients + "DWMRI_gradient_0004:=0 0 1\n").error,
              HasSubstr("more gradients than its 4 volumes"));
}

TEST_P(GradientFrames, EveryFormGivesMrtrixsWorldDirections) {
  REQUIRE_DATA();
  const fs::path scan = scanFolder("multi102");
  std::vector<Direction> reference;
  for (const std::vector<double>& voxel : voxelsOf(loadImage(scan / "ref_mrtrix/V1_world_RAS.nii.gz"))) {
    reference.push_back({-voxel[0], -voxel[1], voxel[2]});
  }
  voxloom(std::format("diffusion.convert --dwi '{}' --nrrd scan.nhdr --mrtrix copy.b --volumes copy.nii",
                      (scan / "data.nii.gz").string()));
  voxloom("diffusion.convert --dwi scan.nhdr --volumes back.nii --fsl-bvals back.bval --fsl-bvecs back.bvec");
  fs::copy_file(folder / "copy.b", folder / "grad.txt");
  for (const char* arguments :
       {"--dwi scan.nhdr", "--dwi copy.nii", "--dwi back.nii", "--dwi back.nii --bvals grad.txt --bvecs grad.txt"}) {
    EXPECT_LT(usualAngle(worldV1(arguments), reference), 0.05) << arguments;
  }
  EXPECT_EQ(dataAs<BValues>(load(folder / "back.bval"))->values, dataAs<BValues>(load(scan / "bvals"))->values);
  EXPECT_TRUE(sameBytes(loadImage(folder / "back.nii"), loadImage(scan / "data.nii.gz")));
}

TEST_P(GradientFrames, ReversingAScanAlongXKeepsItsBvecsAndItsWorldDirections) {
  REQUIRE_DATA();
  const Ports inputs = loadScan("single65");
  ImageInfo reversed = inputs.info("dwi");
  reversed.geometry.origin = reversed.geometry.worldOf({reversed.size[0] - 1, 0, 0});
  std::ranges::for_each(reversed.geometry.direction, [](Vector3<double>& row) { row[0] = -row[0]; });
  const auto reverseRows = [&](auto& values) {
    for (auto row = values.begin(); row != values.end(); row += reversed.size[0]) {
      std::reverse(row, row + reversed.size[0]);
    }
  };
  std::vector<double> values = valuesOf(inputs.image("dwi"));
  reverseRows(values);
  save(imageOf(reversed, values), folder / "reversed.nii");
  for (const char* port : {"dwi", "mask", "bvals", "bvecs"}) {
    save(*inputs.at(port), folder / (port + std::string(*port == 'b' ? "" : ".nii")));
  }
  std::vector<Direction> directions = worldV1("--dwi reversed.nii --mask mask.nii");
  reverseRows(directions);
  EXPECT_EQ(directions, worldV1("--dwi dwi.nii --mask mask.nii"));
}

TEST_P(GradientFrames, AB0WithAVectorStaysAB0AndATableScalesByLength) {
  save(noise({.axes = 4, .size = {1, 1, 1, 4}, .geometry = {.located = true}}), folder / "scan.nii");
  folder.write("scan.b", "# command_history: mrinfo\r\n1,0,0,0\r\n0,0.5,0,2800\r\n0,0,1,1200\r\n1,0,0,2800\r\n");
  voxloom("diffusion.convert --dwi scan.nii --nrrd scan.nrrd");
  voxloom("diffusion.convert --dwi scan.nrrd --fsl-bvals bvals --fsl-bvecs bvecs");
  EXPECT_EQ(contentsOf(folder / "bvals"), "0 700 1200 2800\n");
  EXPECT_EQ(dataAs<BVectors>(load(folder / "bvecs"))->vectors,
            (std::vector<Direction>{{0, 0, 0}, {0, -1, 0}, {0, 0, 1}, {1, 0, 0}}));
}

TEST_P(GradientFrames, AMaskInAnotherAxisOrderIsMatchedInTheWorld) {
  REQUIRE_DATA();
  const Ports inputs = loadScan("multi102");
  const ImageInfo& grid = inputs.info("mask");
  // Stored as z, reversed x, y.
  ImageInfo other = grid;
  other.size = {grid.size[2], grid.size[0], grid.size[1], 1};
  other.geometry.origin = grid.geometry.worldOf({grid.size[0] - 1, 0, 0});
  other.geometry.spacing = {grid.geometry.spacing[2], grid.geometry.spacing[0], grid.geometry.spacing[1]};
  for (Vector3<double>& row : other.geometry.direction) {
    row = {row[2], -row[0], row[1]};
  }
  const std::vector<double> mask = valuesOf(inputs.image("mask"));
  std::vector<double> values(mask.size());
  for (Index i = 0; i < grid.voxels(); ++i) {
    const Index x = grid.size[0] - 1 - i % grid.size[0];
    values[(i / grid.size[0] % grid.size[1] * grid.size[0] + x) * grid.size[2] + i / grid.size[0] / grid.size[1]] =
        mask[i];
  }
  const Image expected = run("diffusion.tensor", inputs, {}, {"fa"}).image("fa");
  Ports reordered = inputs;
  reordered["mask"] = share(imageOf(other, values));
  EXPECT_TRUE(sameBytes(run("diffusion.tensor", reordered, {}, {"fa"}).image("fa"), expected));

  save(reordered.image("mask"), folder / "mask.nii");
  fs::create_directory_symlink(fs::absolute(scanFolder("multi102")), folder / "s");
  voxloom("diffusion.tensor --dwi s/data.nii.gz --mask mask.nii --fa fa.nrrd");
  voxloom("dtifit -k s/data -m mask -r s/bvecs -b s/bvals");
  EXPECT_TRUE(sameBytes(loadImage(folder / "fa.nrrd"), expected));
  EXPECT_TRUE(sameBytes(loadImage(folder / "dti_FA.nii.gz"), expected));

  other.geometry.origin[0] += 1;
  reordered["mask"] = share(imageOf(other, values));
  EXPECT_ERROR(run("diffusion.tensor", reordered, {}, {"fa"}), "its origin differs");
}

TEST_P(GradientFrames, TheCheckPassesRealScansAndUndoesFlipsAndSwaps) {
  REQUIRE_DATA();
  const std::vector<Direction (*)(const Direction&)> faults{
      [](const Direction& g) { return Direction{-g[0], g[1], g[2]}; },
      [](const Direction& g) { return Direction{g[0], -g[1], g[2]}; },
      [](const Direction& g) { return Direction{g[0], g[1], -g[2]}; },
      [](const Direction& g) { return Direction{g[1], -g[2], g[0]}; }};
  for (const char* scan : {"single65", "multi102", "tractor13"}) {
    SCOPED_TRACE(scan);
    Ports inputs = loadScan(scan);
    const std::vector<Direction> right = Scheme(inputs).g;
    recorder.warnings.clear();
    EXPECT_EQ(run("diffusion.check", inputs, {}, {"scores"}).get<Table>("scores").find("bvecs")->text(0), "(x y z)");
    EXPECT_EQ(recorder.warnings, "");
    for (const auto fault : faults) {
      BVectors wrong(right);
      std::ranges::transform(right, wrong.vectors.begin(), fault);
      inputs["bvecs"] = share(wrong);
      recorder.warnings.clear();
      EXPECT_LT(usualAngle(run("diffusion.check", inputs, {}, {"corrected"}).get<BVectors>("corrected").vectors, right),
                1e-6);
      EXPECT_THAT(recorder.warnings, HasSubstr("flipped or swapped"));
    }
  }
  Ports unoriented = loadScan("single65");
  ImageInfo info = unoriented.info("dwi");
  info.geometry = {.spacing = info.geometry.spacing};
  unoriented["dwi"] = share(unoriented.image("dwi").describedAs(info));
  recorder.warnings.clear();
  run("diffusion.check", unoriented, {}, {"scores"});
  EXPECT_EQ(recorder.warnings, "") << "a scan without orientation counts as radiological";
  run("diffusion.check", loadScan("grid102", ""), {}, {"scores"});
  EXPECT_THAT(recorder.warnings, testing::AllOf(HasSubstr("about equally well"), testing::Not(HasSubstr("flipped"))));
}

}  // namespace
}  // namespace voxloom::test
