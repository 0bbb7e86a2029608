// Takes the manual's pictures, into the working folder.

#include <QAction>

#include "framework/host.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

class Screenshot : public Driver {
 protected:
  Screenshot() { openWindow(defaultRegistry()); }

  void take(const char* file) { EXPECT_TRUE(screenshot(*window).save(file, "PNG", 0)); }
};

TEST_F(Screenshot, Tensor) {
  click("Tensor maps");
  clickNode("tensor");
  take("tensor.png");
}

TEST_F(Screenshot, Fibres) {
  window->findChild<QAction*>("Light Theme")->trigger();
  settle();
  click("Crossing fibres");
  clickNode("fibres");
  take("fibres.png");
}

}  // namespace
}  // namespace voxloom::test
