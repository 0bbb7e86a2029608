#pragma once

#include <QLabel>
#include <QTimer>

namespace voxloom::gui {

/// A message that floats over its parent's top, and so moves nothing. A click dismisses it.
class Toast : public QLabel {
 public:
  explicit Toast(QWidget* parent);

  /// An error, or news of several lines, stays until it is dismissed.
  void say(const QString& message, bool isError);

 protected:
  void mousePressEvent(QMouseEvent* /*event*/) override { hide(); }

 private:
  QTimer timer_;
};

}  // namespace voxloom::gui
