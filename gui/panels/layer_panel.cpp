#include "gui/panels/layer_panel.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QScrollArea>

#include "framework/data/text.h"
#include "gui/panels/histogram.h"
#include "gui/render/annotations.h"
#include "gui/render/colours.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

constexpr int sliderSteps = 100;

bool always(const Shown& /*shown*/) { return true; }
bool isImage(const Shown& shown) { return shown.picture != nullptr; }
bool hasWindow(const Shown& shown) { return shown.hasColourMap() || shown.display() == Display::Colour; }

}  // namespace

LayerPanel::LayerPanel(Session& session) : session_(session), list_(new QListWidget), form_(new QFormLayout) {
  list_->setObjectName("layers");
  list_->setFixedHeight(112);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(list_, &QListWidget::currentTextChanged, this, [this](const QString& text) {
    if (!text.isEmpty()) {
      session_.activate(Address::parse(text.toStdString()));
    }
  });
  connect(list_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
    session_.restyle(Address::parse(item->text().toStdString()),
                     [&](Layer& layer) { layer.visible = item->checkState() == Qt::Checked; });
  });
  form_->setContentsMargins(0, 0, 2, 0);
  form_->setVerticalSpacing(4);
  addLooks();
  addContrast();
  addSolid();

  auto* style = new QScrollArea;
  style->setWidgetResizable(true);
  style->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* page = new QWidget;
  page->setLayout(form_);
  style->setWidget(page);
  auto* top = new QHBoxLayout;
  top->addWidget(list_);
  top->addLayout(listButtons());
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(6, 0, 6, 6);
  layout->addLayout(top);
  layout->addWidget(style, 1);
  setMinimumWidth(250);
  for (const auto changed : {&Session::projectChanged, &Session::shownChanged, &Session::navigated}) {
    connect(&session, changed, this, &LayerPanel::refresh);
  }
  refresh();
}

QLayout* LayerPanel::listButtons() {
  auto* buttons = new QVBoxLayout;
  const auto add = [&](const char* name, const QString& tip, const auto& action) {
    QToolButton* button = iconButton(name, QString("layer ") + name, tip);
    buttons->addWidget(button);
    connect(button, &QToolButton::clicked, this, action);
  };
  add("up", tr("Raise the layer"), [this] { moveLayer(1); });
  add("down", tr("Lower the layer"), [this] { moveLayer(-1); });
  add("close", tr("Remove the layer; its node stays"), [this] {
    if (const Layer* active = session_.activeLayer()) {
      session_.edit(tr("Remove layer"), [&](Project& project) { std::erase(project.layers, *active); });
    }
  });
  return buttons;
}

void LayerPanel::addLooks() {
  addSlider(tr("Opacity"), always, &Shown::opacity, [](Layer& layer, double value) { layer.opacity = value; });
  addChoice(
      tr("Show as"),
      {tr("Intensity"), tr("Signed values"), tr("Mask"), tr("Labels"), tr("Colour"), tr("Fibres"), tr("Vectors"),
       tr("Heat map")},
      isImage, [](const Shown& shown) { return static_cast<int>(shown.display()); },
      [](Layer& layer, int index) { layer.display = static_cast<Display>(index); });
  QStringList maps;
  std::ranges::for_each(colourMapNames(), [&](const std::string& name) { maps << qt(name); });
  addChoice(
      tr("Colours"), maps,
      [](const Shown& shown) {
        return !isImage(shown) || shown.hasColourMap() || shown.display() == Display::Mask ||
               shown.display() == Display::Vectors;
      },
      [maps](const Shown& shown) { return static_cast<int>(maps.indexOf(qt(shown.colourMap()))); },
      [maps](Layer& layer, int index) { layer.colourMap = maps[index].toStdString(); });
}

void LayerPanel::addContrast() {
  addChoice(
      tr("Contrast"), {tr("Automatic"), tr("Clip 0.1 %"), tr("zscale"), tr("Full range"), tr("Manual")}, hasWindow,
      [](const Shown& shown) { return static_cast<int>(shown.layer.contrast); },
      [this](Layer& layer, int index) {
        layer.contrast = static_cast<Contrast>(index);
        layer.window = layer.contrast == Contrast::Manual ? session_.activeShown()->window(session_.navigation().frame)
                                                          : Layer().window;
      });
  addChoice(
      tr("Scale"), {tr("Linear"), tr("Log (dB)"), tr("Square root"), tr("asinh"), tr("Equalised")}, hasWindow,
      [](const Shown& shown) { return static_cast<int>(shown.layer.scale); },
      [](Layer& layer, int index) { layer.scale = static_cast<Scale>(index); });
  auto* histogram = new Histogram(session_);
  addRow({}, histogram, hasWindow, [histogram](const Shown&) { histogram->update(); });

  auto* ends = new QWidget;
  auto* row = new QHBoxLayout(ends);
  row->setContentsMargins({});
  const std::array fields{new QLineEdit, new QLineEdit};
  for (std::size_t end = 0; end < 2; ++end) {
    QLineEdit* field = fields.at(end);
    field->setObjectName(end == 0 ? "window low" : "window high");
    row->addWidget(field);
    connect(field, &QLineEdit::editingFinished, this, [this, field, end] {
      if (field->isModified()) {
        field->setModified(false);
        restyle([&](Layer& layer) {
          layer.contrast = Contrast::Manual;
          layer.window = session_.activeShown()->window(session_.navigation().frame);
          layer.window.at(end) = std::get<double>(ParameterSpec{.name = "window"}.checked(field->text().toStdString()));
          std::ranges::sort(layer.window);
        });
        refresh();
      }
    });
  }
  addRow(tr("Window"), ends, hasWindow, [this, fields](const Shown& shown) {
    for (std::size_t end = 0; end < 2; ++end) {
      if (!fields.at(end)->isModified()) {
        fields.at(end)->setText(shortNumber(shown.window(session_.navigation().frame).at(end), 5));
      }
    }
  });

  auto* hide = new QCheckBox(tr("Transparent at the low end"));
  hide->setObjectName("hide lowest");
  connect(hide, &QCheckBox::clicked, this, [this](bool on) { restyle([&](Layer& layer) { layer.hideLowest = on; }); });
  addRow({}, hide, hasWindow, [hide](const Shown& shown) { hide->setChecked(shown.layer.hideLowest); });
}

void LayerPanel::addSolid() {
  const auto in3d = [this](const Shown& shown) {
    const View view = session_.navigation().view;
    return (view == View::ThreeD || view == View::All) && (!isImage(shown) || shown.picture->info().size[2] > 1);
  };
  addChoice(
      tr("In 3-D"), {tr("Volume"), tr("Surface"), tr("Hidden")}, in3d,
      [](const Shown& shown) { return static_cast<int>(shown.solid()) - 1; },
      [](Layer& layer, int index) { layer.solid = static_cast<Solid>(index + 1); });
  addSlider(
      tr("Level"),
      [in3d](const Shown& shown) { return in3d(shown) && shown.solid() == Solid::Surface && !shown.isRegions(); },
      [](const Shown& shown) { return shown.layer.surfaceLevel; },
      [](Layer& layer, double value) { layer.surfaceLevel = value; });
  auto* transfer = new TransferEditor(session_);
  addRow(
      {}, transfer, [in3d](const Shown& shown) { return in3d(shown) && shown.solid() == Solid::Volume; },
      [transfer](const Shown&) { transfer->update(); });
}

void LayerPanel::addRow(const QString& label, QWidget* control, Applies applies,
                        std::function<void(const Shown&)> update) {
  label.isEmpty() ? form_->addRow(control) : form_->addRow(label, control);
  refreshers_.emplace_back(
      [this, control, applies = std::move(applies), update = std::move(update)](const Shown* shown) {
        const bool visible = shown != nullptr && applies(*shown);
        form_->setRowVisible(control, visible);
        if (visible) {
          update(*shown);
        }
      });
}

void LayerPanel::addChoice(const QString& label, const QStringList& items, Applies applies,
                           std::function<int(const Shown&)> get, std::function<void(Layer&, int)> set) {
  QComboBox* box = comboBox(label, items);
  connect(box, &QComboBox::activated, this,
          [this, set = std::move(set)](int index) { restyle([&](Layer& layer) { set(layer, index); }); });
  addRow(label, box, std::move(applies),
         [box, get = std::move(get)](const Shown& shown) { box->setCurrentIndex(get(shown)); });
}

void LayerPanel::addSlider(const QString& label, Applies applies, std::function<double(const Shown&)> get,
                           std::function<void(Layer&, double)> set) {
  QSlider* control = slider(label, sliderSteps);
  connect(control, &QSlider::valueChanged, this, [this, label, set = std::move(set)](int position) {
    restyle([&](Layer& layer) { set(layer, 1.0 * position / sliderSteps); }, label.toStdString());
  });
  connect(control, &QSlider::sliderReleased, &session_.document(), &Document::endGesture);
  addRow(label, control, std::move(applies), [control, get = std::move(get)](const Shown& shown) {
    const QSignalBlocker quiet(control);
    control->setValue(qRound(sliderSteps * get(shown)));
  });
}

void LayerPanel::restyle(const std::function<void(Layer&)>& change, const std::string& gesture) {
  if (const Shown* shown = session_.activeShown()) {
    session_.restyle(shown->layer.source, change, gesture);
  }
}

void LayerPanel::refresh() {
  const QSignalBlocker quiet(list_);
  const std::vector<Layer>& layers = session_.project().layers;
  const std::optional<Stack> stack = stackOf(session_.shown());
  while (list_->count() > std::ssize(layers)) {
    delete list_->item(0);
  }
  for (int row = 0; row < std::ssize(layers); ++row) {
    const Layer& layer = layers[layers.size() - 1 - row];
    QListWidgetItem* item = row < list_->count() ? list_->item(row) : new QListWidgetItem(list_);
    const bool drawn = stack && std::ranges::count(stack->layers, layer, &Shown::layer) > 0;
    item->setText(qt(layer.source.text()));
    item->setCheckState(layer.visible ? Qt::Checked : Qt::Unchecked);
    item->setData(Qt::ForegroundRole, drawn ? QVariant() : QVariant(quietColour()));
    item->setToolTip(
        drawn || !layer.visible ? "" : tr("Not drawn: it has no picture, or lies elsewhere than the top image"));
    if (&layer == session_.activeLayer()) {
      list_->setCurrentRow(row);
    }
  }
  std::ranges::for_each(refreshers_, [&](const auto& update) { update(session_.activeShown()); });
}

void LayerPanel::moveLayer(int steps) {
  if (const Layer* active = session_.activeLayer()) {
    const Index from = active - session_.project().layers.data();
    session_.activate(active->source);
    session_.edit(tr("Move layer"), [&](Project& project) {
      std::swap(project.layers[from],
                project.layers[std::clamp<Index>(from + steps, 0, std::ssize(project.layers) - 1)]);
    });
  }
}

}  // namespace voxloom::gui
