#include <QTest>

#include "tests/gui/driver.h"
#include "tests/gui/stranger.h"

namespace voxloom::test {
namespace {

class ParameterPanel : public Driver {
 protected:
  ParameterPanel() {
    dropImage(imageFrom({.size = {60, 40, 1, 1}}, [](const gui::Point& at) { return at.x() < 30 ? 100 : 300; }));
  }

  bool says(const QString& text) {
    return std::ranges::any_of(window->findChildren<QLabel*>(), [&](const QLabel* label) {
      return label->isVisible() && label->textFormat() == Qt::PlainText && label->text().contains(text);
    });
  }
};

TEST_F(ParameterPanel, AStrangersPanelHasRangesUnitsHelpAndReset) {
  addFilter("discs");
  EXPECT_TRUE(says("How far <b>each</b> grows, in px"));
  EXPECT_EQ(find<QSlider>("slider radius").maximum(), 10);
  enter("radius", "12");
  EXPECT_TRUE(says("'radius' is '12', but must be a whole number from 1 to 11"));
  EXPECT_EQ(parameter("grow", "radius"), "default");
  enter("radius", "1");
  EXPECT_EQ(std::ranges::count(valuesOf(result("grow.labels")), 1), 5);
  click("reset radius");
  EXPECT_EQ(find<QLineEdit>("radius").text(), "5");
  EXPECT_EQ(std::ranges::count(valuesOf(result("grow.labels")), 1), 81);
}

TEST_F(ParameterPanel, ASliderUpdatesTheViewWhileItIsHeldAndIsOneStepOfUndo) {
  addFilter("gaussian");
  auto& slider = find<QSlider>("slider sigma");
  const auto at = [&](double share) { return QPoint(qRound(7 + share * (slider.width() - 14)), slider.height() / 2); };
  int brightness = colourAt({26, 20, 0}).red();
  press(slider, at(0.1));
  for (const double share : {0.4, 0.8}) {
    for (int step = 10; step >= 0; --step) {
      move(slider, at(share - 0.02 * step));
    }
    settle();
    EXPECT_GT(colourAt({26, 20, 0}).red(), std::exchange(brightness, colourAt({26, 20, 0}).red()) + 20);
  }
  release(slider, at(0.8));
  const std::string sigma = parameter("gaussian", "sigma");
  EXPECT_NEAR(std::stod(sigma), 8, 0.3);
  ASSERT_EQ(shell(folder.path(), "voxloom image.gaussian --input image.nrrd --output out.nrrd --sigma " + sigma).status,
            0);
  EXPECT_TRUE(sameBytes(result("gaussian.output"), loadImage(folder / "out.nrrd"))) << "the newest value wins";
  keys("Ctrl+Z");
  EXPECT_EQ(parameter("gaussian", "sigma"), "default");
}

TEST_F(ParameterPanel, AThresholdsSliderSpansItsInputsValues) {
  addFilter("threshold");
  find("slider lower").setFocus();
  keys("End");
  EXPECT_EQ(parameter("threshold", "lower"), "300");
  keys("PgDown");
  EXPECT_EQ(parameter("threshold", "lower"), "280");
}

TEST_F(ParameterPanel, ASlowFilterWaitsForApplyAndOutlivesOtherEdits) {
  addFilter("discs");
  click("slow");
  EXPECT_THAT(report("grow").summary(), testing::StartsWith("Waits for Apply: about"));
  EXPECT_EQ(session().shown().back().remark, "out of date");
  strangerHolds() = true;
  click("apply");
  waitUntil([&] { return report("grow").progress == 0.5; });
  enter("node name", "renamed");
  EXPECT_TRUE(isVisible("cancel"));
  addFilter("gaussian");
  QTest::qWait(1100);  // longer than outdated work is left to finish
  strangerHolds() = false;
  settle();
  EXPECT_EQ(report("renamed").state, gui::Report::State::Done);
  EXPECT_EQ(report("gaussian").state, gui::Report::State::Done);
  clickNode("renamed");
  keys("Del");
  keys("Ctrl+Z");
  EXPECT_EQ(report("renamed").state, gui::Report::State::Done) << "a slip of the finger costs no slow result";
}

TEST_F(ParameterPanel, AResultThatWaitsBehindARunningFilterSaysItIsOutdated) {
  addFilter("gaussian");
  clickNode("image");
  strangerHolds() = true;
  addFilter("discs");
  clickNode("gaussian");
  enter("sigma", "4");
  waitUntil([&] { return session().shown().at(1).remark == "out of date" && says("Queued"); });
  strangerHolds() = false;
  settle();
  EXPECT_EQ(session().shown().at(1).remark, "");
}

TEST_F(ParameterPanel, ARunningFiltersPreviewIsDrawnAndACancelHolds) {
  addFilter("discs");
  click("show rings");
  const auto isYellow =
      [&](double y) {  // A thin line falls on either of two rows of the screen, as the fonts lay the window out.
        const QImage seen = screenshot(canvas());
        return std::ranges::any_of(std::array{-1, 0}, [&](int row) {
          const QColor colour = seen.pixelColor(pixelOf({20, y, 0}) + QPoint(0, row));
          return colour.blue() < 80 && colour.red() > 120;
        });
      };
  EXPECT_TRUE(isYellow(12));
  strangerHolds() = true;
  enter("radius", "7");
  waitUntil([&] { return isYellow(18) && isVisible("cancel"); });
  EXPECT_FALSE(isYellow(12));
  click("cancel");
  waitUntil([&] { return report("grow").state == gui::Report::State::Waiting; });
  strangerHolds() = false;
  addFilter("gaussian");
  EXPECT_EQ(report("grow").message, "Cancelled; Apply runs it");
  keys("F5");
  EXPECT_EQ(report("grow").state, gui::Report::State::Done);
}

TEST_F(ParameterPanel, ClosingTheWindowStopsARunningFilter) {
  strangerHolds() = true;
  addFilter("discs");
  waitUntil([&] { return report("grow").progress == 0.5; });
  window.reset();
  EXPECT_TRUE(strangerHolds()) << "the filter never ended by itself";
}

}  // namespace
}  // namespace voxloom::test
