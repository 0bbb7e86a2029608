#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QTableWidget>
#include <QTest>

#include "framework/graph/pipeline_file.h"
#include "tests/gui/driver.h"
#include "tests/gui/stranger.h"

namespace voxloom::test {
namespace {

class WindowFiles : public Driver {
 protected:
  void dropAndBlur() {
    dropImage(noise({.axes = 3, .size = {20, 16, 6, 1}}), "it's $a scan.nrrd");
    addFilter("gaussian");
    enter("sigma", "1.5");
    canvas().setFocus();
  }

  void trigger(const QString& action) {
    window->findChild<QAction*>(action)->trigger();
    settle();
  }
};

TEST_F(WindowFiles, AnExampleOpensFromTheWelcomeViewAndWritesNothing) {
  click("Tensor maps");
  EXPECT_EQ(report("tensor").state, gui::Report::State::Done);
  EXPECT_EQ(canvas().panes().size(), 4);
  EXPECT_EQ(report("save-fa").message, "Writes on Apply");
  willName(folder / "mine");
  keys("Ctrl+S");
  EXPECT_THAT(folder.names(), testing::ElementsAre("mine.json"));
  keys("F5");
  EXPECT_TRUE(sameBytes(loadImage(folder / "fa.nii.gz"), result("tensor.fa")));
}

TEST_F(WindowFiles, TheSavedFileRunsInAShellAndOpensWithItsViews) {
  dropAndBlur();
  addFilter("write");
  enter("path", (folder / "out/soft.nrrd").c_str());
  clickNode("gaussian");
  pick("Colours", "hot");
  keys("Ctrl+3");
  click(canvas(), pixelOf({5, 8, 1}));
  const QImage seen = screenshot(canvas());
  const Image blurred = result("gaussian.output");
  willName(folder / "work.json");
  keys("Ctrl+S");
  EXPECT_FALSE(window->isWindowModified());

  const TemporaryFolder elsewhere;
  fs::copy(folder.path(), elsewhere.path());
  ASSERT_EQ(shell(elsewhere.path(), "voxloom run work.json").status, 0);
  EXPECT_TRUE(sameBytes(loadImage(elsewhere / "out/soft.nrrd"), blurred));
  EXPECT_FALSE(fs::exists(folder / "out"));

  openWindow(registryWithStranger());
  click("work.json");
  EXPECT_TRUE(screenshot(canvas()) == seen);
}

TEST_F(WindowFiles, SavingElsewhereKeepsPathsPointingAtTheSameFiles) {
  dropAndBlur();
  willName(folder / "first.json");
  keys("Ctrl+S");
  drop({folder / "first.json"});
  fs::create_directory(folder / "deeper");
  willName(folder / "deeper/second.json");
  keys("Ctrl+Shift+S");
  EXPECT_EQ(toText(loadPipeline(folder / "deeper/second.json").nodes.front().parameters.at("path")),
            "../it's $a scan.nrrd");
  EXPECT_EQ(report("gaussian").state, gui::Report::State::Done);
}

TEST_F(WindowFiles, AFileIsReplacedOnlyAfterAsking) {
  dropAndBlur();
  addFilter("write");
  enter("path", folder.write("old.nrrd", "precious").c_str());
  willAnswer(QMessageBox::RejectRole);
  click("apply");
  EXPECT_EQ(contentsOf(folder / "old.nrrd"), "precious");
  willAnswer(QMessageBox::YesRole);
  click("apply");
  const Image written = loadImage(folder / "old.nrrd");
  EXPECT_TRUE(sameBytes(written, result("gaussian.output")));
  clickNode("gaussian");
  enter("sigma", "3");
  EXPECT_TRUE(sameBytes(written, loadImage(folder / "old.nrrd"))) << "one yes is for one run";
}

TEST_F(WindowFiles, ANodeWhosePluginIsMissingSurvivesASave) {
  const fs::path file = folder.write("old.json", R"({"format": 1, "view": {"theirs": [1], "zoom": "far"}, "nodes": {
      "gone": {"filter": "lost.thing", "parameters": {"list": [1, 2.5], "word": "x"}, "view": {"x": 5, "y": 7, "tint": 3}},
      "soft": {"filter": "image.gaussian", "inputs": {"input": "gone.map"}}}})");
  const Node before = loadPipeline(file).node("gone");
  drop({file});
  EXPECT_THAT(report("gone").message, testing::HasSubstr("lost"));
  clickNode("soft");
  enter("sigma", "2");
  keys("Ctrl+S");
  const Pipeline saved = loadPipeline(file);
  EXPECT_EQ(saved.node("gone"), before);
  EXPECT_EQ(saved.node("soft").inputs.at("input").text(), "gone.map");
  EXPECT_EQ(toText(saved.node("soft").parameters.at("sigma")), "2");
  EXPECT_THAT(saved.view, testing::HasSubstr(R"("theirs":[1])"));
}

TEST_F(WindowFiles, BadFilesSayWhyAndCostNoWork) {
  dropAndBlur();
  drop({folder.write("broken.json", "{")});
  EXPECT_THAT(find<QLabel>("notice").text().toStdString(), testing::HasSubstr("broken.json: it is not valid JSON"));
  drop({folder.write("cut.nii", "short")});
  EXPECT_THAT(find<QLabel>("state").text().toStdString(), testing::StartsWith("Cannot read"));
  EXPECT_EQ(report("gaussian").state, gui::Report::State::Done);
}

TEST_F(WindowFiles, ClosingAsksAboutUnsavedWork) {
  dropAndBlur();
  willAnswer(QMessageBox::RejectRole);
  keys("Ctrl+Q");
  EXPECT_TRUE(window->isVisible());
  willAnswer(QMessageBox::AcceptRole);
  willName(folder / "kept.json");
  keys("Ctrl+Q");
  EXPECT_FALSE(window->isVisible());
  EXPECT_EQ(loadPipeline(folder / "kept.json").nodes.size(), 2);
}

TEST_F(WindowFiles, WorkIsRecoveredAfterACrashButNotFromAWindowThatIsOpen) {
  save(noise({.size = {8, 8, 1, 1}}), folder / "a.nrrd");
  ASSERT_EQ(shell(folder.path(),
                  "voxloom gui a.nrrd & until ls \"$XDG_STATE_HOME\"/voxloom/recovery/*.json; do kill -0 $! || exit; "
                  "sleep 0.1; done; "
                  "kill -KILL $!; wait")
                .status,
            0);
  willAnswer(QMessageBox::AcceptRole);
  window->start({});
  settle();
  EXPECT_TRUE(sameBytes(result("a.output"), loadImage(folder / "a.nrrd")));
  EXPECT_TRUE(window->isWindowModified());
  EXPECT_EQ(gui::Recovery::abandoned(), "");
  openWindow(registryWithStranger());
  EXPECT_EQ(gui::Recovery::abandoned(), "");
}

TEST_F(WindowFiles, AYesForOneWriterLetsNoOtherReplaceFilesUnasked) {
  save(noise({.size = {8, 8, 1, 1}}), folder / "in/a.nrrd");
  drop({folder / "in"});
  addFilter("write");
  enter("path", (folder / "out/{}.nrrd").c_str());
  folder.write("out/a.nrrd", "precious");
  willAnswer(QMessageBox::RejectRole);
  click("apply");
  EXPECT_EQ(contentsOf(folder / "out/a.nrrd"), "precious");
  session().runner().apply({session().selected()}, {"another"});
  settle();
  EXPECT_EQ(contentsOf(folder / "out/a.nrrd"), "precious");
  willAnswer(QMessageBox::YesRole);
  click("apply");
  EXPECT_TRUE(sameBytes(loadImage(folder / "out/a.nrrd"), loadImage(folder / "in/a.nrrd")));
}

TEST_F(WindowFiles, TheCopiedCommandsGiveTheSameResult) {
  dropAndBlur();
  clickNode(pipeline().nodes.front().name);
  enter("spacing", "0.5");
  clickNode("gaussian");
  addFilter("crop");
  enter("box", "-2,3,12,9");
  addFilter("threshold");
  enter("lower", "0.5");
  keys("Ctrl+Shift+C");
  const TemporaryFolder elsewhere;
  ASSERT_EQ(shell(elsewhere.path(), "set -e\n" + QApplication::clipboard()->text().toStdString()).status, 0);
  EXPECT_TRUE(sameBytes(
      loadImage(elsewhere /
                fs::path("threshold" +
                         std::string(result("threshold.output").info().geometry.located ? ".nii.gz" : ".nrrd"))),
      result("threshold.output")));
}

TEST_F(WindowFiles, AFigureAndVoxloomRenderShowWhatTheViewerDoes) {
  dropAndBlur();
  pick("Colours", "inferno");
  keys("Ctrl+2");
  keys("X");
  wheel(canvas(), {300, 200}, 1);
  wheel(canvas(), {300, 200}, 2, Qt::ControlModifier);
  const QImage seen = screenshot(canvas());
  willName(folder / "figure.png");
  keys("Ctrl+Shift+E");
  waitUntil([&] { return fs::exists(folder / "figure.png"); });
  const QImage figure((folder / "figure.png").c_str());
  EXPECT_EQ(figure.size(), 2 * seen.size());
  EXPECT_EQ(figure.pixel(2 * pixelOf({7, 6, 4})), seen.pixel(pixelOf({7, 6, 4})));

  willName(folder / "view.json");
  keys("Ctrl+S");
  ASSERT_EQ(shell(folder.path(), std::format("env -u DISPLAY voxloom render view.json view.png --size {},{}",
                                             seen.width(), seen.height()))
                .status,
            0);
  EXPECT_TRUE(QImage((folder / "view.png").c_str()) == seen);
}

TEST_F(WindowFiles, ThePluginsDialogSaysWhatDidNotLoadAndWhy) {
  trigger("Plugins");
  const auto* table = find("Plugins").findChild<QTableWidget*>();
  const int last = table->rowCount() - 1;
  EXPECT_EQ(table->item(last - 1, 0)->text() + " " + table->item(last - 1, 1)->text(), "stranger 2 filter(s)");
  EXPECT_EQ(table->item(last, 2)->text(), "It was built for another Voxloom\nstale.so");
}

TEST_F(WindowFiles, TheHelpListsTheKeysAndNoneHasTwoMeanings) {
  keys("F1");
  const auto* table = find("Mouse and Keys").findChild<QTableWidget*>();
  EXPECT_EQ(table->findItems("Ctrl+Shift+Z, Ctrl+Y", Qt::MatchExactly).size(), 1);
  QStringList all;
  for (const QAction* action : window->findChildren<QAction*>()) {
    std::ranges::for_each(action->shortcuts(), [&](const QKeySequence& key) { all << key.toString(); });
  }
  EXPECT_EQ(all.removeDuplicates(), 0);
}

TEST_F(WindowFiles, TheThemeAndTheLayoutAreRemembered) {
  const auto brightness = [&] { return screenshot(*window).pixelColor(window->width() / 2, 120).lightness(); };
  EXPECT_LT(brightness(), 60);
  trigger("Light Theme");
  EXPECT_GT(brightness(), 200);
  window->addDockWidget(Qt::RightDockWidgetArea, &find<QDockWidget>("Filters"));
  window->resize(1200, 800);
  keys("Ctrl+Q");
  openWindow(registryWithStranger());
  EXPECT_GT(brightness(), 200);
  EXPECT_EQ(window->size(), QSize(1200, 800));
  EXPECT_EQ(window->dockWidgetArea(&find<QDockWidget>("Filters")), Qt::RightDockWidgetArea);
}

TEST_F(WindowFiles, AValueThatIsTypedButNotEnteredIsSaved) {
  dropAndBlur();
  click("sigma");
  keys("Ctrl+A");
  type("12");
  willName(folder / "typed.json");
  keys("Ctrl+S");
  EXPECT_EQ(toText(loadPipeline(folder / "typed.json").node("gaussian").parameters.at("sigma")), "12");
}

TEST_F(WindowFiles, AWriterKnowsWhenItsFileIsOutdatedOrAnothersToo) {
  dropAndBlur();
  addFilter("write");
  enter("path", (folder / "out.nrrd").c_str());
  click("apply");
  EXPECT_EQ(report("write").state, gui::Report::State::Done);
  save(noise({.size = {9, 9, 1, 1}}), folder / "other.nrrd");
  fs::rename(folder / "other.nrrd", folder / "it's $a scan.nrrd");
  clickNode("gaussian");
  keys("Ctrl+Return");
  EXPECT_EQ(report("write").message, "Writes on Apply");
  clickNode("write");
  keys("Ctrl+C");
  keys("Ctrl+V");
  EXPECT_THAT(report("write-2").message, testing::HasSubstr("'write' writes the same file"));
}

TEST_F(WindowFiles, ASaveBehindARunningFilterIsNotDroppedUnasked) {
  dropAndBlur();
  strangerHolds() = true;
  addFilter("discs");
  clickNode("gaussian");
  willName(folder / "late.nrrd");
  click("save output");
  willAnswer(QMessageBox::RejectRole);
  keys("Ctrl+Q");
  strangerHolds() = false;
  settle();
  EXPECT_TRUE(sameBytes(loadImage(folder / "late.nrrd"), result("gaussian.output")));
}

}  // namespace
}  // namespace voxloom::test
