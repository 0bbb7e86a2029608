#include "gui/app/welcome.h"

#include <QDir>
#include <QPushButton>
#include <QSettings>

#include "framework/graph/pipeline_file.h"
#include "framework/plugin/loader.h"
#include "gui/model/session.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

constexpr int mostRecent = 8;

QPushButton* addEntry(QVBoxLayout& column, QString title, const QString& detail) {
  auto* entry = new QPushButton;
  entry->setObjectName(title);
  entry->setText(title.replace("&", "&&"));
  entry->setCursor(Qt::PointingHandCursor);
  entry->setStyleSheet(
      "QPushButton { border: none; text-align: left; padding: 6px 0 0 0; color: palette(link); }"
      "QPushButton:hover, QPushButton:focus { text-decoration: underline; }");
  column.addWidget(entry);
  column.addWidget(plainLabel(detail, true));
  return entry;
}

}  // namespace

Welcome::Welcome() : recent_(new QVBoxLayout) {
  QLabel* title = heading("Voxloom");
  QFont large = title->font();
  large.setPointSizeF(2.6 * large.pointSizeF());
  title->setFont(large);
  auto* open = new QPushButton(icon("open"), tr("Open…"));
  connect(open, &QPushButton::clicked, this, &Welcome::openWanted);

  auto* examples = new QVBoxLayout;
  examples->addWidget(heading(tr("Examples")));
  for (const QFileInfo& file : QDir(installFolder() / "share/voxloom/pipelines").entryInfoList({"*.json"})) {
    const Pipeline pipeline = loadPipeline(file.filesystemFilePath());
    connect(addEntry(*examples, qt(pipeline.title), qt(pipeline.description)), &QPushButton::clicked, this,
            [this, file] { emit exampleChosen(file.filePath()); });
  }
  examples->addStretch();
  auto* columns = new QHBoxLayout;
  for (QVBoxLayout* column : {examples, recent_}) {
    column->setSpacing(2);
    columns->addLayout(column, 1);
  }
  columns->setSpacing(40);

  auto* page = new QWidget;
  page->setMaximumWidth(760);
  auto* rows = new QVBoxLayout(page);
  rows->setSpacing(12);
  rows->addStretch(2);
  rows->addWidget(title);
  rows->addWidget(
      plainLabel(tr("Drop an image, a table or a pipeline on this window. Then choose a filter on the left: it is "
                    "attached, and its result is shown.")));
  rows->addWidget(open, 0, Qt::AlignLeft);
  rows->addLayout(columns);
  rows->addStretch(3);
  auto* layout = new QHBoxLayout(this);
  layout->addStretch(1);
  layout->addWidget(page, 10);
  layout->addStretch(1);
}

QStringList Welcome::recentFiles() {
  QStringList files = QSettings().value("recent").toStringList();
  files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
  return files;
}

void Welcome::remember(const std::filesystem::path& file) {
  QStringList files = QStringList{QFileInfo(file).absoluteFilePath()} + recentFiles();
  files.removeDuplicates();
  QSettings().setValue("recent", files.mid(0, mostRecent));
}

void Welcome::showEvent(QShowEvent* /*event*/) {
  while (const std::unique_ptr<QLayoutItem> item{recent_->takeAt(0)}) {
    delete item->widget();
  }
  recent_->addWidget(heading(tr("Recent")));
  for (const QString& file : recentFiles()) {
    const QString folder = fontMetrics().elidedText(QFileInfo(file).path(), Qt::ElideMiddle, 320);
    connect(addEntry(*recent_, QFileInfo(file).fileName(), folder), &QPushButton::clicked, this,
            [this, file] { emit fileChosen(file); });
  }
  if (recent_->count() == 1) {
    recent_->addWidget(plainLabel(tr("Nothing yet"), true));
  }
  recent_->addStretch();
}

}  // namespace voxloom::gui
