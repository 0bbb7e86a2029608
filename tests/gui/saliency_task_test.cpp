// A vision scientist's first hour, with a folder of photographs and with a video.

#include <QLabel>

#include "framework/data/image_ops.h"
#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

class SaliencyTask : public Driver {
 protected:
  /// Grey, with a bright square.
  static Image pictureWith(int components, const gui::Point& square, Index width, Index height) {
    std::vector<double> values;
    for (Index i = 0; i < width * height; ++i) {
      const Index row = i / width;
      const gui::Point at(static_cast<double>(i % width), static_cast<double>(row), 0);
      values.insert(values.end(), std::min(components, 3), (at - square).cwiseAbs().maxCoeff() < 12 ? 240 : 60);
      values.resize((i + 1) * components, 255);
    }
    return imageOf({.type = PixelType::UInt8,
                    .components = components,
                    .size = {width, height, 1, 1},
                    .display = components > 1 ? Display::Colour : Display::Intensity},
                   values);
  }

  static Image itti(const Image& picture, const std::string& output) {
    Observer silent;
    return execute(defaultRegistry().filter("saliency.itti"), {{"image", share(picture)}}, {}, {output},
                   {executorOf("cpu"), silent})
        .image(output);
  }

  bool hasMarkNear(const gui::Point& index) {
    const QImage seen = screenshot(canvas());
    for (int i = 0; i < 121; ++i) {
      const QColor colour = seen.pixelColor(pixelOf(index) + QPoint(i % 11 - 5, i / 11 - 5));
      if (colour.red() > 240 && std::abs(colour.green() - 0xdc) < 12 && colour.blue() < 60) {
        return true;
      }
    }
    return false;
  }

  std::string itemLabel() { return find<QLabel>("item label").text().toStdString(); }
};

TEST_F(SaliencyTask, AFolderOfMixedPicturesIsPagedWithItsMapsChannelsAndFixations) {
  const std::array<gui::Point, 3> squares{{{80, 64, 0}, {208, 144, 0}, {96, 192, 0}}};
  const std::array files{"a.jpg", "b.png", "c.png"};
  save(pictureWith(3, squares[0], 320, 240), folder / "photos" / files[0]);
  save(pictureWith(1, squares[1], 300, 200), folder / "photos" / files[1]);
  save(pictureWith(4, squares[2], 200, 280), folder / "photos" / files[2]);
  folder.write("seen/0-unused.csv", "x,y\n1,1\n");
  folder.write("seen/a.csv", "x,y\n150,20\n");
  folder.write("seen/b.csv", "x,y\n150,50\n");
  folder.write("seen/c.csv", "x,y\n150,80\n");

  drop({folder / "photos"});
  EXPECT_EQ(itemLabel(), "1 of 3: a");
  addFilter("itti");
  drop({folder / "seen"});
  for (int item = 0; item < 3; ++item) {
    SCOPED_TRACE(files.at(item));
    const Image picture = loadImage(folder / "photos" / files.at(item));
    EXPECT_TRUE(sameBytes(result("itti.map"), itti(picture, "map")));
    const std::vector<double> map = valuesOf(result("itti.map"));
    const auto [row, column] = std::div(std::ranges::max_element(map) - map.begin(), picture.info().size[0]);
    const gui::Point peak(static_cast<double>(column), static_cast<double>(row), 0);
    EXPECT_LT((peak - squares.at(item)).norm(), 32);
    EXPECT_GT(colourAt(peak).red(), colourAt(peak).blue() + 30) << "the heat map";
    EXPECT_NEAR(colourAt({190, 10, 0}).green(), 0.65 * 60, 8) << "the picture under it";
    for (int mark = 0; mark < 3; ++mark) {
      EXPECT_EQ(hasMarkNear({150, 20.0 + 30 * mark, 0}), mark == item) << mark;
    }
    clickNode("itti");
    for (const std::string channel : {"intensity", "colour", "orientation"}) {
      click(gui::qt("show " + channel));
      EXPECT_EQ(session().shown().back().layer.source.name, channel);
      EXPECT_TRUE(sameBytes(result("itti." + channel), itti(picture, channel))) << channel;
      click(gui::qt("show " + channel));
    }
    click(canvas(), pixelOf({5, 5, 0}));
    keys("Right");
  }

  willName(folder / "maps-{}.tif");
  click("save map");
  EXPECT_TRUE(sameBytes(loadImage(folder / "maps-b.tif"), itti(loadImage(folder / "photos/b.png"), "map")));
}

TEST_F(SaliencyTask, ABadFileInAFolderFailsAloneAndCanBePassed) {
  save(pictureWith(1, {30, 30, 0}, 64, 64), folder / "photos/a.png");
  folder.write("photos/b.png", "broken");
  save(pictureWith(1, {30, 30, 0}, 80, 64), folder / "photos/c.png");
  drop({folder / "photos"});
  addFilter("where people look");
  click(canvas(), pixelOf({5, 5, 0}));
  keys("Right");
  EXPECT_THAT(report("photos").message, testing::HasSubstr("b.png"));
  EXPECT_EQ(itemLabel(), "2 of 3: b");
  find<QSlider>("item").setValue(2);
  settle();
  EXPECT_EQ(result("gaze.map").info().sizeText(), "80 x 64");
}

TEST_F(SaliencyTask, AVideoPlaysWithItsMotionAndItsOwnFramesFixations) {
  const Sequence frames("image", {.count = 6, .framesPerSecond = 25}, [](Index frame, Observer&) {
    return share(pictureWith(3, {100 + 6 * static_cast<double>(frame), 120, 0}, 320, 240));
  });
  save(frames, folder / "clip.mkv");
  const std::vector<double> expected = valuesOf(itti(*dataAs<Image>(gathered(frames, {})), "motion"));
  drop({folder / "clip.mkv"});
  addFilter("itti");
  click("show motion");
  drop({folder.write("gaze.csv", "frame,x,y\n0,20,20\n4,60,20\n")});
  for (const Index frame : {4, 0, 1}) {
    find<QSlider>("item").setValue(static_cast<int>(frame));
    settle();
    EXPECT_THAT(valuesOf(result("itti.motion")),
                testing::ElementsAreArray(std::span(expected).subspan(300 * frame, 300)));
    EXPECT_EQ(hasMarkNear({20, 20, 0}), frame == 0);
    EXPECT_EQ(hasMarkNear({60, 20, 0}), frame == 4);
  }
  click("play items");
  waitUntil([&] { return session().navigation().item == 5; });
  click("play items");

  find<QSlider>("item").setValue(4);
  willName(folder / "study.json");
  keys("Ctrl+S");
  EXPECT_THAT(contentsOf(folder / "study.json"), testing::HasSubstr(R"("item": 4)"));
  EXPECT_EQ(shell(folder.path(), "voxloom render study.json figure.png --quiet").status, 0);
}

}  // namespace
}  // namespace voxloom::test
