#include <QTableView>

#include "framework/filter/execute.h"
#include "framework/host.h"
#include "gui/model/sheet.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

class Drawing : public Driver {
 protected:
  Drawing() {
    dropImage(imageFrom({.size = {60, 40, 1, 1}}, [](const gui::Point& at) { return at.x(); }));
  }

  QPoint corner(double x, double y) { return pixelOf({x - 0.5, y - 0.5, 0}); }

  void expectColumn(const std::string& node, const char* column, const std::vector<double>& values) {
    EXPECT_THAT(gui::Sheet::tableIn(pipeline().node(node)).numbers(column),
                testing::Pointwise(testing::DoubleNear(0.1), values))
        << column;
  }
};

TEST_F(Drawing, ABoxIsDrawnResizedMovedAndCleared) {
  addFilter("crop");
  click("draw");
  drag(canvas(), corner(30, 25), corner(10, 5));
  EXPECT_EQ(parameter("crop", "box"), "10,5,30,25");
  EXPECT_EQ(result("crop.output").info().sizeText(), "20 x 20");
  drag(canvas(), corner(30, 15), corner(34, 18));
  EXPECT_EQ(parameter("crop", "box"), "10,5,34,25");
  drag(canvas(), corner(20, 15), corner(25, 17));
  EXPECT_EQ(find<QLineEdit>("box").text(), "15,7,39,27");
  keys("Ctrl+Z");
  EXPECT_EQ(parameter("crop", "box"), "10,5,34,25");
  click(canvas(), corner(20, 15), Qt::RightButton);
  EXPECT_EQ(parameter("crop", "box"), "default");
}

TEST_F(Drawing, ABoxInAVolumeGetsItsDepthFromAnotherView) {
  dropImage(noise({.axes = 3, .size = {20, 20, 16, 1}}), "volume.nrrd");
  addFilter("crop");
  keys("3");
  drag(canvas(), pixelOf({3.5, 4.5, 8}), pixelOf({13.5, 15.5, 8}));
  EXPECT_EQ(parameter("crop", "box"), "4,5,0,14,16,16");
  drag(canvas(), pixelOf({9, 10, 15.4}, 1), pixelOf({9, 10, 11.4}, 1));
  EXPECT_EQ(parameter("crop", "box"), "4,5,0,14,16,12");
}

TEST_F(Drawing, SeedsArePlacedMovedAndRemoved) {
  addFilter("discs");
  click("draw seeds");
  click(canvas(), pixelOf({10, 12, 0}));
  click(canvas(), pixelOf({40, 30, 0}));
  drag(canvas(), pixelOf({10, 12, 0}), pixelOf({15, 8, 0}));
  expectColumn("seeds", "x", {15, 40});
  expectColumn("seeds", "y", {8, 30});
  EXPECT_EQ(valuesOf(result("grow.labels")).at(30 * 60 + 40), 2);
  EXPECT_NE(colourAt({15, 11, 0}).hue(), colourAt({40, 33, 0}).hue()) << "each label has its colour";
  click(canvas(), pixelOf({15, 8, 0}), Qt::RightButton);
  expectColumn("seeds", "x", {40});
}

TEST_F(Drawing, PolygonsAreDrawnAndEditedInPixelCorners) {
  addFilter("discs");
  click("draw outline");
  for (const QPoint at :
       {corner(10, 10), corner(30, 10), corner(30, 30), corner(10, 10), corner(40, 5), corner(50, 5)}) {
    click(canvas(), at);
  }
  doubleClick(canvas(), corner(50, 20));
  drag(canvas(), corner(20, 10), corner(20, 4));
  expectColumn("outline", "object", {1, 1, 1, 1, 2, 2, 2});
  expectColumn("outline", "x", {10, 20, 30, 30, 40, 50, 50});
  expectColumn("outline", "y", {10, 4, 10, 30, 5, 5, 20});
}

TEST(Sheet, PlacesInTheWorldFollowTheirPixelsOrAreDropped) {
  const ImageInfo grid{.size = {9, 9, 1, 1}, .geometry = {.spacing = {10, 10, 1}, .origin = {500, 0, 0}}};
  const Table outline({{"x", Table::Numbers{1, 2}}, {"y", Table::Numbers{1, 1}}, {"world_x", Table::Numbers{505, 515}}},
                      Table::Shape::Polygons, "EPSG:32633");
  const auto movedOn = [&](const ImageInfo& info) {
    Node node{.name = "copy", .filter = tableFilter};
    gui::Sheet(outline).storeIn(node);
    gui::Sheet::edit(node, info, [](const Table&, gui::Sheet& sheet) { sheet.set(1, "x", 4); });
    Observer silent;
    return execute(defaultRegistry().filter(tableFilter), {}, node.parameters, {"output"}, {executorOf("cpu"), silent})
        .get<Table>("output");
  };
  EXPECT_THAT(movedOn(grid).numbers("world_x"), testing::ElementsAre(505, 535));
  EXPECT_EQ(movedOn(grid).frame(), "EPSG:32633");
  EXPECT_EQ(movedOn({.size = grid.size}).find("world_x"), nullptr);
  EXPECT_EQ(movedOn({.size = grid.size}).frame(), "");
}

TEST_F(Drawing, ATableFromAFileIsEditedAsACopyThatTakesItsPlace) {
  const std::string text = "name;x;y\n=a;10,5;12\nb;40;30\n";
  drop({folder.write("cells.csv", text)});
  clickNode("image");
  addFilter("discs");
  wire("cells.output", "grow.seeds");
  clickNode("cells");
  click("edit copy");
  auto& table = find<QTableView>("table");
  const auto put = [&](int row, int column, const char* value) {
    click(*table.viewport(), table.visualRect(table.model()->index(row, column)).center());
    keys("F2");
    type(value);
    keys("Return");
  };
  put(1, 1, "50");
  put(1, 2, "3o");
  EXPECT_EQ(find<QLabel>("notice").text(), "The column 'y' holds numbers, and '3o' is not one");
  EXPECT_EQ(valuesOf(result("grow.labels")).at(30 * 60 + 50), 2);
  click("add row");
  EXPECT_EQ(parameter("cells-edited", "csv"), "name,x,y\n'=a,10.5,12\nb,50,30\nb,50,30\n");
  click(*table.viewport(), table.visualRect(table.model()->index(0, 0)).center());
  click("remove rows");
  expectColumn("cells-edited", "x", {50, 50});
  EXPECT_EQ(contentsOf(folder / "cells.csv"), text);
}

}  // namespace
}  // namespace voxloom::test
