#pragma once

#include <QCheckBox>
#include <QLineEdit>

#include "gui/model/session.h"
#include "gui/widgets/controls.h"

namespace voxloom::gui {

/// The controls for one parameter of the selected node, made from its declaration.
class ParameterEditor : public QWidget {
 public:
  ParameterEditor(Session& session, const ParameterSpec& spec);

  void refresh();

 private:
  static constexpr int sliderSteps = 1000;

  [[nodiscard]] Value value() const;
  [[nodiscard]] std::optional<Pair> sliderRange() const;
  void set(const Value& value, const std::string& gesture = "");
  void setFromText();
  void setFromSlider(int position);
  void browse();

  Session& session_;
  const ParameterSpec& spec_;
  QToolButton* reset_;
  QLabel* problem_;
  // Those that its kind has no use for are null.
  QCheckBox* flag_ = nullptr;
  QComboBox* choice_ = nullptr;
  QLineEdit* text_ = nullptr;
  QSlider* slider_ = nullptr;
};

/// A button that takes up and puts down the viewer's pen.
QToolButton* drawButton(Session& session);

}  // namespace voxloom::gui
