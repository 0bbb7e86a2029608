#include "tests/gui/display.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <QSettings>
#include <csignal>

#include "gui/app/application.h"
#include "tests/support/support.h"

namespace voxloom::test {

namespace {

/// Qt must end before main does, while the threads' own data are still there.
struct Desktop : testing::Environment {
  void TearDown() override { application.reset(); }

  std::unique_ptr<QApplication> application;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest takes environments before its main runs
Desktop& desktop = static_cast<Desktop&>(*testing::AddGlobalTestEnvironment(new Desktop));

}  // namespace

VirtualDisplay::VirtualDisplay(bool withOpenGl) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) {
    throw Error("no pipe");
  }
  const std::string descriptor = std::to_string(ends[1]);
  const char* screen = qEnvironmentVariableIsSet("QT_SCALE_FACTOR") ? "3200x2000x24" : "1600x1000x24";
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);  // it lists every display number that is taken
    execlp("Xvfb", "Xvfb", "-displayfd", descriptor.c_str(), "-screen", "0", screen, "-dpi", "96", "-nolisten", "tcp",
           "-noreset", withOpenGl ? "+extension" : "-extension", "GLX", nullptr);
    _exit(1);
  }
  close(ends[1]);
  for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) {
    name_ += digit;
  }
  close(ends[0]);
  if (name_ == ":") {
    throw Error("Xvfb did not start; install the packages xvfb, libgl1-mesa-dri and libglx-mesa0");
  }
}

VirtualDisplay::~VirtualDisplay() {
  kill(process_, SIGTERM);
  waitpid(process_, nullptr, 0);
}

void startDesktop() {
  static const TemporaryFolder home;
  static const VirtualDisplay display;
  qputenv("DISPLAY", display.name());
  qputenv("QT_QPA_PLATFORM", "xcb");
  qputenv("QT_QPA_PLATFORMTHEME", "none");
  qputenv("XDG_CONFIG_HOME", (home / "config").string());
  qputenv("XDG_STATE_HOME", (home / "state").string());
  if (QApplication::instance() == nullptr) {
    desktop.application = gui::startApplication(true);
  }
  QSettings().clear();
  fs::remove_all(home / "state");
}

}  // namespace voxloom::test
