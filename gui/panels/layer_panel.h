#pragma once

#include <QFormLayout>
#include <QListWidget>

#include "gui/model/session.h"

namespace voxloom::gui {

/// The layers, top first, and the style of the active one.
class LayerPanel : public QWidget {
 public:
  explicit LayerPanel(Session& session);

 private:
  using Applies = std::function<bool(const Shown&)>;

  QLayout* listButtons();
  void addLooks();
  void addContrast();
  void addSolid();
  void addRow(const QString& label, QWidget* control, Applies applies, std::function<void(const Shown&)> update);
  void addChoice(const QString& label, const QStringList& items, Applies applies, std::function<int(const Shown&)> get,
                 std::function<void(Layer&, int)> set);
  void addSlider(const QString& label, Applies applies, std::function<double(const Shown&)> get,
                 std::function<void(Layer&, double)> set);
  void restyle(const std::function<void(Layer&)>& change, const std::string& gesture = "");
  void moveLayer(int steps);
  void refresh();

  Session& session_;
  QListWidget* list_;
  QFormLayout* form_;
  std::vector<std::function<void(const Shown*)>> refreshers_;
};

}  // namespace voxloom::gui
