// A diffusion researcher's first session, on a real scan whose grid is oblique and right-handed.

#include <QStatusBar>
#include <QTest>
#include <ranges>

#include "framework/data/image_ops.h"
#include "gui/panels/probe_panel.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

using gui::Point;
using State = gui::Report::State;
using testing::HasSubstr;

class DiffusionTask : public Driver {
 protected:
  void SetUp() override {
    REQUIRE_DATA();
    fs::copy(scan / "data.nii.gz", folder / "dwi.nii.gz");
    fs::copy(scan / "bvals", folder / "dwi.bval");
    fs::copy(scan / "bvecs", folder / "dwi.bvec");
  }

  void addFit(const QString& filter, const std::string& node) {
    drop({folder / "dwi.nii.gz"});
    drop({scan / "nodif_brain_mask.nii.gz"});
    clickNode("dwi");
    addFilter(filter);
    wire("nodif_brain_mask.output", node + ".mask");
  }

  static double valueAt(const Image& image, const Point& index, Index volume = 0) {
    return valuesOf(image).at(volume * image.info().voxels() + gui::voxelAt(image.info(), index));
  }

  /// The voxel of the middle slice where MRtrix's direction lies most clearly along a world axis.
  Point voxelAlong(int axis) {
    const Image fa = loadImage(scan / "ref_mrtrix/FA.nii.gz");
    const Image direction = loadImage(scan / "ref_mrtrix/V1_world_RAS.nii.gz");
    std::vector<Point> voxels;
    for (const int x : std::views::iota(2, 13)) {
      for (const int y : std::views::iota(2, 13)) {
        voxels.emplace_back(x, y, 5);
      }
    }
    return std::ranges::max(voxels, {}, [&](const Point& at) {
      return std::min(valueAt(fa, at), 0.6) * std::pow(valueAt(direction, at, axis), 8);
    });
  }

  fs::path scan = dataFolder() / "diffusion/multi102";
};

TEST_F(DiffusionTask, TheGradientsBesideTheScanAreFoundAndCounted) {
  drop({folder / "dwi.nii.gz"});
  EXPECT_EQ(result("dwi.output").info().sizeText(), "15 x 15 x 11 x 102");
  addFilter("tensor");
  EXPECT_EQ(report("tensor").state, State::Done);

  folder.write("dwi.bval", "0 1000 1000");
  keys("F5");
  EXPECT_THAT(find<QLabel>("state").text().toStdString(), HasSubstr("'dwi' has 102 volume(s), 'bvals' 3 values"));
}

TEST_F(DiffusionTask, VolumesPageAndAnotherProgramsMaskLiesOverThem) {
  drop({folder / "dwi.nii.gz"});
  const Point voxel(4, 9, 5);
  click(canvas(), pixelOf(voxel));
  const Image dwi = loadImage(folder / "dwi.nii.gz");
  for (const Index volume : {1, 2, 3}) {
    keys("Right");
    EXPECT_THAT(find<QLabel>("probe").text().toStdString(),
                HasSubstr(std::format("dwi.output:  {:.6g}", valueAt(dwi, voxel, volume))));
    const auto [lowest, highest] = session().shown().front().window(volume);
    EXPECT_NEAR(colourAt(voxel).red(), 255 * (valueAt(dwi, voxel, volume) - lowest) / (highest - lowest), 1);
  }
  const QColor grey = colourAt(voxel);
  drop({scan / "nodif_brain_mask.nii.gz"});
  EXPECT_EQ(session().shown().back().display(), Display::Mask);
  EXPECT_NEAR(colourAt(voxel).red(), 0.7 * grey.red() + 0.3 * 255, 2);
  EXPECT_LT(colourAt(voxel).green(), colourAt(voxel).red() - 50);
}

TEST_F(DiffusionTask, ASliceIsPreviewedAndThenTheBrainRunsWithProgressAndCancel) {
  addFit("sampled", "sample");
  enter("burn-in", "1500");
  ASSERT_EQ(report("sample").state, State::Waiting);
  EXPECT_EQ(session().runner().result(Address::parse("sample.mean-fractions")), nullptr);
  pick("preview", "Preview the slice");
  const Image slice = result("sample.mean-fractions");
  EXPECT_EQ(slice.info().region(), (Region{.start = {0, 0, 5}, .size = {15, 15, 1}}));
  EXPECT_EQ(session().shown().back().remark, "preview");

  for (const bool cancels : {true, false}) {
    QWidget& apply = find("apply");
    press(apply, apply.rect().center());
    QTest::mouseRelease(window->windowHandle(), Qt::LeftButton, {}, apply.mapTo(window.get(), apply.rect().center()));
    waitUntil([&] { return report("sample").progress > 0 && isVisible("cancel"); });
    cancels ? click("cancel") : settle();
    EXPECT_EQ(report("sample").state, cancels ? State::Waiting : State::Done);
  }
  EXPECT_EQ(session().shown().back().remark, "");
  EXPECT_TRUE(sameBytes(cropped(executorOf("cpu"), result("sample.mean-fractions"), slice.info().region()), slice));
}

TEST_F(DiffusionTask, ColoursAndGlyphsFollowTheAnatomy) {
  addFit("tensor", "tensor");
  click("show colour-fa");
  keys("Ctrl+2");
  keys("X");
  for (int axis = 0; axis < 3; ++axis) {
    const QColor colour = colourAt(voxelAlong(axis));
    const std::array levels{colour.red(), colour.green(), colour.blue()};
    EXPECT_EQ(std::ranges::max_element(levels) - levels.begin(), axis);
  }

  // Each glyph must lie along MRtrix's world direction: left on the screen is the patient's right.
  click("show colour-fa");
  click("show v1");
  const Image fa = loadImage(scan / "ref_mrtrix/FA.nii.gz");
  const Image ras = loadImage(scan / "ref_mrtrix/V1_world_RAS.nii.gz");
  const QImage seen = screenshot(canvas());
  const double voxelSide = QLineF(pixelOf({0, 0, 5}), pixelOf({1, 0, 5})).length();
  const auto isColoured = [&](QPointF pixel) { return seen.pixelColor(pixel.toPoint()).saturation() > 40; };
  int diagonals = 0;
  for (int i = 0; i < 15 * 15; ++i) {
    const Point voxel = gui::pointOf(Vector3<int>{i % 15, i / 15, 5});
    const QPointF along(-valueAt(ras, voxel, 0), -valueAt(ras, voxel, 1));
    if (valueAt(fa, voxel) > 0.2 && std::abs(along.x() * along.y()) > 0.25) {
      ++diagonals;
      const double reach = std::min(0.45 * std::sqrt(valueAt(fa, voxel)), 0.3) * voxelSide;  // weak ones are shorter
      EXPECT_TRUE(isColoured(pixelOf(voxel) + along * reach)) << i;
      EXPECT_FALSE(isColoured(pixelOf(voxel) + QPointF(-along.x(), along.y()) * reach)) << "mirrored at " << i;
    }
  }
  EXPECT_GE(diagonals, 3);
}

TEST_F(DiffusionTask, TheProbePlotsAVoxelsSignalAgainstItsFit) {
  addFit("tensor", "tensor");
  const Point voxel = voxelAlong(0);
  click(canvas(), pixelOf(voxel));
  EXPECT_THAT(window->statusBar()->currentMessage().toStdString(),
              HasSubstr(std::format("index {}, {}, 5", voxel.x(), voxel.y())));
  ASSERT_EQ(shell(folder.path(), "voxloom diffusion.tensor --dwi dwi.nii.gz --predicted p.nii --device cpu").status, 0);
  const auto& plot = find<gui::SeriesPlot>("plot");
  ASSERT_EQ(plot.measured.values.size(), 102);
  ASSERT_EQ(plot.fitted.values.size(), 102);
  for (const Index volume : {0, 17, 101}) {
    EXPECT_EQ(plot.measured.values[volume], valueAt(loadImage(folder / "dwi.nii.gz"), voxel, volume));
    EXPECT_EQ(plot.fitted.values[volume], valueAt(loadImage(folder / "p.nii"), voxel, volume));
  }
}

TEST_F(DiffusionTask, SavedMapsOverlayTheScanExactly) {
  addFit("tensor", "tensor");
  willName(folder / "md.nii");
  click("save md");
  const std::vector<double> expected = valuesOf(loadImage(scan / "ref_spec/dti_MD.nii.gz"));
  EXPECT_LT(largestDifference(valuesOf(loadImage(folder / "md.nii")), expected), 1e-5 * std::ranges::max(expected));
  constexpr std::size_t qformCode = 252;
  constexpr std::size_t placementBytes = 76;
  EXPECT_EQ(contentsOf(folder / "md.nii").substr(qformCode, placementBytes),
            shell(folder.path(), "gzip -dc dwi.nii.gz").out.substr(qformCode, placementBytes));
}

}  // namespace
}  // namespace voxloom::test
