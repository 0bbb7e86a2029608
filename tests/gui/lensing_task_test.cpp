// An astronomer's first session, with a picture of the sky that is turned by 30 degrees.

#include <QStatusBar>

#include "tests/gui/driver.h"
#include "tests/plugins/fits_files.h"
#include "tests/plugins/lensing_support.h"

namespace voxloom::test {
namespace {

class LensingTask : public Driver {
 protected:
  LensingTask() {
    std::vector<float> pixels(1200);
    pixels[25 * 40 + 39] = 1;
    pixels[0] = 0.5;
    folder.write("sky.fits", fitsUnit(std::string("SIMPLE=T BITPIX=-32 ") + turnedSky, pixels));
    Model model;
    model.halos = {{.name = "main", .profile = Profile::Isothermal, .dispersion = 600, .redshift = 0.4}};
    model.reference = reference;
    save(model, folder / "best.par");
  }

  /// On the canvas, for arcseconds west and north of the model's reference.
  QPoint pixelAt(double x, double y) {
    const ImageInfo grid = result("sky.output").info();
    const SkyPoint point{reference.ra - x / 3600 / std::cos(reference.dec * std::numbers::pi / 180),
                         reference.dec + y / 3600};
    return pixelOf(gui::indexToWorld(grid).inverse() * gui::pointOf(grid.chart->fromSky(point)));
  }

  bool hasCurveAt(double x, double y) {
    const QImage seen = screenshot(canvas());
    for (int i = 0; i < 25; ++i) {
      const QColor colour = seen.pixelColor(pixelAt(x, y) + QPoint(i % 5 - 2, i / 5 - 2));
      if (colour.red() > 200 && colour.green() > 170 && colour.blue() < 90) {
        return true;
      }
    }
    return false;
  }

  void select(const std::string& node) {
    graph().setFocus();
    keys("Home");
    clickNode(node);
  }

  int brightnessAt(double x, double y) { return screenshot(canvas()).pixelColor(pixelAt(x, y)).blue(); }

  static constexpr SkyPoint reference{110.832, -73.4487};
  /// For 600 km/s and a source at a redshift of 2.
  static constexpr double einstein = 7.2725;
};

TEST_F(LensingTask, MapsAndCurvesLieOverThePictureNorthUpAndFollowAHalo) {
  drop({folder / "sky.fits"});
  EXPECT_LT(pixelAt(0, 5).y(), pixelAt(0, 0).y() - 20);
  EXPECT_NEAR(pixelAt(0, 5).x(), pixelAt(0, 0).x(), 1);
  EXPECT_GT(pixelAt(5, 0).x(), pixelAt(0, 0).x() + 20) << "west is to the right";
  EXPECT_EQ(colourAt({39, 25, 0}).red(), 255);
  move(canvas(), pixelOf({39, 25, 0}));
  EXPECT_THAT(window->statusBar()->currentMessage().toStdString(),
              testing::HasSubstr("RA 07:23:17.145, Dec -73:26:36.35"));

  drop({folder / "best.par"});
  addFilter("change a halo");
  addFilter("lens maps");
  EXPECT_THAT(report("maps").message, testing::HasSubstr("'z-source' is not set"));
  enter("z-source", "2");
  enter("field", "-12,12,-12,12");
  enter("step", "0.1");
  EXPECT_EQ(result("maps.convergence").info().sizeText(), "241 x 241");
  EXPECT_GT(brightnessAt(0, 0), brightnessAt(2, 0) + 100) << "the halo is where the model has it";
  for (const auto& [name, expected] : {std::pair<std::string, double>{"shear", einstein / 20},
                                       {"deflection-x", einstein},
                                       {"magnification", 10 / (10 - einstein)}}) {
    click(gui::qt("show " + name));
    EXPECT_NEAR(valuesOf(result("maps." + name))[120 * 241 + 220], expected, 1e-3) << name;
    click(gui::qt("show " + name));
  }

  select("edit");
  addFilter("critical curves");
  enter("z-source", "2");
  EXPECT_TRUE(hasCurveAt(einstein, 0) && hasCurveAt(0, -einstein) && !hasCurveAt(einstein / 2, 0));

  select("edit");
  auto& slider = find<QSlider>("slider shift-x");
  const auto at = [&](double share) { return QPoint(qRound(7 + share * (slider.width() - 14)), slider.height() / 2); };
  press(slider, at(0.5));
  for (const double share : {0.6, 0.7}) {
    move(slider, at(share));
    settle();
    const double x = std::stod(parameter("edit", "shift-x"));
    EXPECT_GT(brightnessAt(x, 0), brightnessAt(x - 2, 0) + 100) << x;
    EXPECT_TRUE(hasCurveAt(x - einstein, 0)) << x;
  }
  release(slider, at(0.7));

  // The old model's map goes on top, to be blinked against the new one.
  const double moved = std::stod(parameter("edit", "shift-x"));
  ASSERT_GT(moved, 3);
  select("best");
  addFilter("lens maps");
  enter("z-source", "2");
  keys("Ctrl+K");
  for (const bool showsOld : {false, true, false}) {
    waitUntil([&] { return (brightnessAt(0, 0) > brightnessAt(moved, 0)) == showsOld; });
  }
}

}  // namespace
}  // namespace voxloom::test
