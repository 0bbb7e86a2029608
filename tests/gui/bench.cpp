// Times the window as a user feels it, on a virtual display. Each case is a GoogleTest only to borrow the driver.

#include <QElapsedTimer>
#include <QSlider>
#include <QTest>
#include <iostream>

#include "framework/host.h"
#include "tests/gui/driver.h"

namespace voxloom::test {
namespace {

double millisecondsOf(const QElapsedTimer& timer) { return static_cast<double>(timer.nsecsElapsed()) / 1e6; }

void print(std::string_view what, const std::vector<double>& times) {
  std::cout << std::format("{:<56} median {:7.1f} ms   longest {:7.1f} ms   of {}\n", what, median(times),
                           std::ranges::max(times), times.size());
}

/// Unlike QTest's waits, it never sleeps, which would look like a stall.
void spin(int milliseconds) {
  QEventLoop loop;
  QTimer::singleShot(milliseconds, &loop, &QEventLoop::quit);
  loop.exec();
}

class Bench : public Driver {
 protected:
  Bench() { openWindow(defaultRegistry()); }

  /// The gaps between the beats of a 1 ms timer, while `during` runs.
  static std::vector<double> stalls(const std::function<void()>& during) {
    std::vector<double> gaps;
    QElapsedTimer last;
    QTimer beat;
    beat.setTimerType(Qt::PreciseTimer);
    beat.callOnTimeout([&] {
      gaps.push_back(millisecondsOf(last));
      last.start();
    });
    last.start();
    beat.start(1);
    during();
    return gaps;
  }

  /// From an event until all that it causes has been computed and painted.
  double timeToRedraw(const std::function<void()>& event) {
    QElapsedTimer timer;
    timer.start();
    event();
    while (session().isBusy()) {
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    QApplication::sync();
    return millisecondsOf(timer);
  }

  std::vector<double> timeEach(QWidget& widget, QPoint from, QPoint step, Qt::MouseButton button) {
    std::vector<double> times;
    press(widget, from, button);
    for (int i = 1; i <= 40; ++i) {
      times.push_back(timeToRedraw([&] { move(widget, from + i * step); }));
    }
    release(widget, from + 40 * step, button);
    return times;
  }
};

TEST_F(Bench, Start) {
  window.reset();
  QApplication::sync();
  std::vector<double> times;
  for (int i = 0; i < 5; ++i) {
    QElapsedTimer timer;
    timer.start();
    ASSERT_EQ(shell(folder.path(),
                    "voxloom gui & timeout 20 sh -c 'until xwininfo -name \"Untitled - Voxloom\" | grep -q IsViewable; "
                    "do sleep 0.01; done'; "
                    "found=$?; kill $!; exit $found")
                  .status,
              0)
        << "it needs xwininfo";
    times.push_back(millisecondsOf(timer));
  }
  print("voxloom gui, until its window is on screen", times);
}

TEST_F(Bench, GaussianSlider) {
  dropImage(noise({.size = {2048, 2048, 1, 1}}));
  addFilter("gaussian");
  auto& slider = find<QSlider>("slider sigma");
  print("Gaussian slider on 2048 x 2048, sigma 1 to 9",
        timeEach(slider, {17, slider.height() / 2}, {slider.width() / 50, 0}, Qt::LeftButton));
}

TEST_F(Bench, WhileAFilterRuns) {
  addFilter("phantom");
  enter("size", "96,96,40");
  keys("F5");
  addFilter("sampled");
  for (const char* view : {"Ctrl+1", "Ctrl+6"}) {
    keys(view);
    print(std::format("event loop while sampling and clicking through {} views", canvas().panes().size()), stalls([&] {
            session().runner().apply({"sample"});
            for (int i = 0; i < 100; ++i) {
              QTest::mouseClick(window->windowHandle(), Qt::LeftButton, {},
                                canvas().mapTo(window.get(), QPoint(60 + i, 100 + i)));
              QTest::keyClick(window->windowHandle(), Qt::Key_Right);
              spin(40);
            }
            EXPECT_EQ(report("sample").state, gui::Report::State::Running);
            keys("Shift+F5");
          }));
  }
}

TEST_F(Bench, LargeImage) {
  save(noise({.size = {20000, 30000, 1, 1}}), folder / "scene.nii");
  QElapsedTimer timer;
  timer.start();
  print("event loop while opening 20000 x 30000 floats", stalls([&] {
          window->open({folder / "scene.nii"});
          while (session().isBusy()) {
            spin(5);
          }
        }));
  print("opening it", {millisecondsOf(timer)});
  for (const int notches : {0, 8, 6, 6}) {
    if (notches > 0) {
      wheel(canvas(), canvas().rect().center(), notches);
    }
    print(std::format("panning it at zoom {:.0f}", session().navigation().zoom),
          timeEach(canvas(), {300, 200}, {3, 2}, Qt::MiddleButton));
  }
}

}  // namespace
}  // namespace voxloom::test
