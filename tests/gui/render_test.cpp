#include "gui/render/annotations.h"
#include "gui/render/contrast.h"
#include "gui/render/raster.h"
#include "tests/gui/display.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

gui::Stack stackOf(const Image& image) {
  return {.layers = {{.layer = {.contrast = gui::Contrast::Manual}, .picture = std::make_shared<gui::Picture>(image)}},
          .grid = image.info()};
}

QImage drawn(const Image& image, QSize size, const gui::Navigation& navigation = {}) {
  return gui::rasterise({image.info(), gui::View::Axial, navigation, size}, stackOf(image).layers, 0, 1);
}

// The expected limits are those of Astropy's ZScaleInterval.
TEST(Contrast, ZScaleSpansTheSkyAndNotTheStars) {
  std::vector<double> sample(1000);
  for (int i = 0; i < 1000; ++i) {
    sample[i] = 100 + 5 * std::log((i + 0.5) / (999.5 - i)) + (i >= 970 ? 3000 : 0);
  }
  EXPECT_THAT(gui::zscale(sample), testing::Pointwise(testing::DoubleNear(1), {62.00, 149.27}));
}

TEST(Contrast, EachScaleLeadsBackToItsValue) {
  std::vector<double> sample(5000);
  std::ranges::generate(sample, [i = 0]() mutable { return std::pow(++i / 5000.0, 3) * 50; });
  for (const gui::Scale scale : {gui::Scale::Log, gui::Scale::Sqrt, gui::Scale::Asinh, gui::Scale::Equalised}) {
    const gui::Stretch stretch({0, 50}, scale, false, sample);
    EXPECT_NEAR(stretch.valueAt(stretch.shareOf(6.25)), 6.25, 0.15);
  }
  EXPECT_NEAR(gui::Stretch({0, 50}, gui::Scale::Equalised, false, sample).shareOf(6.25), 0.5, 0.01);
  EXPECT_EQ(gui::Stretch({-4, 4}, gui::Scale::Sqrt, true, sample).shareOf(-1), 0.25);
}

TEST(Pyramid, AFarViewAveragesAndANearOneShowsEachPixel) {
  const Image board = imageFrom({.size = {4099, 2050, 1, 1}},
                                [](const gui::Point& at) { return 0.2 + 0.6 * std::fmod(at.x() + at.y(), 2); });
  const QImage far = drawn(board, {200, 100});
  for (int x = 1; x < 199; ++x) {
    ASSERT_NEAR(qRed(far.pixel(x, 50)), 127.5, 0.5) << x;
  }
  const QImage near = drawn(board, {200, 100}, {.centre = {{3000, 1000, 0}}, .zoom = 205});
  EXPECT_EQ(qRed(near.pixel(100, 50)), 51);
  EXPECT_EQ(qRed(near.pixel(110, 50)), 204);
}

TEST(Chart, ASkyImageHasItsFirstRowAtTheBottomAndItsOwnCoordinates) {
  ImageInfo info{.size = {4, 4, 1, 1}};
  info.chart = std::make_shared<Chart>(Chart{
      .describe = [](const Vector3<double>& at) { return std::format("Dec {}", at[1]); }, .firstRowAtBottom = true});
  const Image sky = imageFrom(info, [](const gui::Point& at) { return at.y() / 3; });
  EXPECT_EQ(qRed(drawn(sky, {40, 40}).pixel(20, 2)), 255);
  EXPECT_EQ(gui::describePlace(stackOf(sky), {1, 3, 0}, 0).at(1).second, "Dec 3");
}

class Headless : public testing::Test {
 protected:
  Headless() {
    save(noise({.axes = 3, .size = {12, 10, 8, 1}, .geometry = {.spacing = {2.5, 1, 1}}}), folder / "a.nrrd");
  }

  Finished run(const std::string& line) {
    return shell(folder.path(), "unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM; " + line);
  }

  TemporaryFolder folder;
};

TEST_F(Headless, WithoutADisplayTheWindowSaysSo) {
  const Finished finished = run("voxloom gui");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.error, testing::StartsWith("voxloom: there is no display"));
}

TEST_F(Headless, WithoutOpenGlSlicesAreDrawnAnd3dSaysWhyNot) {
  const VirtualDisplay display(false);
  const std::string noOpenGl = "DISPLAY=" + display.name() + " VTK_DEFAULT_OPENGL_WINDOW=vtkXOpenGLRenderWindow ";
  EXPECT_EQ(run(noOpenGl + "voxloom render a.nrrd slices.png").status, 0);
  const Finished finished = run(noOpenGl + "voxloom render a.nrrd solid.png --view 3d");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.error, testing::HasSubstr("the 3-D view needs OpenGL"));
  EXPECT_THAT(folder.names(), testing::ElementsAre("a.nrrd", "slices.png"));
}

TEST_F(Headless, RenderRefusesWhatItCannotDrawAndReplacesNothing) {
  folder.write("old.png", "precious");
  folder.write("b.bval", "0 1000");
  folder.write("lost.json",
               R"({"format": 1, "nodes": {"a": {"filter": "lost.thing"}}, "view": {"layers": [{"source": "a.map"}]}})");
  for (const auto& [arguments, message] : {std::pair{"a.nrrd old.png", "exists already"},
                                           {"a.nrrd a.jpg", "must end in .png"},
                                           {"a.nrrd a.png --view top", "must be one of sagittal"},
                                           {"a.nrrd a.png --size 10", "'--size' is '10'"},
                                           {"b.bval a.png", "nothing to draw"},
                                           {"lost.json a.png", "lost"}}) {
    EXPECT_THAT(run(std::string("voxloom render ") + arguments).error, testing::HasSubstr(message));
  }
  EXPECT_EQ(contentsOf(folder / "old.png"), "precious");
  EXPECT_FALSE(fs::exists(folder / "a.png"));
}

}  // namespace
}  // namespace voxloom::test
