#include "gui/panels/probe_panel.h"

#include <QMouseEvent>
#include <QVBoxLayout>
#include <ranges>

#include "framework/data/text.h"
#include "gui/render/annotations.h"
#include "gui/render/contrast.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

std::vector<double> seriesOf(const Picture& picture, Index voxel) {
  std::vector<double> values(voxel < 0 ? 0 : picture.channels());
  for (Index channel = 0; channel < std::ssize(values); ++channel) {
    values[channel] = picture.value(channel, voxel);
  }
  return values;
}

}  // namespace

SeriesPlot::SeriesPlot(Session& session) : session_(session) {
  setObjectName("plot");
  setMinimumHeight(90);
}

QRectF SeriesPlot::area() const {
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("-0.00e-00") + 6, fontMetrics().height() + 8, -8,
                                 -fontMetrics().height() - 4);
}

void SeriesPlot::paintEvent(QPaintEvent* /*event*/) {
  if (measured.values.size() < 2) {
    return;
  }
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  Pair range{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const Series* series : {&measured, &fitted}) {
    for (const double value : series->values | std::views::filter([](double each) { return std::isfinite(each); })) {
      range = {std::min(range[0], value), std::max(range[1], value)};
    }
  }
  range = widened(range);
  const QRectF box = area();
  const auto last = static_cast<double>(measured.values.size() - 1);
  const auto pointsOf = [&](const Series& series) {
    QPolygonF points;
    for (std::size_t i = 0; i < series.values.size(); ++i) {
      if (std::isfinite(series.values[i])) {
        points << box.bottomLeft() + QPointF(static_cast<double>(i) / last * box.width(),
                                             (range[0] - series.values[i]) / (range[1] - range[0]) * box.height());
      }
    }
    return points;
  };
  const double now = std::min(static_cast<double>(session_.navigation().frame), last);
  painter.fillRect(QRectF(box.left() + now / last * box.width() - 1, box.top(), 2, box.height()), palette().mid());
  painter.setPen(quietColour());
  const QRectF left(0, box.top() - 8, box.left() - 6, box.height() + 16);
  painter.drawText(left, Qt::AlignRight | Qt::AlignTop, shortNumber(range[1], 3));
  painter.drawText(left, Qt::AlignRight | Qt::AlignBottom, shortNumber(range[0], 3));
  const QRectF margins(box.left(), 2, box.width(), height() - 3);
  painter.drawText(margins, Qt::AlignLeft | Qt::AlignBottom, "0");
  painter.drawText(margins, Qt::AlignHCenter | Qt::AlignBottom, tr("volume"));
  painter.drawText(margins, Qt::AlignRight | Qt::AlignBottom, shortNumber(last));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(warningColour(), 0));
  painter.drawPolyline(pointsOf(fitted));
  painter.drawText(margins, Qt::AlignRight | Qt::AlignTop, fitted.values.empty() ? "" : qt(fitted.name));
  painter.setPen(QPen(palette().link(), 3, Qt::SolidLine, Qt::RoundCap));
  painter.drawPoints(pointsOf(measured));
  painter.drawText(margins, Qt::AlignLeft | Qt::AlignTop, qt(measured.name));
}

void SeriesPlot::mousePressEvent(QMouseEvent* event) {
  if (measured.values.size() > 1) {
    const double share = std::clamp((event->position().x() - area().left()) / area().width(), 0.0, 1.0);
    session_.navigate([&](Navigation& navigation) {
      navigation.frame = std::lround(share * static_cast<double>(measured.values.size() - 1));
    });
  }
}

ProbePanel::ProbePanel(Session& session) : session_(session), values_(plainLabel()), plot_(new SeriesPlot(session)) {
  values_->setObjectName("probe");
  values_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(10, 0, 10, 6);
  layout->addWidget(values_);
  layout->addWidget(plot_, 1);
  for (const auto changed : {&Session::resultsChanged, &Session::navigated, &Session::selectionChanged}) {
    connect(&session, changed, this, &ProbePanel::refresh);
  }
}

void ProbePanel::refresh() {
  constexpr std::size_t mostLines = 6;
  const std::optional<Stack> stack = stackOf(session_.shown());
  plot_->measured = {};
  plot_->update();
  if (!stack) {
    values_->clear();
    return;
  }
  const Point index = crosshairIn(stack->grid, session_.navigation());
  values_->setText(qt(join(describePlace(*stack, index, session_.navigation().frame) | std::views::take(mostLines),
                           "\n", [](const auto& line) { return line.first + ":  " + line.second; })));
  if (const std::optional<Fit> fit = fitIn(*stack)) {
    plotFit(*fit, stack->grid, index);
    return;
  }
  asked_.reset();
  plot_->fitted = {};
  for (const Shown& shown : stack->layers) {
    if (shown.hasColourMap() && shown.frames() > 1) {
      const ImageInfo& info = shown.picture->info();
      plot_->measured = {.name = shown.layer.source.text(),
                         .values = seriesOf(*shown.picture, voxelAt(info, between(stack->grid, info) * index))};
    }
  }
}

std::optional<ProbePanel::Fit> ProbePanel::fitIn(const Stack& stack) const {
  std::vector<std::string> nodes{session_.selected()};
  for (const Shown& shown : stack.layers | std::views::reverse) {
    nodes.push_back(shown.layer.source.node);
  }
  for (const std::string& name : nodes) {
    const FilterSpec* filter = session_.filterOf(name);
    if (filter == nullptr || !filter->halo || session_.pipeline().node(name).bypassed) {
      continue;
    }
    const std::map<std::string, Address>& inputs = session_.pipeline().node(name).inputs;
    const auto port =
        std::ranges::find_if(filter->outputs, [&](const OutputPort& each) { return inputs.contains(each.fits); });
    if (port != filter->outputs.end()) {
      return Fit{.predicted = {.node = name, .name = port->name}, .measured = inputs.at(port->fits)};
    }
  }
  return std::nullopt;
}

void ProbePanel::plotFit(const Fit& fit, const ImageInfo& grid, const Point& index) {
  const PicturePtr picture = session_.pictureOf(fit.measured);
  const Point at = picture == nullptr ? Point::Zero() : rounded(between(grid, picture->info()) * index);
  if (picture == nullptr || voxelAt(picture->info(), at) < 0) {
    return;
  }
  plot_->measured = {.name = fit.measured.node, .values = seriesOf(*picture, voxelAt(picture->info(), at))};
  // One voxel is fitted on the side, so a whole predicted scan never has to exist.
  const Eigen::Vector3<Index> start = (at + pointOf(picture->info().start)).cast<Index>();
  const Question question{.output = fit.predicted,
                          .recipe = session_.runner().report(fit.predicted.node).recipe,
                          .voxel = {.start = {start.x(), start.y(), start.z()}, .size = {1, 1, 1}}};
  if (std::exchange(asked_, question) == question) {
    return;
  }
  plot_->fitted = {};
  session_.runner().probe(question.output, question.voxel, [this, question](const DataPtr& result) {
    if (const auto* image = dataAs<Image>(result); image != nullptr && asked_ == question) {
      const Picture predicted(*image);
      const bool wasFitted = predicted.range().lowest != 0 || predicted.range().highest != 0;
      plot_->fitted = {.name = question.output.node + " fit", .values = seriesOf(predicted, wasFitted ? 0 : -1)};
      plot_->update();
    }
  });
}

}  // namespace voxloom::gui
