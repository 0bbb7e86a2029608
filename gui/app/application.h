#pragma once

#include <QApplication>
#include <memory>

namespace voxloom::gui {

/// Starts Qt. Without a display it says so and ends the process, since Qt gives no way back; `needsDisplay` is false
/// for drawing to files alone.
std::unique_ptr<QApplication> startApplication(bool needsDisplay);

}  // namespace voxloom::gui
