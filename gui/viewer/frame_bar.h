#pragma once

#include <QLabel>
#include <QSlider>
#include <QTimer>
#include <QToolButton>

#include "gui/model/session.h"

namespace voxloom::gui {

/// The slider and the play button for the fourth axis, or for a sequence's items. It hides when no layer has those.
class FrameBar : public QWidget {
 public:
  FrameBar(Session& session, Index Navigation::* axis);

  /// It wraps around.
  void step(int steps);
  void togglePlaying();

 private:
  void refresh();
  [[nodiscard]] bool isForItems() const { return axis_ == &Navigation::item; }

  Session& session_;
  Index Navigation::* axis_;
  QToolButton* play_;
  QSlider* slider_;
  QLabel* label_;
  QTimer timer_;
};

}  // namespace voxloom::gui
