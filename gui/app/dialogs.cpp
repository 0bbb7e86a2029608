#include "gui/app/dialogs.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QTableWidget>
#include <QVBoxLayout>

#include "framework/data/text.h"
#include "framework/plugin/loader.h"
#include "gui/model/session.h"
#include "gui/widgets/controls.h"

namespace voxloom::gui {
namespace {

void showTable(QWidget* parent, const QString& title, const QStringList& headers, const QList<QStringList>& rows,
               const QString& footnote) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(title);
  dialog->setObjectName(title);
  auto* table = new QTableWidget(static_cast<int>(rows.size()), static_cast<int>(headers.size()));
  table->setHorizontalHeaderLabels(headers);
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < headers.size(); ++column) {
      table->setItem(row, column, new QTableWidgetItem(rows[row][column]));
    }
  }
  table->setEditTriggers(QTableWidget::NoEditTriggers);
  table->setShowGrid(false);
  table->setAlternatingRowColors(true);
  table->verticalHeader()->hide();
  table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table->horizontalHeader()->setSectionResizeMode(table->columnCount() - 1, QHeaderView::Stretch);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(table);
  layout->addWidget(plainLabel(footnote, true));
  layout->addWidget(buttons);
  dialog->resize(760, 520);
  dialog->show();
}

}  // namespace

void showPlugins(QWidget* parent, const Registry& registry) {
  QList<QStringList> rows;
  for (const PluginStatus& plugin : registry.plugins()) {
    const auto count = std::ranges::count_if(
        registry.filters(), [&](const auto& filter) { return filter.first.starts_with(plugin.id + "."); });
    const QString file = plugin.file.empty() ? QObject::tr("Built in") : qt(plugin.file.string());
    rows.append({qt(plugin.id),
                 plugin.problem.empty() ? QObject::tr("%1 filter(s)").arg(count) : QObject::tr("Not loaded"),
                 plugin.problem.empty() ? file : sentence(plugin.problem) + "\n" + file});
  }
  showTable(parent, QObject::tr("Plugins"), {QObject::tr("Plugin"), QObject::tr("State"), QObject::tr("Details")}, rows,
            QObject::tr("Plugins are looked for when Voxloom starts, in:\n") +
                qt(join(pluginFolders(), "\n", [](const std::filesystem::path& folder) { return folder.string(); })));
}

void showShortcuts(QWidget* parent, const QList<QAction*>& actions) {
  QList<QStringList> rows{{"Left drag", "Viewer: move the crosshair, set window and level, or draw; in 3-D, turn"},
                          {"Shift + move", "Viewer: move the crosshair"},
                          {"Middle drag, Ctrl + left drag", "Viewer: pan"},
                          {"Right drag, Ctrl + wheel", "Viewer: zoom"},
                          {"Wheel", "Viewer: change slice; in a flat image, in 3-D and in the graph, zoom"},
                          {"Double click", "Viewer: maximise a view, and back. Graph: show a node or an output"},
                          {"Drag from a socket", "Graph: link, or pull a link out"},
                          {"Drag the background", "Graph: pan; with Shift, select"}};
  for (const QAction* action : actions) {
    if (!action->shortcuts().empty()) {
      rows.append({QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText).replace("; ", ", "),
                   action->iconText()});
    }
  }
  showTable(parent, QObject::tr("Mouse and Keys"), {QObject::tr("Input"), QObject::tr("Does")}, rows,
            QObject::tr("Arrows, Space, Enter, Delete and the clipboard's keys go to the viewer or the graph, "
                        "whichever was clicked last."));
}

}  // namespace voxloom::gui
