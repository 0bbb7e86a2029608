#include "gui/app/toast.h"

#include "gui/widgets/theme.h"

namespace voxloom::gui {

Toast::Toast(QWidget* parent) : QLabel(parent) {
  setObjectName("notice");
  setTextFormat(Qt::PlainText);
  setWordWrap(true);
  setCursor(Qt::PointingHandCursor);
  setToolTip(tr("Click to dismiss"));
  hide();
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &QWidget::hide);
}

void Toast::say(const QString& message, bool isError) {
  constexpr int milliseconds = 4000;
  setStyleSheet(
      QString("#notice { background: palette(base); border: 1px solid %1; border-radius: 6px; padding: 10px 14px; }")
          .arg(isError ? errorColour().name() : "palette(highlight)"));
  setText(message);
  const int wanted = std::min({fontMetrics().size(0, message).width() + 44, parentWidget()->width() - 40, 720});
  setGeometry((parentWidget()->width() - wanted) / 2, 44, wanted, heightForWidth(wanted));
  raise();
  show();
  isError || message.contains('\n') ? timer_.stop() : timer_.start(milliseconds);
}

}  // namespace voxloom::gui
