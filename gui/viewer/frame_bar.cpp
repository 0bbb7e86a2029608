#include "gui/viewer/frame_bar.h"

#include <QHBoxLayout>

#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

FrameBar::FrameBar(Session& session)
    : session_(session),
      play_(iconButton("run", "play", tr("Play or pause"))),
      slider_(new QSlider(Qt::Horizontal)),
      label_(new QLabel) {
  slider_->setObjectName("frame");
  label_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Volume 000 (0–000)")));
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(4, 2, 8, 2);
  layout->addWidget(play_);
  layout->addWidget(slider_, 1);
  layout->addWidget(label_);
  connect(play_, &QToolButton::clicked, this, &FrameBar::togglePlaying);
  connect(&timer_, &QTimer::timeout, this, [this] { step(1); });
  connect(slider_, &QSlider::valueChanged, this,
          [this](int frame) { session_.navigate([&](Navigation& navigation) { navigation.frame = frame; }); });
  connect(&session, &Session::shownChanged, this, &FrameBar::refresh);
  connect(&session, &Session::navigated, this, &FrameBar::refresh);
  refresh();
}

void FrameBar::step(int steps) {
  const int frames = slider_->maximum() + 1;
  slider_->setValue(((slider_->value() + steps) % frames + frames) % frames);
}

void FrameBar::togglePlaying() {
  constexpr int millisecondsPerFrame = 80;
  timer_.isActive() || isHidden() ? timer_.stop() : timer_.start(millisecondsPerFrame);
  play_->setIcon(icon(timer_.isActive() ? "pause" : "run"));
}

void FrameBar::refresh() {
  Index frames = 1;
  for (const Shown& shown : stackOf(session_.shown()).value_or(Stack()).layers) {
    frames = std::max(frames, shown.frames());
  }
  const QSignalBlocker quiet(slider_);
  slider_->setMaximum(static_cast<int>(frames - 1));
  slider_->setValue(static_cast<int>(std::clamp<Index>(session_.navigation().frame, 0, frames - 1)));
  label_->setText(tr("Volume %1 (0–%2)").arg(slider_->value()).arg(frames - 1));
  setVisible(frames > 1);
  if (isHidden() && timer_.isActive()) {
    togglePlaying();
  }
}

}  // namespace voxloom::gui
