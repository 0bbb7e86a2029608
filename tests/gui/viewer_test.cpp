#include <QStatusBar>
#include <QTest>
#include <numbers>

#include "framework/data/text.h"
#include "gui/panels/histogram.h"
#include "gui/render/colours.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

using gui::Point;

/// Where the bright pixels of an area lie, from -1 to 1 each way; right and down are positive.
QPointF brightSpot(const QImage& image, const QRect& area, int threshold = 200) {
  QPointF sum;
  int count = 0;
  for (int y = area.top(); y <= area.bottom(); ++y) {
    for (int x = area.left(); x <= area.right(); ++x) {
      if (qRed(image.pixel(x, y)) > threshold) {
        sum += QPointF(x, y) - area.center();
        ++count;
      }
    }
  }
  return count == 0 ? QPointF() : sum / count / (std::min(area.width(), area.height()) / 2.0);
}

class Viewer : public Driver {
 protected:
  static ImageInfo gridOf(const Eigen::Matrix3d& direction) {
    ImageInfo info{
        .axes = 3, .size = {40, 32, 20, 1}, .geometry = {.spacing = {1, 1.25, 2}, .unit = "mm", .located = true}};
    for (int row = 0; row < 3; ++row) {
      info.geometry.direction.at(row) = gui::arrayOf(direction.row(row));
    }
    info.geometry.origin = gui::arrayOf(-(gui::indexToWorld(info) * gui::boundsOf(info).center()));
    return info;
  }

  /// A ball to the patient's left, front and top, in a dim cube.
  static Image marker(const Eigen::Matrix3d& direction) {
    const gui::Affine toWorld = gui::indexToWorld(gridOf(direction));
    return imageFrom(gridOf(direction), [&](const Point& at) {
      return (toWorld * at - Point(12, -8, 6)).norm() < 4.5 ? 100 : at.x() / 8;
    });
  }

  static std::vector<Eigen::Matrix3d> storageOrders() {
    Eigen::Matrix3d sagittal;
    sagittal << 0, 0, -1, 1, 0, 0, 0, -1, 0;
    const Eigen::Matrix3d mirrored = Point(-1, 1, 1).asDiagonal();
    return {Eigen::Matrix3d::Identity(), mirrored, Point(-1, -1, 1).asDiagonal(), sagittal,
            Eigen::AngleAxisd(0.15, Point(1, 2, 3).normalized()) * sagittal * mirrored};
  }

  void startOver() {
    if (!pipeline().nodes.empty()) {
      willAnswer(QMessageBox::DestructiveRole);
      keys("Ctrl+N");
    }
  }

  void dropRamp(const std::string& name = "ramp.nrrd") {
    dropImage(imageFrom({.size = {101, 60, 1, 1}}, [](const Point& at) { return at.x(); }), name);
  }
};

TEST_F(Viewer, AnatomyLiesTheSameHoweverItIsStored) {
  for (const Eigen::Matrix3d& direction : storageOrders()) {
    SCOPED_TRACE(testing::PrintToString(direction));
    startOver();
    dropImage(marker(direction), "marker.nii");
    keys("X");
    // Two clicks find the ball: first its height in the coronal view, which cuts the middle, then its place.
    const auto at = [&](int pane, double right, double down) {
      const QRect rect = canvas().panes().at(pane).rect;
      return rect.center() + (QPointF(right, down) * std::min(rect.width(), rect.height()) / 40).toPoint();
    };
    click(canvas(), at(1, 12, -6));
    click(canvas(), at(0, 12, -8));
    const std::array expected{QPointF(12, -8), QPointF(12, -6), QPointF(-8, -6)};
    const std::array letters{"LP", "LI", "PI"};
    for (int pane = 0; pane < 3; ++pane) {
      const gui::Pane& view = canvas().panes().at(pane);
      EXPECT_LT(QLineF(20 * brightSpot(screenshot(canvas()), view.rect), expected.at(pane)).length(),
                direction.cwiseAbs().sum() > 3 ? 2.5 : 0.6)
          << pane;
      const gui::Plane plane = view.plane(session().navigation());
      EXPECT_EQ(plane.letters({1, 0}) + plane.letters({0, 1}), letters.at(pane));
    }
    EXPECT_THAT(window->statusBar()->currentMessage().toStdString(),
                testing::ContainsRegex("world L 1[0-9.]+, A [0-9.]+, S [0-9.]+ mm +marker.output 100"));
  }
}

TEST_F(Viewer, VolumesAndSurfacesLieTheSameIn3d) {
  for (const Eigen::Matrix3d& direction : storageOrders()) {
    SCOPED_TRACE(testing::PrintToString(direction));
    startOver();
    dropImage(marker(direction), "marker.nii");
    keys("Ctrl+5");
    keys("X");
    const auto spot = [&] {
      return 0.42 * 40 * std::numbers::sqrt3 * brightSpot(screenshot(canvas()), canvas().rect(), 60);
    };
    drag(canvas(), {300, 200}, {370, 150});  // to the front
    ASSERT_EQ(session().navigation().orbit, (gui::Pair{0, 0}));
    EXPECT_LT(QLineF(spot(), {12, -6}).length(), 0.7) << "the patient's left is on the right";
    pick("In 3-D", "Surface");
    drag(canvas(), {400, 200}, {220, 200});  // to the patient's left side
    EXPECT_LT(QLineF(spot(), {-8, -6}).length(), 0.7) << "the front is on the left";
  }
}

TEST_F(Viewer, StreamlinesLieInTheWorldWithTheColourOfTheirDirection) {
  // From the marker towards the patient's right.
  const Table lines({{"object", Table::Numbers{1, 1}},
                     {"world_x", Table::Numbers{12, -12}},
                     {"world_y", Table::Numbers{-8, -8}},
                     {"world_z", Table::Numbers{6, 6}}},
                    Table::Shape::Lines);
  for (const char* name : {"lines.tck", "lines.vtp"}) {
    SCOPED_TRACE(name);
    startOver();
    dropImage(marker(storageOrders().at(4)), std::string(name) + ".nii");
    save(lines, folder / name);
    drop({folder / name});
    keys("Ctrl+5");
    keys("X");
    drag(canvas(), {300, 200}, {370, 150});  // to the front
    const QImage seen = screenshot(canvas());
    QRect red;
    for (int i = 0; i < seen.width() * seen.height(); ++i) {
      const QColor colour = seen.pixelColor(i % seen.width(), i / seen.width());
      red |= colour.red() > colour.green() + 60 ? QRect(i % seen.width(), i / seen.width(), 1, 1) : QRect();
    }
    const double millimetres = 0.42 * 40 * std::numbers::sqrt3 * 2 / std::min(seen.width(), seen.height());
    EXPECT_NEAR((red.left() - seen.width() / 2.0) * millimetres, -12, 0.7);
    EXPECT_NEAR((red.center().y() - seen.height() / 2.0) * millimetres, -6, 0.7);
  }
}

TEST_F(Viewer, TheTransferFunctionSetsWhatIsSeenIn3d) {
  dropImage(marker(Eigen::Matrix3d::Identity()), "marker.nii");
  keys("Ctrl+5");
  keys("X");
  EXPECT_NE(brightSpot(screenshot(canvas()), canvas().rect(), 60), QPointF());
  auto& editor = find<gui::TransferEditor>("transfer");
  drag(editor, editor.pixelOf({1, 0.6}).toPoint(), editor.pixelOf({1, -0.1}).toPoint());
  EXPECT_EQ(brightSpot(screenshot(canvas()), canvas().rect(), 60), QPointF());
  click(editor, editor.pixelOf({0.6, 0.9}).toPoint());
  EXPECT_EQ(session().project().layers.front().transfer.size(), 4);
  EXPECT_NE(brightSpot(screenshot(canvas()), canvas().rect(), 60), QPointF());
}

TEST_F(Viewer, AnImageOnAnotherGridLiesWhereItDoesInTheWorld) {
  dropImage(marker(storageOrders().at(0)), "first.nii");
  session().navigate(
      [](gui::Navigation& navigation) { navigation = {.crosshair = {{12, -8, 6}}, .annotations = false}; });
  settle();
  const QPointF before = brightSpot(screenshot(canvas()), canvas().panes().front().rect);
  dropImage(marker(storageOrders().at(4)), "second.nii");
  EXPECT_EQ(canvas().panes().front().stack.layers.size(), 2);
  EXPECT_LT(20 * QLineF(brightSpot(screenshot(canvas()), canvas().panes().front().rect), before).length(), 0.7);
  dropRamp();
  EXPECT_EQ(canvas().panes().size(), 1);
  EXPECT_EQ(canvas().panes().front().stack.layers.size(), 1) << "a picture is not laid over anatomy";
  EXPECT_EQ(canvas().panes().front().plane({}).letters({1, 0}), "");
}

TEST_F(Viewer, WheelKeysAndDragsMoveThroughAVolume) {
  dropImage(imageFrom({.axes = 3, .size = {30, 30, 11, 1}}, [](const Point& at) { return at.z(); }));
  const Point voxel(8, 20, 0);
  wheel(canvas(), pixelOf(voxel), 2);
  EXPECT_NEAR(colourAt(voxel).red(), 0.7 * 255, 1);
  click(canvas(), pixelOf(voxel));
  keys("Down");
  EXPECT_NEAR(colourAt(voxel).red(), 0.6 * 255, 1);
  const QPoint before = pixelOf(voxel);
  wheel(canvas(), before, 3, Qt::ControlModifier);
  EXPECT_NEAR(session().navigation().zoom, 1.953, 1e-3);
  EXPECT_LE((pixelOf(voxel) - before).manhattanLength(), 2) << "what is under the pointer stays";
  drag(canvas(), before, before + QPoint(30, -20), Qt::MiddleButton);
  EXPECT_LE((pixelOf(voxel) - before - QPoint(30, -20)).manhattanLength(), 2);
  keys("R");
  EXPECT_EQ(pixelOf(voxel), before);
  doubleClick(canvas(), canvas().panes().at(1).rect.center());
  EXPECT_EQ(session().navigation().view, gui::View::Coronal);
}

TEST_F(Viewer, WindowScaleColoursAndOpacityReachTheScreen) {
  dropRamp();
  const auto level = [&](double x) { return colourAt({x, 20, 0}).red() / 255.0; };
  EXPECT_NEAR(level(25), 0.25, 0.005);
  enter("window low", "1");
  pick("Scale", "Log (dB)");
  EXPECT_NEAR(level(10), 0.5, 0.005);
  pick("Scale", "asinh");
  EXPECT_NEAR(level(12), std::asinh(10.0 / 9) / std::asinh(10), 0.005);
  pick("Scale", "Linear");
  auto& histogram = find("histogram");
  drag(histogram, {histogram.width() - 12, 20}, {histogram.width() / 2, 20});
  EXPECT_NEAR(session().project().layers.front().window[1], 50, 1);
  pick("Colours", "viridis");
  EXPECT_EQ(colourAt({70, 20, 0}), QColor(0xfde725));
  canvas().setFocus();
  keys("A");
  EXPECT_NEAR(level(70), 0.9 * 0xfd / 255, 0.01);
  keys("Ctrl+J");
  keys("2");
  drag(canvas(), {300, 200}, {300, 230});
  EXPECT_THAT(session().project().layers.front().window, testing::Pointwise(testing::DoubleNear(1e-9), {10, 110}));
}

TEST_F(Viewer, AHeatMapLetsThePictureShowWhereItIsLow) {
  dropImage(imageFrom({.size = {101, 60, 1, 1}, .geometry = {}}, [](const Point& at) { return at.y(); }));
  dropRamp();
  pick("Show as", "Heat map");
  EXPECT_NEAR(colourAt({0, 59, 0}).green(), 0.65 * 255, 3);
  EXPECT_NEAR(colourAt({100, 0, 0}).green(), 0.82 * 255, 3);
}

TEST_F(Viewer, NanAndConstantImagesAreDrawn) {
  dropImage(imageFrom({.size = {20, 10, 1, 1}}, [](const Point& at) { return at.x() < 5 ? std::nan("") : 7; }));
  EXPECT_EQ(colourAt({2, 4, 0}), QColor(gui::nanColour));
  EXPECT_NEAR(colourAt({12, 4, 0}).red(), 128, 1);
}

TEST(Comparison, TheSideWithNewLinesLacksTheOld) {
  const auto lines = [](const char* node, const char* port) {
    return gui::Shown{.layer = {.source = {node, port}},
                      .table = std::make_shared<Table>(std::vector<Table::Column>(), Table::Shape::Lines)};
  };
  const auto [without, with] =
      gui::comparedLayers({lines("old", "critical"), lines("old", "caustics"), lines("new", "critical")});
  const auto namesOf = [](const auto& layers) {
    return join(layers, " ", [](const gui::Shown& shown) { return shown.layer.source.text(); });
  };
  EXPECT_EQ(namesOf(without), "old.critical old.caustics");
  EXPECT_EQ(namesOf(with), "old.caustics new.critical");
}

TEST_F(Viewer, TheTopLayerIsComparedSideBySideAndByBlinking) {
  dropRamp();
  dropImage(imageFrom({.size = {101, 60, 1, 1}}, [](const Point& at) { return 100 - at.x(); }));
  keys("Ctrl+G");
  EXPECT_NEAR(colourAt({20, 20, 0}, 0).red(), 51, 1);
  EXPECT_NEAR(colourAt({20, 20, 0}, 1).red(), 204, 1);
  keys("Ctrl+K");
  for (const int level : {51, 204, 51}) {
    waitUntil([&] { return colourAt({20, 20, 0}).red() == level; });
  }
  keys("Ctrl+K");
  click("layer down");
  EXPECT_EQ(colourAt({20, 20, 0}).red(), 51);
}

TEST_F(Viewer, PlayStepsThroughTheVolumes) {
  dropImage(noise({.axes = 4, .size = {8, 8, 1, 3}}), "frames.nii");
  click("play");
  for (const Index frame : {2, 0, 1}) {
    waitUntil([&] { return session().navigation().frame == frame; });
  }
  click("play");
  const Index stopped = session().navigation().frame;
  QTest::qWait(130);
  EXPECT_EQ(find<QSlider>("frame").value(), stopped);
}

TEST_F(Viewer, AVectorFieldIsDrawnAsArrows) {
  dropImage(imageFrom({.size = {10, 8, 1, 1}}, [](const Point&) { return 0; }));
  addFilter("flow");
  const auto yellowNear = [&](double x, double y) {
    const QPoint at = pixelOf({x, y, 0});
    return brightSpot(screenshot(canvas()), QRect(-3, -3, 7, 7).translated(at + QPoint(1, 1)), 90) != QPointF();
  };
  EXPECT_TRUE(yellowNear(4.5, 3));
  EXPECT_FALSE(yellowNear(4.5, 3.5));
  EXPECT_FALSE(yellowNear(-0.3, 3)) << "they point along +x";
}

}  // namespace
}  // namespace voxloom::test
