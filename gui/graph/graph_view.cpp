#include "gui/graph/graph_view.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMimeData>
#include <QMouseEvent>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include "gui/graph/palette.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/node_actions.h"
#include "gui/widgets/theme.h"

namespace voxloom::gui {

GraphView::GraphView(Session& session) : session_(session) {
  constexpr double reach = 2e6;
  setObjectName("graph");
  setScene(new QGraphicsScene(-reach, -reach, 2 * reach, 2 * reach, this));
  scene()->setItemIndexMethod(QGraphicsScene::NoIndex);
  setRenderHint(QPainter::Antialiasing);
  setViewportUpdateMode(FullViewportUpdate);  // links are painted behind the items, and move with them
  setDragMode(RubberBandDrag);
  setResizeAnchor(AnchorViewCenter);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(&session, &Session::projectChanged, this, &GraphView::refresh);
  connect(&session, &Session::selectionChanged, this, &GraphView::followSelection);
  connect(&session.runner(), &Runner::reported, this, [this](const QString& node) {
    if (NodeItem* found = item(node.toStdString())) {
      found->update();
    }
  });
  connect(scene(), &QGraphicsScene::selectionChanged, this, [this] {
    if (!choosing_) {
      const QScopedValueRollback guard(choosing_, true);
      const Names names = selectedNodes();
      session_.select(names.size() == 1 ? *names.begin() : "");
    }
  });
}

Names GraphView::selectedNodes() const {
  Names names;
  for (const auto& [name, each] : items_) {
    if (each->isSelected()) {
      names.insert(name);
    }
  }
  return names;
}

NodeItem* GraphView::item(const std::string& node) const { return items_.contains(node) ? items_.at(node) : nullptr; }

void GraphView::copy() {
  if (const Names names = selectedNodes(); !names.empty()) {
    session_.attempt([&] {
      QApplication::clipboard()->setText(qt(copyNodes(session_.registry(), session_.document().runnable(), names)));
    });
  }
}

void GraphView::paste() {
  Names names;
  if (session_.edit(tr("Paste"), [&](Project& project) {
        names = pasteNodes(project.pipeline, QApplication::clipboard()->text().toStdString());
      })) {
    session_.select(names.size() == 1 ? *names.begin() : "");
    choose(names);
  }
}

void GraphView::removeSelected() {
  session_.edit(tr("Delete"), [&](Project& project) { removeNodes(project, selectedNodes()); });
}

void GraphView::toggleBypass() {
  session_.edit(tr("Bypass"), [&](Project& project) {
    for (const std::string& name : selectedNodes()) {
      project.pipeline.node(name).bypassed = !project.pipeline.node(name).bypassed;
    }
  });
}

void GraphView::selectAll() {
  std::ranges::for_each(items_, [](const auto& each) { each.second->setSelected(true); });
}

void GraphView::tidy() {
  session_.edit(tr("Tidy"), [&](Project& project) { gui::tidy(session_.registry(), project.pipeline); });
  fitAll();
}

void GraphView::fitAll() {
  const QRectF all = scene()->itemsBoundingRect().adjusted(-8, -32, 8, 8);
  const double fit =
      std::clamp(std::min(viewport()->width() / all.width(), viewport()->height() / all.height()), 0.1, 1.0);
  setTransform(QTransform::fromScale(fit, fit));
  centerOn(all.center());
}

void GraphView::refresh() {
  const QScopedValueRollback guard(choosing_, true);
  pull_.reset();
  for (auto each = items_.begin(); each != items_.end();) {
    if (hasNode(session_.pipeline(), each->first)) {
      ++each;
    } else {
      delete each->second;
      each = items_.erase(each);
    }
  }
  bool outOfSight = items_.empty();
  for (const Node& node : session_.pipeline().nodes) {
    const bool isNew = !items_.contains(node.name);
    if (isNew) {
      scene()->addItem(items_[node.name] = new NodeItem(session_, node));
    }
    items_[node.name]->refresh(node);
    outOfSight |=
        isNew && !viewport()->rect().contains(mapFromScene(items_[node.name]->sceneBoundingRect()).boundingRect());
  }
  if (outOfSight) {
    // Later, since the first node is also what brings this view on screen.
    QMetaObject::invokeMethod(this, &GraphView::bringIntoSight, Qt::QueuedConnection);
  }
  viewport()->update();
}

void GraphView::bringIntoSight() {
  constexpr double legible = 0.6;
  fitAll();
  if (const NodeItem* chosen = item(session_.selected()); chosen != nullptr && transform().m11() < legible) {
    setTransform(QTransform::fromScale(legible, legible));
    ensureVisible(chosen, 10, 10);
  }
}

void GraphView::followSelection() {
  if (!choosing_) {
    choose({session_.selected()});
  }
}

void GraphView::choose(const Names& names) {
  const QScopedValueRollback guard(choosing_, true);
  for (const auto& [name, each] : items_) {
    each->setSelected(names.contains(name));
  }
}

NodeItem* GraphView::nodeAt(QPoint position) const { return dynamic_cast<NodeItem*>(itemAt(position)); }

std::optional<Port> GraphView::portAt(QPoint position, bool byLabel) const {
  const NodeItem* node = nodeAt(position);
  return node == nullptr ? std::nullopt : node->portAt(mapToScene(position), byLabel);
}

std::optional<std::pair<Address, Address>> GraphView::endsAt(const Pull& pull, QPoint position) const {
  const std::optional<Port> port = portAt(position, true);
  if (!port || port->isOutput == pull.held.isOutput) {
    return std::nullopt;
  }
  return port->isOutput ? std::pair(port->address, pull.held.address) : std::pair(pull.held.address, port->address);
}

void GraphView::finish(const Pull& pull, QPoint position) {
  const auto ends = endsAt(pull, position);
  if (ends && ends->second == pull.unplugged) {
    return;
  }
  session_.edit(ends ? tr("Link") : tr("Unlink"), [&](Project& project) {
    if (pull.unplugged) {
      project.pipeline.node(pull.unplugged->node).inputs.erase(pull.unplugged->name);
    }
    if (ends) {
      session_.link(project, ends->first, ends->second);
    }
  });
}

void GraphView::scrollBy(QPoint shift) {
  horizontalScrollBar()->setValue(horizontalScrollBar()->value() - shift.x());
  verticalScrollBar()->setValue(verticalScrollBar()->value() - shift.y());
}

void GraphView::mousePressEvent(QMouseEvent* event) {
  const std::optional<Port> port = portAt(event->pos(), false);
  const bool onBackground = nodeAt(event->pos()) == nullptr && event->modifiers() == Qt::NoModifier;
  if (event->button() == Qt::MiddleButton || (event->button() == Qt::LeftButton && onBackground)) {
    panFrom_ = event->pos();
    if (event->button() == Qt::LeftButton) {
      scene()->clearSelection();
    }
  } else if (event->button() == Qt::LeftButton && port) {
    Pull pull{.held = *port, .end = mapToScene(event->pos())};
    const std::map<std::string, Address>& inputs = session_.pipeline().node(port->address.node).inputs;
    if (!port->isOutput && inputs.contains(port->address.name)) {
      pull.held = {.address = inputs.at(port->address.name), .isOutput = true};
      pull.unplugged = port->address;
    }
    pull_ = pull;
  } else if (event->button() == Qt::LeftButton) {
    QGraphicsView::mousePressEvent(event);
  }
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
  if (panFrom_) {
    scrollBy(event->pos() - *panFrom_);
    panFrom_ = event->pos();
  } else if (pull_) {
    const auto ends = endsAt(*pull_, event->pos());
    pull_->end = mapToScene(event->pos());
    pull_->refusal = ends ? whyNotLink(session_.registry(), session_.pipeline(), ends->first,
                                       session_.typeOf(ends->first), ends->second)
                                .value_or("")
                          : "";
    viewport()->update();
  } else {
    QGraphicsView::mouseMoveEvent(event);
  }
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
  panFrom_.reset();
  if (const std::optional<Pull> pull = std::exchange(pull_, std::nullopt)) {
    finish(*pull, event->pos());
    viewport()->update();
    return;
  }
  QGraphicsView::mouseReleaseEvent(event);
  session_.edit(tr("Move"), [&](Project& project) {
    for (const std::string& name : selectedNodes()) {
      const Pair position{items_.at(name)->x(), items_.at(name)->y()};
      if (positionOf(project.pipeline.node(name)) != position) {
        place(project.pipeline.node(name), position);
      }
    }
  });
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
  const NodeItem* node = nodeAt(event->pos());
  const FilterSpec* filter = node == nullptr ? nullptr : session_.filterOf(node->name());
  if (const std::optional<Port> port = portAt(event->pos(), true); port && port->isOutput) {
    toggleShown(session_, port->address);
  } else if (filter != nullptr && !filter->outputs.empty()) {
    session_.edit(tr("Show"), [&](Project& project) {
      gui::show(project, {.node = node->name(), .name = filter->outputs.front().name});
    });
  } else if (node == nullptr) {
    emit filterWanted();
  }
}

void GraphView::wheelEvent(QWheelEvent* event) {
  const QPoint position = event->position().toPoint();
  const QPointF under = mapToScene(position);
  const double zoom = std::clamp(transform().m11() * std::pow(1.15, event->angleDelta().y() / 120.0), 0.1, 3.0);
  setTransform(QTransform::fromScale(zoom, zoom));
  scrollBy(position - mapFromScene(under));
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
  QMenu menu;
  if (const NodeItem* node = nodeAt(event->pos()); node != nullptr && !node->isSelected()) {
    session_.select(node->name());
  }
  if (const std::optional<Port> port = portAt(event->pos(), true); port && port->isOutput) {
    menu.addAction(icon("shown"), tr("Show or Hide"), [&] { toggleShown(session_, port->address); });
    menu.addAction(icon("save"), tr("Save…"), [&] { saveOutput(session_, this, port->address); });
    menu.addSeparator();
    menu.addActions(actions());
    menu.exec(event->globalPos());
  } else {
    QMenu::exec(actions(), event->globalPos());
  }
}

void GraphView::dragEnterEvent(QDragEnterEvent* event) { dragMoveEvent(event); }

void GraphView::dragMoveEvent(QDragMoveEvent* event) {
  event->setAccepted(event->mimeData()->hasFormat(filterMimeType));
}

void GraphView::dropEvent(QDropEvent* event) {
  const QPointF at = mapToScene(event->position().toPoint());
  event->setAccepted(event->mimeData()->hasFormat(filterMimeType));
  if (event->isAccepted()) {
    session_.addFilter(event->mimeData()->data(filterMimeType).toStdString(),
                       Pair{at.x() - NodeShape::width / 2, at.y() - NodeShape::header / 2});
  }
}

bool GraphView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) {
    return QGraphicsView::viewportEvent(event);
  }
  const auto& help = static_cast<QHelpEvent&>(*event);
  const NodeItem* node = nodeAt(help.pos());
  QToolTip::showText(help.globalPos(), node == nullptr ? "" : gui::toolTip(node->tipAt(mapToScene(help.pos()))), this);
  return true;
}

void GraphView::drawBackground(QPainter* painter, const QRectF& rect) {
  painter->fillRect(rect, palette().alternateBase());
  std::vector<QRectF> bodies;
  std::ranges::transform(items_, std::back_inserter(bodies),
                         [](const auto& each) { return each.second->sceneBoundingRect(); });
  for (const Node& node : session_.pipeline().nodes) {
    for (const auto& [port, source] : node.inputs) {
      const Address input{.node = node.name, .name = port};
      if (item(source.node) != nullptr && item(node.name) != nullptr && !(pull_ && pull_->unplugged == input)) {
        painter->strokePath(wire(item(source.node)->placeOf({.address = source, .isOutput = true}),
                                 item(node.name)->placeOf({.address = input}), bodies),
                            QPen(colourOfName(session_.typeOf(source)), 2));
      }
    }
  }
}

void GraphView::drawForeground(QPainter* painter, const QRectF& /*rect*/) {
  if (!pull_ || item(pull_->held.address.node) == nullptr) {
    return;
  }
  const QPointF held = item(pull_->held.address.node)->placeOf(pull_->held);
  painter->strokePath(pull_->held.isOutput ? wire(held, pull_->end) : wire(pull_->end, held),
                      QPen(pull_->refusal.empty() ? palette().highlight().color() : errorColour(), 2.5));
  if (!pull_->refusal.empty()) {
    const QString text = sentence(pull_->refusal);
    QRect box = fontMetrics().boundingRect(text).adjusted(-8, -5, 8, 5);
    box.moveTopLeft(mapFromScene(pull_->end) + QPoint(12, 14));
    box.moveRight(std::min(box.right(), viewport()->width()));
    painter->resetTransform();
    painter->setPen(errorColour());
    painter->setBrush(palette().base());
    painter->drawRoundedRect(box, 4, 4);
    painter->drawText(box, Qt::AlignCenter, text);
  }
}

}  // namespace voxloom::gui
