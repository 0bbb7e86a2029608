#pragma once

#include <QLineEdit>
#include <QTreeWidget>

#include "gui/model/session.h"

namespace voxloom::gui {

/// What a filter dragged from the palette carries: its id.
inline constexpr const char* filterMimeType = "application/x-voxloom-filter";

/// Every filter by plugin, and a search through their names and help.
class Palette : public QWidget {
 public:
  explicit Palette(Session& session);

  void focusSearch();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void search(const QString& text);
  void choose(const QTreeWidgetItem* item);

  Session& session_;
  QLineEdit* search_;
  QTreeWidget* tree_;
};

}  // namespace voxloom::gui
