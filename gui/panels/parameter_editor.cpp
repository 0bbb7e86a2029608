#include "gui/panels/parameter_editor.h"

#include <QBoxLayout>
#include <QDir>
#include <cmath>

#include "framework/data/text.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

using Kind = ParameterSpec::Kind;

ParameterEditor::ParameterEditor(Session& session, const ParameterSpec& spec)
    : session_(session),
      spec_(spec),
      reset_(iconButton("reset", "reset " + qt(spec.name), tr("Back to %1").arg(qt(toText(spec.defaultValue))))),
      problem_(plainLabel()) {
  const QString name = qt(spec.name);
  const QString unit = spec.limits.unit.empty() ? "" : ", in " + qt(spec.limits.unit);
  auto* row = new QHBoxLayout;
  QLabel* label = plainLabel(name);
  label->setWordWrap(false);
  label->setMinimumWidth(84);
  row->addWidget(label);
  if (spec.kind == Kind::Flag) {
    row->addWidget(flag_ = new QCheckBox, 1);
    flag_->setObjectName(name);
    connect(flag_, &QCheckBox::clicked, this, [this](bool checked) { set(checked); });
  } else if (spec.kind == Kind::Choice) {
    row->addWidget(choice_ = comboBox(name, {}), 1);
    std::ranges::for_each(spec.choices, [&](const std::string& choice) { choice_->addItem(qt(choice)); });
    connect(choice_, &QComboBox::textActivated, this, [this](const QString& text) { set(text.toStdString()); });
  } else {
    row->addWidget(text_ = new QLineEdit, 1);
    text_->setObjectName(name);
    text_->setPlaceholderText(spec.kind == Kind::Box ? "x0,y0,x1,y1" : tr("not set"));
    connect(text_, &QLineEdit::editingFinished, this, &ParameterEditor::setFromText);
  }
  if (spec.kind == Kind::Integer || spec.kind == Kind::Real) {
    row->insertWidget(1, slider_ = slider("slider " + name, sliderSteps), 2);
    connect(slider_, &QSlider::valueChanged, this, &ParameterEditor::setFromSlider);
    connect(slider_, &QSlider::sliderReleased, &session.document(), &Document::endGesture);
  } else if (spec.isPath()) {
    QToolButton* button = iconButton("open", "browse " + name, tr("Choose a file"));
    row->addWidget(button);
    connect(button, &QToolButton::clicked, this, &ParameterEditor::browse);
  } else if (spec.kind == Kind::Box) {
    row->addWidget(drawButton(session));
  }
  row->addWidget(reset_);
  connect(reset_, &QToolButton::clicked, this, [this] { set({}); });

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 2);
  layout->setSpacing(1);
  row->setSpacing(4);
  layout->addLayout(row);
  layout->addWidget(problem_);
  layout->addWidget(plainLabel(qt(spec.help) + unit, true));
  problem_->setObjectName("problem " + name);
  problem_->hide();
  setToolTip(gui::toolTip(tr("It takes %1.").arg(qt(spec.accepts()))));
}

void ParameterEditor::refresh() {
  const Value now = value();
  const bool isSet = !std::holds_alternative<std::monostate>(now);
  reset_->setEnabled(now != spec_.defaultValue);
  if (flag_ != nullptr) {
    flag_->setChecked(now == Value(true));
  } else if (choice_ != nullptr) {
    choice_->setCurrentText(qt(toText(now)));
  } else if (const QString text = isSet ? qt(toText(now)) : ""; !text_->isModified() && text_->text() != text) {
    text_->setText(text);
  }
  if (slider_ != nullptr && !slider_->isSliderDown()) {
    const std::optional<Pair> range = sliderRange();
    const QSignalBlocker quiet(slider_);
    slider_->setVisible(range.has_value());
    if (range) {
      const auto [lowest, highest] = *range;
      const double share =
          std::clamp((parseNumber(toText(now)).value_or(lowest) - lowest) / (highest - lowest), 0.0, 1.0);
      slider_->setMaximum(static_cast<int>(
          std::min<double>(spec_.kind == Kind::Integer ? highest - lowest : sliderSteps, sliderSteps)));
      slider_->setSingleStep(std::max(slider_->maximum() / 100, 1));
      slider_->setPageStep(std::max(slider_->maximum() / 10, 1));
      slider_->setValue(qRound(share * slider_->maximum()));
    }
  }
}

Value ParameterEditor::value() const {
  const Parameters& given = session_.pipeline().node(session_.selected()).parameters;
  try {
    return given.contains(spec_.name) ? spec_.checked(given.at(spec_.name)) : spec_.defaultValue;
  } catch (const Error&) {
    return given.at(spec_.name);  // a file's bad value is shown as it is, and the node says what is wrong
  }
}

std::optional<Pair> ParameterEditor::sliderRange() const {
  constexpr double widest = 1e4;
  const Limits& limits = spec_.limits;
  const double usual = parseNumber(toText(spec_.defaultValue)).value_or(0);
  const std::map<std::string, Address>& inputs = session_.pipeline().node(session_.selected()).inputs;
  const PicturePtr values = inputs.contains(limits.valueOf) ? session_.pictureOf(inputs.at(limits.valueOf)) : nullptr;
  std::optional<Pair> range = values == nullptr ? limits.usual : Pair{values->range().lowest, values->range().highest};
  if (!range && limits.minimum && limits.maximum && *limits.maximum - *limits.minimum <= widest) {
    range = {*limits.minimum, *limits.maximum};
  }
  Pair guess = range.value_or(Pair{std::min(4 * usual, 0.0), std::max(4 * usual, 0.0)});
  if (const std::optional<ImageInfo> grid = session_.gridOf(session_.selected()); grid && limits.unit == spacingUnit) {
    guess = {guess[0] * grid->geometry.spacing[0], guess[1] * grid->geometry.spacing[0]};
  }
  const Pair allowed{std::max(guess[0], limits.minimum.value_or(guess[0])),
                     std::min(guess[1], limits.maximum.value_or(guess[1]))};
  return allowed[0] < allowed[1] ? std::optional(allowed) : std::nullopt;
}

void ParameterEditor::set(const Value& value, const std::string& gesture) {
  try {
    problem_->hide();
    session_.document().edit(
        tr("Set %1").arg(qt(spec_.name)),
        [&](Project& project) { setParameter(project.pipeline.node(session_.selected()), spec_, value); }, gesture);
  } catch (const Error& error) {
    problem_->setText(sentence(error.what()));
    setTextColour(*problem_, errorColour());
    problem_->show();
  }
  refresh();
}

void ParameterEditor::setFromText() {
  if (!text_->isModified()) {
    return;
  }
  text_->setModified(false);
  QString text = spec_.kind == Kind::Text ? text_->text() : text_->text().trimmed();
  if (spec_.isPath() && !text.isEmpty()) {
    // What is typed is relative to the pipeline's file, as what is shown is.
    text = text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text;
    text = session_.document().runnable().folder.empty() ? QDir().absoluteFilePath(text) : text;
  }
  set(text.isEmpty() && spec_.kind != Kind::Text ? Value() : Value(text.toStdString()));
}

void ParameterEditor::setFromSlider(int position) {
  const auto [lowest, highest] = sliderRange().value_or(Pair{0, 1});
  const double exact = std::lerp(lowest, highest, 1.0 * position / slider_->maximum());
  // To the digits that a pixel of the slider can mean.
  const int decimals =
      spec_.kind == Kind::Integer ? 0 : std::max(0, 3 - static_cast<int>(std::floor(std::log10(highest - lowest))));
  set(std::clamp(QString::number(exact, 'f', decimals).toDouble(), lowest, highest), "slider " + spec_.name);
}

void ParameterEditor::browse() {
  if (spec_.kind == Kind::InputPath) {
    if (const auto files = askToOpen(this, session_.registry(), anyType); !files.empty()) {
      set(files.front().string());
    }
  } else if (const auto file =
                 askToSave(this, tr("Write to"), text_->text(), saveFilters(session_.registry(), anyType))) {
    set(file->string());
  }
}

QToolButton* drawButton(Session& session) {
  QToolButton* button = iconButton("draw", "draw", QObject::tr("Draw in the viewer"));
  button->setCheckable(true);
  button->setChecked(session.tool() == Session::Tool::Draw);
  QObject::connect(button, &QToolButton::clicked, &session,
                   [&session](bool on) { session.setTool(on ? Session::Tool::Draw : Session::Tool::Crosshair); });
  QObject::connect(&session, &Session::modeChanged, button,
                   [&session, button] { button->setChecked(session.tool() == Session::Tool::Draw); });
  return button;
}

}  // namespace voxloom::gui
