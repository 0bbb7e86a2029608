#include "gui/widgets/controls.h"

#include <QFileDialog>
#include <QSettings>
#include <QWheelEvent>

#include "framework/data/text.h"
#include "gui/model/qt_text.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

template <class Control>
class WithoutWheel : public Control {
 protected:
  void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

QString patternsOf(const FileFormat& format) {
  return qt(join(format.endings, " ", [](const std::string& ending) { return "*" + ending; }));
}

std::vector<std::filesystem::path> chosenIn(QFileDialog& dialog) {
  std::vector<std::filesystem::path> files;
  if (dialog.exec() == QDialog::Accepted) {
    QSettings().setValue("folder", dialog.directory().absolutePath());
    for (const QString& file : dialog.selectedFiles()) {
      files.emplace_back(file.toStdString());
    }
  }
  return files;
}

}  // namespace

QLabel* plainLabel(const QString& text, bool quiet) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setForegroundRole(quiet ? QPalette::PlaceholderText : QPalette::WindowText);
  return label;
}

QLabel* heading(const QString& text) {
  QLabel* label = plainLabel(text);
  QFont font = label->font();
  font.setBold(true);
  label->setFont(font);
  label->setContentsMargins(0, 8, 0, 0);
  return label;
}

void setTextColour(QWidget& widget, const QColor& colour) {
  QPalette palette = widget.palette();
  palette.setColor(widget.foregroundRole(), colour);
  widget.setPalette(palette);
}

QString toolTip(const QString& text) { return Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal); }

QToolButton* iconButton(std::string_view iconName, const QString& name, const QString& tip) {
  auto* button = new QToolButton;
  button->setIcon(icon(iconName));
  button->setAutoRaise(true);
  button->setObjectName(name);
  button->setAccessibleName(tip);
  button->setToolTip(toolTip(tip));
  return button;
}

QSlider* slider(const QString& name, int steps) {
  auto* control = new WithoutWheel<QSlider>;
  control->setOrientation(Qt::Horizontal);
  control->setRange(0, steps);
  control->setPageStep(std::max(steps / 10, 1));
  control->setObjectName(name);
  return control;
}

QComboBox* comboBox(const QString& name, const QStringList& items) {
  auto* control = new WithoutWheel<QComboBox>;
  control->addItems(items);
  control->setObjectName(name);
  control->setFocusPolicy(Qt::StrongFocus);
  control->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  control->setMinimumContentsLength(7);
  return control;
}

std::vector<std::filesystem::path> askToOpen(QWidget* parent, const Registry& registry, std::string_view type) {
  QStringList patterns{type == anyType ? "*.json" : ""};
  for (const FileFormat& format : registry.formats()) {
    if (format.read && (type == anyType || format.type == type)) {
      patterns << patternsOf(format);
    }
  }
  QFileDialog dialog(parent, QObject::tr("Open"), QSettings().value("folder").toString());
  dialog.setFileMode(QFileDialog::ExistingFiles);
  dialog.setOption(QFileDialog::HideNameFilterDetails);
  dialog.setNameFilters(
      {QObject::tr("Supported files (%1)").arg(patterns.join(' ').trimmed()), QObject::tr("All files (*)")});
  return chosenIn(dialog);
}

std::vector<std::filesystem::path> askForFolder(QWidget* parent) {
  QFileDialog dialog(parent, QObject::tr("Open Folder"), QSettings().value("folder").toString());
  dialog.setFileMode(QFileDialog::Directory);
  return chosenIn(dialog);
}

std::optional<std::filesystem::path> askToSave(QWidget* parent, const QString& title, const QString& suggestion,
                                               const QStringList& filters) {
  QFileDialog dialog(parent, title, QSettings().value("folder").toString());
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters(filters);
  dialog.setDefaultSuffix(QFileInfo(suggestion).completeSuffix());
  dialog.selectFile(suggestion);
  const std::vector<std::filesystem::path> files = chosenIn(dialog);
  return files.empty() ? std::nullopt : std::optional(files.front());
}

QStringList saveFilters(const Registry& registry, std::string_view type) {
  QStringList filters{QObject::tr("The format that the ending names (*)")};
  for (const FileFormat& format : registry.formats()) {
    if (format.write && (type == anyType || format.type == type)) {
      filters << QString("%1 (%2)").arg(qt(format.name), patternsOf(format));
    }
  }
  return filters;
}

}  // namespace voxloom::gui
