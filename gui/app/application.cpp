#include "gui/app/application.h"

#include <clocale>
#include <iostream>

#include "framework/plugin/sdk_version.h"
#include "gui/model/session.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

void whileStarting(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  static QStringList reasons;
  if (type != QtFatalMsg) {
    reasons << message;
    return;
  }
  std::cerr << "voxloom: there is no display to open a window on"
            << (reasons.empty() ? "" : " (" + reasons.front().trimmed().toStdString() + ")")
            << ". Over SSH, connect with -X. `voxloom run` and `voxloom render` need no display.\n";
  std::_Exit(1);
}

}  // namespace

std::unique_ptr<QApplication> startApplication(bool needsDisplay) {
  // Qt keeps both for as long as it runs.
  static std::array<std::string, 3> words{"voxloom", "-platform", "offscreen"};
  static std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  static int count = needsDisplay ? 1 : 3;
  const QtMessageHandler usual = qInstallMessageHandler(whileStarting);
  auto application = std::make_unique<QApplication>(count, arguments.data());
  qInstallMessageHandler(usual);
  // Qt has just adopted the user's locale, under which C readers would take a spacing of 2.5 for 2.
  std::ignore = std::setlocale(LC_NUMERIC, "C");  // NOLINT(concurrency-mt-unsafe): no thread of ours runs yet
  QApplication::setOrganizationName("voxloom");
  QApplication::setApplicationName("voxloom");
  QApplication::setApplicationVersion(qt(sdkVersion));
  QApplication::setDesktopFileName("voxloom");
  QApplication::setWindowIcon(icon("app"));
  return application;
}

}  // namespace voxloom::gui
