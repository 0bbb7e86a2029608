#include <QMimeData>

#include "framework/graph/pipeline_file.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class GraphEditor : public Driver {
 protected:
  GraphEditor() {
    dropImage(noise({.size = {40, 30, 1, 1}}));
    addFilter("gauss");
    addFilter("thresh");
  }

  std::string sourceOf(const std::string& node, const std::string& port = "input") {
    const auto& inputs = pipeline().node(node).inputs;
    return inputs.contains(port) ? inputs.at(port).text() : "none";
  }

  /// The gesture must change the project, in one step that undo and redo both make exactly.
  void expectOneStep(const std::function<void()>& gesture) {
    const gui::Project before = session().project();
    gesture();
    const gui::Project after = session().project();
    EXPECT_FALSE(after == before);
    graph().setFocus();
    keys("Ctrl+Z");
    EXPECT_TRUE(session().project() == before) << formatPipeline(pipeline());
    keys("Ctrl+Shift+Z");
    EXPECT_TRUE(session().project() == after) << formatPipeline(pipeline());
  }

  QWidget& scene() { return *graph().viewport(); }
};

TEST_F(GraphEditor, AChosenFilterIsAttachedAndShownWithItsThumbnailTimeAndDevice) {
  EXPECT_EQ(sourceOf("gaussian"), "image.output");
  EXPECT_EQ(sourceOf("threshold"), "gaussian.output");
  EXPECT_EQ(session().shown().back().layer.source.text(), "threshold.output");
  EXPECT_THAT(report("gaussian").summary(), testing::EndsWith("ms on cpu"));
  const QPoint thumbnail = graph().mapFromScene(graph().item("threshold")->pos() + QPointF(40, 85));
  EXPECT_GT(screenshot(scene()).pixelColor(thumbnail).saturation(), 150) << "the mask is red";
  expectOneStep([&] { addFilter("crop"); });
}

TEST_F(GraphEditor, AFilterDroppedOnTheGraphLandsThereUnlinked) {
  expectOneStep([&] {
    QMimeData carried;
    carried.setData(gui::filterMimeType, "image.mask");
    const QPointF at = scene().mapTo(window.get(), QPoint(150, 30));
    QDragEnterEvent entering(at, Qt::CopyAction, &carried, Qt::LeftButton, {});
    QDropEvent dropping(at, Qt::CopyAction, &carried, Qt::LeftButton, {});
    const QPointF expected = graph().mapToScene(150, 30);
    QApplication::sendEvent(window->windowHandle(), &entering);
    QApplication::sendEvent(window->windowHandle(), &dropping);
    settle();
    EXPECT_TRUE(graph().item("mask")->sceneBoundingRect().contains(expected));
  });
  EXPECT_EQ(report("mask").message, "the input 'input' is missing");
}

TEST_F(GraphEditor, LinksAreDrawnReplacedAndPulledOut) {
  expectOneStep([&] { wire("image.output", "threshold.input"); });
  EXPECT_EQ(sourceOf("threshold"), "image.output");
  expectOneStep([&] { drag(scene(), pixelOfPort("threshold.input", false), {20, 10}); });
  EXPECT_EQ(sourceOf("threshold"), "none");
  EXPECT_EQ(report("threshold").state, gui::Report::State::Failed);
  expectOneStep([&] { drag(scene(), pixelOfPort("threshold.input", false), pixelOfPort("gaussian.output", true)); });
  EXPECT_EQ(report("threshold").state, gui::Report::State::Done);
  expectOneStep([&] { pick("input input", "image.output"); });
  EXPECT_EQ(sourceOf("threshold"), "image.output");
}

TEST_F(GraphEditor, AWrongLinkIsRefusedWithItsReason) {
  drop({folder.write("points.csv", "x,y\n1,2\n")}, &graph());
  const gui::Project before = session().project();
  wire("threshold.output", "gaussian.input");
  EXPECT_THAT(find<QLabel>("notice").text().toStdString(), HasSubstr("'gaussian' already feeds 'threshold'"));
  wire("points.output", "gaussian.input");
  EXPECT_THAT(find<QLabel>("notice").text().toStdString(), HasSubstr("the input 'input' takes image, not table"));
  EXPECT_TRUE(session().project() == before);
}

TEST_F(GraphEditor, NodesMoveAndTidyUp) {
  const QPointF tidy = graph().item("gaussian")->pos();
  expectOneStep([&] { drag(scene(), pixelOfNode("gaussian"), pixelOfNode("gaussian") + QPoint(60, 50)); });
  EXPECT_EQ(graph().item("gaussian")->pos(), tidy + QPointF(60, 50) / graph().transform().m11());
  expectOneStep([&] { keys("Ctrl+L"); });
  EXPECT_EQ(graph().item("gaussian")->pos(), tidy);
}

TEST_F(GraphEditor, CopiesKeepTheirSettingsAndLinks) {
  enter("lower", "0.5");
  clickNode("gaussian");
  click(scene(), pixelOfNode("threshold"), Qt::LeftButton, Qt::ControlModifier);
  keys("Ctrl+C");
  expectOneStep([&] { keys("Ctrl+V"); });
  EXPECT_EQ(sourceOf("gaussian-2"), "image.output");
  EXPECT_EQ(sourceOf("threshold-2"), "gaussian-2.output");
  EXPECT_TRUE(sameBytes(result("threshold-2.output"), result("threshold.output")));
  EXPECT_EQ(parameter("threshold-2", "lower"), "0.5");
}

TEST_F(GraphEditor, DeletingAndCuttingTakeLinksAndLayersAlong) {
  clickNode("gaussian");
  expectOneStep([&] { keys("Del"); });
  EXPECT_EQ(sourceOf("threshold"), "none");
  EXPECT_EQ(session().project().layers.size(), 2);
  keys("Ctrl+A");
  keys("Ctrl+X");
  EXPECT_FALSE(isVisible("graph")) << "an empty window welcomes";
  keys("Ctrl+Z");
  EXPECT_EQ(pipeline().nodes.size(), 2);
}

TEST_F(GraphEditor, ABypassedNodePassesItsInputOn) {
  enter("lower", "0.5");
  clickNode("gaussian");
  expectOneStep([&] { keys("Ctrl+B"); });
  std::vector<double> expected = valuesOf(result("image.output"));
  std::ranges::for_each(expected, [](double& value) { value = value >= 0.5 ? 255 : 0; });
  EXPECT_EQ(valuesOf(result("threshold.output")), expected);
}

TEST_F(GraphEditor, ARenamedNodeKeepsItsLinksLayerAndResult) {
  clickNode("gaussian");
  const DataPtr before = session().runner().result(Address::parse("gaussian.output"));
  enter("node name", "image");
  EXPECT_EQ(find<QLabel>("notice").text(), "Another node is called 'image'");
  expectOneStep([&] { enter("node name", "<b>soft.1"); });
  EXPECT_EQ(sourceOf("threshold"), "<b>soft.1.output");
  EXPECT_EQ(session().shown().at(1).layer.source.node, "<b>soft.1");
  EXPECT_EQ(session().runner().result(Address::parse("<b>soft.1.output")), before);
}

TEST_F(GraphEditor, ADoubleClickShowsANode) {
  expectOneStep([&] { doubleClick(scene(), pixelOfNode("image")); });
  EXPECT_EQ(session().shown().back().layer.source.node, "image");
}

TEST_F(GraphEditor, AnErrorStaysWithItsNodeAndOtherBranchesGoOn) {
  clickNode("gaussian");
  enter("sigma", "1e9");
  clickNode("image");
  addFilter("crop");
  EXPECT_THAT(report("gaussian").message, testing::StartsWith("'sigma' is 1e+09"));
  EXPECT_EQ(report("threshold").message, "Waits for 'gaussian'");
  EXPECT_EQ(session().shown().at(1).remark, "out of date");
  EXPECT_EQ(report("crop").state, gui::Report::State::Done);
}

}  // namespace
}  // namespace voxloom::test
