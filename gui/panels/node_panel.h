#pragma once

#include <QBoxLayout>
#include <QScrollArea>

#include "gui/model/session.h"

namespace voxloom::gui {

/// The selected node: its state, inputs, parameters, outputs and help, all from its declaration.
class NodePanel : public QScrollArea {
 public:
  explicit NodePanel(Session& session);

 private:
  void refresh();
  void rebuild();
  void addName();
  void addState(const FilterSpec* filter);
  void addInput(const InputPort& port);
  void addParameters(const FilterSpec& filter);
  void addOutput(const OutputPort& port);
  void addHelp(const FilterSpec& filter);

  Session& session_;
  /// What the widgets were made for. They stay while that is selected, so that a slider survives its own edits.
  std::string node_;
  std::string filter_;
  QVBoxLayout* layout_ = nullptr;
  std::vector<std::function<void()>> refreshers_;
};

}  // namespace voxloom::gui
