#pragma once

#include <QPushButton>
#include <QTableView>

#include "gui/model/session.h"
#include "gui/model/sheet.h"

namespace voxloom::gui {

/// The selected node's table, or the active layer's. One that the pipeline holds is edited in place.
class TablePanel : public QWidget {
  Q_OBJECT

 public:
  explicit TablePanel(Session& session);

 signals:
  /// It has a table to show where it had none, or the other way round.
  void hasTableChanged(bool hasTable);

 private:
  class Model;

  [[nodiscard]] std::optional<Address> subject() const;
  void refresh();
  void edit(const QString& what, const std::function<void(Sheet&)>& change);
  void goTo(int row);

  Session& session_;
  std::optional<Address> source_;
  Model* model_;
  QTableView* view_;
  QWidget* rowButtons_;
  QPushButton* editCopy_;
};

}  // namespace voxloom::gui
