#include "gui/viewer/frame_bar.h"

#include <QHBoxLayout>

#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

FrameBar::FrameBar(Session& session, Index Navigation::* axis)
    : session_(session),
      axis_(axis),
      play_(iconButton("run", isForItems() ? "play items" : "play", tr("Play or pause"))),
      slider_(new QSlider(Qt::Horizontal)),
      label_(plainLabel("")) {
  slider_->setObjectName(isForItems() ? "item" : "frame");
  label_->setObjectName(slider_->objectName() + " label");
  label_->setWordWrap(false);
  label_->setFixedWidth(fontMetrics().horizontalAdvance(tr("Volume 000 (0–000)")) * (isForItems() ? 2 : 1) + 20);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(4, 2, 8, 2);
  layout->addWidget(play_);
  layout->addWidget(slider_, 1);
  layout->addWidget(label_);
  connect(play_, &QToolButton::clicked, this, &FrameBar::togglePlaying);
  // Items are computed as they are shown, and playing waits for each.
  connect(&timer_, &QTimer::timeout, this, [this] { step(isForItems() && session_.isBusy() ? 0 : 1); });
  connect(slider_, &QSlider::valueChanged, this,
          [this](int frame) { session_.navigate([&](Navigation& navigation) { navigation.*axis_ = frame; }); });
  connect(&session, &Session::resultsChanged, this, &FrameBar::refresh);
  connect(&session, &Session::navigated, this, &FrameBar::refresh);
  refresh();
}

void FrameBar::step(int steps) {
  const int frames = slider_->maximum() + 1;
  slider_->setValue(((slider_->value() + steps) % frames + frames) % frames);
}

void FrameBar::togglePlaying() {
  const std::optional<ItemPlace> place = isForItems() ? session_.item() : std::nullopt;
  const double rate = place ? place->sequence->layout().framesPerSecond : 0;
  const double secondsPerStep = place ? 0.5 : 0.08;
  timer_.isActive() || isHidden() ? timer_.stop() : timer_.start(qRound(1000 * (rate > 0 ? 1 / rate : secondsPerStep)));
  play_->setIcon(icon(timer_.isActive() ? "pause" : "run"));
}

void FrameBar::refresh() {
  Index frames = 1;
  const std::optional<ItemPlace> place = isForItems() ? session_.item() : std::nullopt;
  if (place) {
    frames = place->sequence->layout().count;
  } else if (!isForItems()) {
    for (const Shown& shown : stackOf(session_.shown()).value_or(Stack()).layers) {
      frames = std::max(frames, shown.frames());
    }
  }
  const QSignalBlocker quiet(slider_);
  slider_->setMaximum(static_cast<int>(frames - 1));
  slider_->setValue(static_cast<int>(std::clamp<Index>(session_.navigation().*axis_, 0, frames - 1)));
  if (place && !place->sequence->layout().names.empty()) {
    label_->setText(
        tr("%1 of %2: %3").arg(place->index + 1).arg(frames).arg(qt(place->sequence->layout().labelOf(place->index))));
  } else {
    label_->setText((place ? tr("Frame %1 (0–%2)") : tr("Volume %1 (0–%2)")).arg(slider_->value()).arg(frames - 1));
  }
  setVisible(frames > 1);
  if (isHidden() && timer_.isActive()) {
    togglePlaying();
  }
}

}  // namespace voxloom::gui
