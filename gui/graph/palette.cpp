#include "gui/graph/palette.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QMimeData>
#include <QVBoxLayout>

#include "gui/widgets/controls.h"

namespace voxloom::gui {
namespace {

constexpr int idRole = Qt::UserRole;
constexpr int helpRole = Qt::UserRole + 1;

class FilterTree : public QTreeWidget {
 protected:
  [[nodiscard]] QMimeData* mimeData(const QList<QTreeWidgetItem*>& items) const override {
    auto* carried = new QMimeData;
    carried->setData(filterMimeType, items.front()->data(0, idRole).toByteArray());
    return carried;
  }
};

}  // namespace

Palette::Palette(Session& session) : session_(session), search_(new QLineEdit), tree_(new FilterTree) {
  search_->setObjectName("search");
  search_->setPlaceholderText(tr("Search filters (Ctrl+F)"));
  search_->setClearButtonEnabled(true);
  search_->installEventFilter(this);
  tree_->setObjectName("filters");
  tree_->setHeaderHidden(true);
  tree_->setIndentation(14);
  tree_->setDragEnabled(true);
  std::map<std::string, QTreeWidgetItem*> groups;
  for (const auto& [id, filter] : session.registry().filters()) {
    const std::string plugin = id.substr(0, id.find('.'));
    if (!groups.contains(plugin)) {
      groups[plugin] = new QTreeWidgetItem(tree_, {qt(plugin)});
      groups[plugin]->setFlags(Qt::ItemIsEnabled);
      QFont bold = font();
      bold.setBold(true);
      groups[plugin]->setFont(0, bold);
    }
    auto* item = new QTreeWidgetItem(groups[plugin], {qt(filter.title)});
    item->setData(0, idRole, qt(id));
    item->setData(0, helpRole, qt(filter.help));
    item->setToolTip(0, gui::toolTip(qt(id + "\n" + filter.help)));
  }
  tree_->expandAll();

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(6, 0, 6, 6);
  layout->addWidget(search_);
  layout->addWidget(tree_);
  connect(search_, &QLineEdit::textChanged, this, &Palette::search);
  connect(search_, &QLineEdit::returnPressed, this, [this] { choose(tree_->currentItem()); });
  connect(tree_, &QTreeWidget::itemActivated, this, &Palette::choose);
}

void Palette::focusSearch() {
  search_->setFocus();
  search_->selectAll();
}

bool Palette::eventFilter(QObject* watched, QEvent* event) {
  const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
  if (key == Qt::Key_Up || key == Qt::Key_Down) {
    return QCoreApplication::sendEvent(tree_, event);
  }
  return QWidget::eventFilter(watched, event);
}

void Palette::search(const QString& text) {
  const QStringList words = text.split(' ', Qt::SkipEmptyParts);
  const auto matches = [&](const QString& where) {
    return std::ranges::all_of(words, [&](const QString& word) { return where.contains(word, Qt::CaseInsensitive); });
  };
  // Enter takes the best: a word of the filter's own name counts for more than one of its title, and that than its
  // help.
  QTreeWidgetItem* best = nullptr;
  int bestRank = 0;
  for (int i = 0; i < tree_->topLevelItemCount(); ++i) {
    QTreeWidgetItem* group = tree_->topLevelItem(i);
    group->setHidden(true);
    for (int j = 0; j < group->childCount(); ++j) {
      QTreeWidgetItem* item = group->child(j);
      const QString id = item->data(0, idRole).toString();
      const QString names = id + ' ' + item->text(0);
      const auto rank = static_cast<int>(std::ranges::count(
          std::array{matches(id), matches(names), matches(names + ' ' + item->data(0, helpRole).toString())}, true));
      item->setHidden(rank == 0);
      group->setHidden(group->isHidden() && rank == 0);
      best = rank > bestRank ? item : best;
      bestRank = std::max(rank, bestRank);
    }
  }
  tree_->setCurrentItem(words.empty() ? nullptr : best);
}

void Palette::choose(const QTreeWidgetItem* item) {
  if (item != nullptr && item->parent() != nullptr) {
    session_.addFilter(item->data(0, idRole).toString().toStdString());
    search_->clear();
    search_->clearFocus();  // so that single keys work the viewer again
  }
}

}  // namespace voxloom::gui
