#include "gui/graph/node_item.h"

#include <QApplication>
#include <QPainter>

#include "framework/data/text.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {
namespace {

constexpr double corner = 7;
constexpr double socket = 4.5;
constexpr double inset = 10;

void write(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text, const QColor& colour,
           int size, bool bold = false) {
  QFont font = QApplication::font();
  font.setPixelSize(size);
  font.setBold(bold);
  font.setHintingPreference(QFont::PreferNoHinting);  // or text jumps as the view zooms
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(box, static_cast<int>(alignment | Qt::AlignVCenter),
                   QFontMetricsF(font).elidedText(text.simplified(), Qt::ElideRight, box.width()));
}

}  // namespace

NodeItem::NodeItem(Session& session, const Node& node)
    : session_(session), name_(node.name), shape_(session.registry(), session.pipeline(), node) {
  setFlags(ItemIsMovable | ItemIsSelectable);
  setCacheMode(DeviceCoordinateCache);
}

void NodeItem::refresh(const Node& node) {
  if (NodeShape shape(session_.registry(), session_.pipeline(), node); shape != shape_) {
    prepareGeometryChange();
    shape_ = std::move(shape);
  }
  const Pair position = positionOf(node).value_or(Pair{});
  setPos(position[0], position[1]);
  setOpacity(node.bypassed ? 0.5 : 1);
  update();
}

std::vector<Port> NodeItem::ports() const {
  std::vector<Port> all;
  for (const bool isOutput : {false, true}) {
    for (const std::string& name : isOutput ? shape_.outputs : shape_.inputs) {
      all.push_back({.address = {.node = name_, .name = name}, .isOutput = isOutput});
    }
  }
  return all;
}

QPointF NodeItem::placeOf(const Port& port) const {
  const std::vector<std::string>& names = port.isOutput ? shape_.outputs : shape_.inputs;
  const auto row = static_cast<double>(std::ranges::find(names, port.address.name) - names.begin());
  return pos() + QPointF(port.isOutput ? NodeShape::width : 0, NodeShape::header + 3 + (row + 0.5) * NodeShape::row);
}

std::optional<Port> NodeItem::portAt(QPointF point, bool byLabel) const {
  for (const Port& port : ports()) {
    const QPointF offset = point - placeOf(port);
    const double inwards = port.isOutput ? -offset.x() : offset.x();
    if (std::abs(offset.y()) <= NodeShape::row / 2 && inwards > -14 &&
        inwards < (byLabel ? NodeShape::width / 2 : 12)) {
      return port;
    }
  }
  return std::nullopt;
}

const InputPort* NodeItem::declared(const Port& port) const {
  return port.isOutput ? nullptr : inputAt(session_.registry(), session_.pipeline(), port.address);
}

std::string NodeItem::typeOf(const Port& port) const {
  if (port.isOutput) {
    return session_.typeOf(port.address);
  }
  return declared(port) == nullptr ? std::string(anyType) : declared(port)->type;
}

QString NodeItem::tipAt(QPointF point) const {
  const FilterSpec* filter = session_.filterOf(name_);
  if (const std::optional<Port> port = portAt(point, true); port && filter != nullptr) {
    const OutputPort* output = outputAt(session_.registry(), session_.pipeline(), port->address);
    std::string help = declared(*port) == nullptr ? "" : declared(*port)->help;
    help = port->isOutput && output != nullptr ? output->help : help;
    return qt(port->address.name + " (" + typeOf(*port) + ")\n" + help);
  }
  const Report report = session_.runner().report(name_);
  return qt(name_ + "\n") + sentence(report.summary()) +
         qt(join(report.warnings, "", [](const auto& text) { return "\nWarning: " + text; }));
}

QRectF NodeItem::boundingRect() const { return body().adjusted(-14, -2, 14, 2); }

void NodeItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
  const QPalette palette = QApplication::palette();
  const Report report = session_.runner().report(name_);
  const std::string& filter = session_.pipeline().node(name_).filter;
  QColor edge = report.state == Report::State::Failed ? errorColour() : palette.mid().color();
  edge = isSelected() ? palette.highlight().color() : edge;
  painter->setPen(QPen(edge, isSelected() ? 2.5 : 1.2));
  painter->setBrush(palette.button());
  painter->drawRoundedRect(body(), corner, corner);
  const QColor family = colourOfName(filter.substr(0, filter.find('.')));
  painter->fillRect(QRectF(inset, NodeShape::header - 2, NodeShape::width - 2 * inset, 1.5), family);

  const QRectF header(inset, 0, NodeShape::width - 2 * inset, NodeShape::header - 2);
  write(*painter, header, Qt::AlignLeft, qt(name_), palette.text().color(), 13, true);
  const double taken = QFontMetricsF(painter->font()).horizontalAdvance(qt(name_)) + 8;
  write(*painter, header.adjusted(taken, 0, 0, 0), Qt::AlignRight, qt(filter), quietColour(), 10);

  for (const Port& port : ports()) {
    paintPort(*painter, port);
  }
  if (!report.thumbnail.isNull()) {
    painter->setRenderHint(QPainter::SmoothPixmapTransform);
    painter->drawImage(QRectF(inset, shape_.thumbnailTop(), NodeShape::thumbnail, NodeShape::thumbnail),
                       report.thumbnail);
  }
  paintStatus(*painter, report);
}

void NodeItem::paintPort(QPainter& painter, const Port& port) const {
  const QPointF at = placeOf(port) - pos();
  const QColor colour = typeOf(port) == anyType ? quietColour() : colourOfName(typeOf(port));
  const bool linked = port.isOutput ? !consumersOf(session_.pipeline(), port.address).empty()
                                    : session_.pipeline().node(name_).inputs.contains(port.address.name);
  painter.setPen(QPen(colour, 1.5));
  painter.setBrush(linked ? QBrush(colour) : QApplication::palette().base());
  painter.drawEllipse(at, socket, socket);

  const Layer* layer = port.isOutput ? session_.project().layer(port.address) : nullptr;
  const bool isShown = layer != nullptr && layer->visible;
  const bool isSpare = declared(port) != nullptr && (declared(port)->optional || !declared(port)->beside.empty());
  const double left = port.isOutput ? inset + NodeShape::thumbnail + 4 : inset;
  const double right = port.isOutput ? NodeShape::width - inset : NodeShape::width / 2;
  write(painter, {left, at.y() - NodeShape::row / 2, right - left, NodeShape::row},
        port.isOutput ? Qt::AlignRight : Qt::AlignLeft, qt(port.address.name),
        isSpare && !linked ? quietColour() : QApplication::palette().text().color(), 12, isShown);
}

void NodeItem::paintStatus(QPainter& painter, const Report& report) const {
  const QRectF footer(inset, shape_.height() - NodeShape::footer, NodeShape::width - 2 * inset, NodeShape::footer);
  QColor colour = report.state == Report::State::Waiting || !report.warnings.empty() ? warningColour() : quietColour();
  colour = report.state == Report::State::Failed ? errorColour() : colour;
  const bool warns = report.state == Report::State::Done && !report.warnings.empty();
  write(painter, footer, Qt::AlignLeft, sentence(report.summary()) + (warns ? ", with a warning" : ""), colour, 11);
  if (report.state == Report::State::Running) {
    const QRectF track(inset, footer.bottom() - 5, footer.width(), 3);
    painter.fillRect(track, QApplication::palette().mid());
    painter.fillRect(track.adjusted(0, 0, (report.progress - 1) * track.width(), 0),
                     QApplication::palette().highlight());
  }
}

QPainterPath wire(QPointF from, QPointF to, const std::vector<QRectF>& nodes) {
  QPainterPath path(from);
  const auto curveTo = [&](QPointF end) {
    const QPointF pull(std::max(30.0, std::abs(end.x() - path.currentPosition().x()) / 2), 0);
    path.cubicTo(path.currentPosition() + pull, end - pull, end);
  };
  QRectF inTheWay;
  for (const QRectF& node : nodes) {
    const bool between = node.left() > from.x() + 20 && node.right() < to.x() - 20;
    inTheWay |= between && node.top() < std::max(from.y(), to.y()) && node.bottom() > std::min(from.y(), to.y())
                    ? node
                    : QRectF();
  }
  if (!inTheWay.isNull()) {
    // Links from neighbouring sockets keep their order in the lane.
    const double lane = inTheWay.top() - 8 - std::clamp(inTheWay.top() + 110 - from.y(), 0.0, 80.0) / 4;
    curveTo({inTheWay.left(), lane});
    path.lineTo(inTheWay.right(), lane);
  }
  curveTo(to);
  return path;
}

}  // namespace voxloom::gui
