#include "gui/panels/node_panel.h"

#include <QApplication>
#include <QProgressBar>
#include <QPushButton>

#include "framework/data/text.h"
#include "gui/panels/parameter_editor.h"
#include "gui/widgets/node_actions.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

using State = Report::State;

QPushButton* button(const QString& text, const QString& name, const QString& tip) {
  auto* made = new QPushButton(text);
  made->setObjectName(name);
  made->setToolTip(toolTip(tip));
  return made;
}

QLabel* nameLabel(const std::string& name) {
  QLabel* label = plainLabel(qt(name));
  label->setWordWrap(false);
  label->setMinimumWidth(84);
  return label;
}

/// Every output that may feed an input, after a first entry for none.
QStringList choicesFor(const Session& session, const Address& input, const InputPort& port) {
  QStringList choices{port.beside.empty() ? QObject::tr("none") : QObject::tr("found beside %1").arg(qt(port.beside))};
  for (const Node& node : session.pipeline().nodes) {
    const FilterSpec* filter = session.filterOf(node.name);
    for (std::size_t i = 0; filter != nullptr && i < filter->outputs.size(); ++i) {
      const Address output{.node = node.name, .name = filter->outputs[i].name};
      if (!whyNotLink(session.registry(), session.pipeline(), output, session.typeOf(output), input)) {
        choices << qt(output.text());
      }
    }
  }
  return choices;
}

}  // namespace

NodePanel::NodePanel(Session& session) : session_(session) {
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setMinimumWidth(300);
  connect(&session, &Session::selectionChanged, this, &NodePanel::refresh);
  connect(&session, &Session::resultsChanged, this, &NodePanel::refresh);
  rebuild();
}

void NodePanel::refresh() {
  const std::string& selected = session_.selected();
  if (selected != node_ || (!selected.empty() && session_.pipeline().node(selected).filter != filter_)) {
    rebuild();
  }
  std::ranges::for_each(refreshers_, [](const auto& update) { update(); });
}

void NodePanel::rebuild() {
  if (QWidget* old = takeWidget()) {
    // What was being typed belongs to the node before, and one of these widgets may be what is calling.
    std::ranges::for_each(old->findChildren<QWidget*>(), [](QWidget* each) { each->blockSignals(true); });
    old->deleteLater();
  }
  node_ = session_.selected();
  refreshers_.clear();
  auto* page = new QWidget;
  layout_ = new QVBoxLayout(page);
  layout_->setContentsMargins(10, 0, 10, 10);
  layout_->setSpacing(4);
  const FilterSpec* filter = session_.filterOf(node_);
  if (node_.empty()) {
    layout_->addWidget(plainLabel(
        tr("Select a node in the graph to see its settings. A filter that you then choose is attached to it."), true));
  } else {
    filter_ = session_.pipeline().node(node_).filter;
    addName();
    addState(filter);
  }
  if (filter != nullptr) {
    const auto section = [&](const QString& title, bool needed) {
      if (needed) {
        layout_->addWidget(heading(title));
      }
    };
    section(tr("Inputs"), !filter->inputs.empty());
    std::ranges::for_each(filter->inputs, [this](const InputPort& port) { addInput(port); });
    section(tr("Parameters"), !filter->parameters.empty());
    addParameters(*filter);
    section(tr("Outputs"), !filter->outputs.empty());
    std::ranges::for_each(filter->outputs, [this](const OutputPort& port) { addOutput(port); });
    addHelp(*filter);
  }
  layout_->addStretch();
  setWidget(page);
}

void NodePanel::addName() {
  auto* name = new QLineEdit(qt(node_));
  name->setObjectName("node name");
  name->setToolTip(tr("The node's name"));
  connect(name, &QLineEdit::editingFinished, this, [this, name] {
    const std::string wanted = name->text().trimmed().toStdString();
    if (wanted != node_ && session_.edit(tr("Rename"), [&](Project& project) { rename(project, node_, wanted); })) {
      session_.select(wanted);
    } else {
      name->setText(qt(node_));
    }
  });
  auto* row = new QHBoxLayout;
  row->addWidget(name, 1);
  row->addWidget(plainLabel(qt(filter_), true));
  layout_->addLayout(row);
}

void NodePanel::addState(const FilterSpec* filter) {
  QLabel* state = plainLabel();
  state->setObjectName("state");
  state->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* progress = new QProgressBar;
  QPushButton* apply = button(tr("Apply"), "apply", tr("Run it on the whole input"));
  QPushButton* cancel = button(tr("Cancel"), "cancel", tr("Stop it"));
  QComboBox* preview = comboBox("preview", {tr("No preview"), tr("Preview the slice"), tr("Preview what is in sight")});
  auto* row = new QHBoxLayout;
  for (QWidget* each : std::initializer_list<QWidget*>{preview, progress}) {
    row->addWidget(each, 1);
  }
  row->addWidget(apply);
  row->addWidget(cancel);
  layout_->addWidget(state);
  layout_->addLayout(row);
  connect(apply, &QPushButton::clicked, this, [this] { applyNodes(session_, this, {node_}); });
  connect(cancel, &QPushButton::clicked, &session_.runner(), &Runner::cancel);
  connect(preview, &QComboBox::activated, this,
          [this](int index) { session_.setPreview(static_cast<Session::Preview>(index)); });

  refreshers_.emplace_back([=, this] {
    const Report report = session_.runner().report(node_);
    // Quick runs come and go unseen, or the panel would jump under a slider that is being dragged.
    const bool running = report.state == State::Running && report.isSlow;
    if (!report.isSlow && report.state <= State::Running && !state->text().isEmpty()) {
      return;
    }
    const bool waits = report.state == State::Waiting || report.state == State::Blocked;
    const bool previews = session_.preview() != Session::Preview::Off;
    state->setText(sentence(report.summary()) +
                   qt(join(report.warnings, "", [](const auto& text) { return "\nWarning: " + text; })));
    const QColor plain = report.warnings.empty() && !waits ? quietColour() : warningColour();
    setTextColour(*state, report.state == State::Failed ? errorColour() : plain);
    progress->setValue(qRound(100 * report.progress));
    progress->setVisible(running && !previews);
    cancel->setVisible(running && !previews);
    apply->setVisible(waits || previews || (filter != nullptr && filter->outputs.empty() && !running));
    preview->setVisible((report.state == State::Waiting || previews) && filter != nullptr && filter->halo != nullptr);
    preview->setCurrentIndex(static_cast<int>(session_.preview()));
  });
}

void NodePanel::addInput(const InputPort& port) {
  const Address input{.node = node_, .name = port.name};
  QComboBox* source = comboBox("input " + qt(port.name), {});
  source->setToolTip(gui::toolTip(qt(port.help)));
  auto* row = new QHBoxLayout;
  row->addWidget(nameLabel(port.name));
  row->addWidget(source, 1);
  if (port.shape != Table::Shape::None) {
    QToolButton* draw = iconButton("draw", "draw " + qt(port.name), tr("Draw them in the viewer"));
    row->addWidget(draw);
    connect(draw, &QToolButton::clicked, this, [this, input] { startDrawing(session_, input); });
  }
  layout_->addLayout(row);
  connect(source, &QComboBox::activated, this, [this, input, source](int index) {
    session_.edit(tr("Link"), [&](Project& project) {
      project.pipeline.node(input.node).inputs.erase(input.name);
      if (index > 0) {
        session_.link(project, Address::parse(source->itemText(index).toStdString()), input);
      }
    });
  });
  refreshers_.emplace_back([this, input, source, &port, listed = QStringList()]() mutable {
    QStringList choices = choicesFor(session_, input, port);
    const std::map<std::string, Address>& links = session_.pipeline().node(node_).inputs;
    const QString current = links.contains(port.name) ? qt(links.at(port.name).text()) : choices.front();
    choices << current;
    choices.removeDuplicates();
    if (std::exchange(listed, choices) != choices) {
      source->clear();
      source->addItems(choices);
    }
    source->setCurrentText(current);
  });
}

void NodePanel::addParameters(const FilterSpec& filter) {
  for (const ParameterSpec& parameter : filter.parameters) {
    if (filter.id == tableFilter && parameter.kind == ParameterSpec::Kind::Text) {
      auto* row = new QHBoxLayout;
      row->addWidget(plainLabel(tr("Edit its cells in the Table panel, or draw in the viewer."), true), 1);
      row->addWidget(drawButton(session_));
      layout_->addLayout(row);
    } else {
      auto* editor = new ParameterEditor(session_, parameter);
      layout_->addWidget(editor);
      refreshers_.emplace_back([editor] { editor->refresh(); });
    }
  }
}

void NodePanel::addOutput(const OutputPort& port) {
  const Address output{.node = node_, .name = port.name};
  QToolButton* eye = iconButton("hidden", "show " + qt(port.name), tr("Show or hide it"));
  QToolButton* save = iconButton("save", "save " + qt(port.name), tr("Save it to a file"));
  QLabel* label = nameLabel(port.name);
  QLabel* size = plainLabel({}, true);
  size->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  label->setToolTip(gui::toolTip(qt(port.help)));
  auto* row = new QHBoxLayout;
  row->addWidget(eye);
  row->addWidget(label);
  row->addWidget(size, 1);
  row->addWidget(save);
  layout_->addLayout(row);
  connect(eye, &QToolButton::clicked, this, [this, output] { toggleShown(session_, output); });
  connect(save, &QToolButton::clicked, this, [this, output] { saveOutput(session_, this, output); });
  refreshers_.emplace_back([this, output, eye, size, wasShown = false]() mutable {
    const Layer* layer = session_.project().layer(output);
    if (const bool isShown = layer != nullptr && layer->visible; std::exchange(wasShown, isShown) != isShown) {
      eye->setIcon(icon(isShown ? "shown" : "hidden"));
    }
    const DataPtr result = session_.runner().result(output);
    const Summary summary = result == nullptr ? Summary() : result->summary();
    const auto line = [](const auto& field) { return field.first + ": " + field.second; };
    size->setText(
        summary.empty() ? "" : qt(dataAs<Image>(result) == nullptr ? line(summary.front()) : summary.front().second));
    size->setToolTip(summary.empty() ? "" : gui::toolTip(qt(join(summary, "\n", line))));
  });
}

void NodePanel::addHelp(const FilterSpec& filter) {
  layout_->addWidget(heading(qt(filter.title)));
  layout_->addWidget(
      plainLabel(qt(filter.help + join(filter.citations, "", [](const auto& text) { return "\n" + text; })), true));
}

}  // namespace voxloom::gui
