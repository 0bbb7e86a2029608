#include "gui/viewer/pen.h"

#include "gui/model/sheet.h"

namespace voxloom::gui {

std::unique_ptr<Pen> penFor(Session& session) {
  const FilterSpec* filter = session.filterOf(session.selected());
  if (filter == nullptr) {
    return nullptr;
  }
  if (filter->id == tableFilter) {
    const Table::Shape shape = Sheet::shapeIn(session.pipeline().node(session.selected()));
    return shape == Table::Shape::None ? nullptr : shapePen(session, shape);
  }
  const auto box = std::ranges::find(filter->parameters, ParameterSpec::Kind::Box, &ParameterSpec::kind);
  return box == filter->parameters.end() ? nullptr : boxPen(session, *box);
}

void paintHandle(QPainter& painter, QPointF at) {
  painter.setPen(QPen(Qt::black, 1));
  painter.setBrush(Qt::white);
  painter.drawRect(QRectF(-3, -3, 6, 6).translated(at));
}

}  // namespace voxloom::gui
