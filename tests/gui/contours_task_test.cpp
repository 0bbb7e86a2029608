// A radar analyst's first session, with a speckled scene.

#include "gui/model/sheet.h"
#include "tests/gui/driver.h"
#include "tests/plugins/contours_support.h"

namespace voxloom::test {
namespace {

class ContoursTask : public Driver {
 protected:
  ContoursTask() {
    std::vector<double> values = valuesOf(noise(info));
    for (std::size_t i = 0; const double inside : valuesOf(discsAt({45, 115}))) {
      values[i] = -std::log(values[i]) * (inside > 0 ? 0.2 : 0.01);
      ++i;
    }
    dropImage(imageOf(info, values));
  }

  [[nodiscard]] Image discsAt(const std::vector<double>& places) const {
    return drawn(info, [&](double x, double y, double) {
      return std::ranges::any_of(places, [&](double centre) { return std::hypot(x - centre, y - 50) < 24; });
    });
  }

  QPoint corner(double x, double y) { return pixelOf({x - 0.5, y - 0.5, 0}); }

  ImageInfo info{.size = {160, 100, 1, 1}};
};

TEST_F(ContoursTask, SeedsArePlacedAndEachGivesALabel) {
  addFilter("find objects");
  pick("noise", "gamma");
  click("draw seeds");
  click(canvas(), pixelOf({115, 50, 0}));
  EXPECT_GT(diceOf(result("objects.labels"), discsAt({115})), 0.95);
  click(canvas(), pixelOf({45, 50, 0}));
  EXPECT_GT(diceOf(result("objects.labels"), discsAt({45, 115})), 0.95);
  EXPECT_EQ(valuesOf(result("objects.labels")).at(8045), 2);
}

TEST_F(ContoursTask, AnOutlineIsFittedEditedAndResumed) {
  addFilter("contours.snake");
  pick("noise", "gamma");
  click("draw");
  drag(canvas(), corner(15, 20), corner(75, 80));
  EXPECT_GT(diceOf(result("snake.mask"), discsAt({45})), 0.96);
  click("show polygons");
  const Table fitted = *dataAs<Table>(session().runner().result({"snake", "polygons"}));
  click("draw start");
  const auto start = [&] { return gui::Sheet::tableIn(pipeline().node("start")); };
  ASSERT_EQ(start().numbers("x"), fitted.numbers("x"));
  const auto top = std::ranges::min_element(fitted.numbers("y")) - fitted.numbers("y").begin();
  drag(canvas(), corner(fitted.numbers("x")[top], fitted.numbers("y")[top]), corner(45, 10));
  EXPECT_NEAR(start().numbers("y")[top], 10, 0.5);
  EXPECT_GT(diceOf(result("snake.mask"), discsAt({45})), 0.96) << "it goes back to the edge";
}

}  // namespace
}  // namespace voxloom::test
