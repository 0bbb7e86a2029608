#pragma once

#include <QLabel>
#include <QSlider>
#include <QTimer>
#include <QToolButton>

#include "gui/model/session.h"

namespace voxloom::gui {

/// The slider and the play button for the fourth axis. It hides when no layer has one.
class FrameBar : public QWidget {
 public:
  explicit FrameBar(Session& session);

  /// It wraps around.
  void step(int steps);
  void togglePlaying();

 private:
  void refresh();

  Session& session_;
  QToolButton* play_;
  QSlider* slider_;
  QLabel* label_;
  QTimer timer_;
};

}  // namespace voxloom::gui
