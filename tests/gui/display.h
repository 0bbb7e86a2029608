#pragma once

#include <string>

namespace voxloom::test {

/// An X server of this process's own, which ends with it.
class VirtualDisplay {
 public:
  /// Throws if Xvfb cannot start.
  explicit VirtualDisplay(bool withOpenGl = true);
  VirtualDisplay(const VirtualDisplay&) = delete;
  VirtualDisplay& operator=(const VirtualDisplay&) = delete;
  ~VirtualDisplay();

  /// For the variable DISPLAY.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  int process_ = 0;
  std::string name_ = ":";
};

/// Starts Qt on such a display, once, with settings in a temporary folder. Later calls empty that folder.
void startDesktop();

}  // namespace voxloom::test
