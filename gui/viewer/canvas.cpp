// What the canvas shows. canvas_input.cpp has what the user does in it.

#include "gui/viewer/canvas.h"

#include "gui/model/sheet.h"
#include "gui/render/annotations.h"

namespace voxloom::gui {

Canvas::Canvas(Session& session) : session_(session) {
  constexpr int blinkMilliseconds = 500;
  setObjectName("canvas");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(200, 150);
  blink_.setInterval(blinkMilliseconds);
  connect(&blink_, &QTimer::timeout, this, [this] {
    blinkedOff_ = !blinkedOff_;
    refresh();
  });
  for (const auto changed : {&Session::shownChanged, &Session::navigated, &Session::projectChanged,
                             &Session::selectionChanged, &Session::modeChanged}) {
    connect(&session, changed, this, &Canvas::refresh);
  }
  connect(&session, &Session::resultsChanged, this, [this] { panes_.empty() ? update() : updatePreview(); });
  connect(&solids_, &SolidViews::ready, this, qOverload<>(&QWidget::update));
  connect(&solids_, &SolidViews::exported, &session, &Session::notice);
}

void Canvas::exportFigure(const std::filesystem::path& file) {
  solids_.exportFigure(session_.shown(), session_.navigation(), size(), std::max(2.0, devicePixelRatio()), file);
}

void Canvas::refresh() {
  const bool blinks = session_.navigation().comparison == Comparison::Blink;
  if (blinks != blink_.isActive()) {
    blinks ? blink_.start() : blink_.stop();
    blinkedOff_ = false;
  }
  panes_ = panesOf(blinks ? comparedLayers(session_.shown()).at(blinkedOff_ ? 0 : 1) : session_.shown(),
                   session_.navigation(), size());
  std::erase_if(rasters_, [&](const auto& raster) {
    return raster.first.first >= std::ssize(panes_) || (raster.first.second && !blinks);
  });
  updatePen();
  updatePreview();
  describe();
  update();
}

void Canvas::updatePen() {
  const std::string& node = session_.selected();
  const std::string key = node.empty() ? ""
                                       : std::format("{} {} {}", node, session_.pipeline().node(node).filter,
                                                     static_cast<int>(Sheet::shapeIn(session_.pipeline().node(node))));
  if (std::exchange(penKey_, key) != key) {
    pen_ = penFor(session_);
  }
  const bool draws = session_.tool() == Session::Tool::Draw;
  if (pen_ != nullptr && !draws) {
    pen_->finish();
  }
  setCursor(draws && pen_ != nullptr ? Qt::CrossCursor : Qt::ArrowCursor);
}

void Canvas::updatePreview() {
  const std::optional<ImageInfo> input =
      session_.preview() == Session::Preview::Off ? std::nullopt : session_.gridOf(session_.selected());
  if (!input) {
    session_.runner().setPreview({});
    return;
  }
  // The first view, unless the preview itself is all that it shows: then the input stands in for its grid.
  const Pane first = panes_.empty() || panes_.front().view == View::ThreeD ? Pane{.rect = rect()} : panes_.front();
  const bool showsInput = !panes_.empty() && first.stack.grid.voxels() >= input->voxels();
  const Plane plane(showsInput ? first.stack.grid : *input, first.view, session_.navigation(), first.rect.size());
  const Region region = plane.regionOf(*input, session_.preview() == Session::Preview::Slice);
  if (std::ranges::min(region.size) > 0) {
    session_.runner().setPreview(Runner::Preview{.node = session_.selected(), .region = region});
  }
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) { refresh(); }

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), panes_.empty() ? palette().base() : palette().mid());
  if (panes_.empty()) {
    const Layer* layer = session_.activeLayer();
    const Report report = session_.runner().report(layer == nullptr ? "" : layer->source.node);
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     layer == nullptr || report.state == Report::State::Done
                         ? tr("There is no image to show. Drop a file here, or double-click a node.")
                         : qt(layer->source.node + ": ") + sentence(report.summary()));
  }
  for (int index = 0; index < std::ssize(panes_); ++index) {
    const Pane& pane = panes_[index];
    painter.save();
    painter.setClipRect(pane.rect);
    painter.translate(pane.rect.topLeft());
    pane.view == View::ThreeD ? paintSolid(painter, index) : paintSlice(painter, index);
    annotate(painter, pane, session_.navigation());
    painter.restore();
  }
}

void Canvas::paintSlice(QPainter& painter, int index) {
  const Pane& pane = panes_[index];
  const Navigation& navigation = session_.navigation();
  const Plane plane = pane.plane(navigation);
  const Eigen::Matrix4d placement = plane.screenTo(plane.grid()).matrix();
  Raster& raster = rasters_[{index, blinkedOff_}];
  if (raster.placement != placement || raster.layers != pane.stack.layers || raster.frame != navigation.frame ||
      raster.image.size() != pane.rect.size() * devicePixelRatio()) {
    raster = {.placement = placement,
              .layers = pane.stack.layers,
              .frame = navigation.frame,
              .image = drawSlice(pane, navigation, devicePixelRatio())};
  }
  painter.drawImage(0, 0, raster.image);
  if (navigation.annotations && (navigation.crosshair || plane.grid().size[2] > 1)) {
    paintCrosshair(painter, plane, navigation);
  }
  if (pen_ != nullptr) {
    pen_->paint(painter, plane, session_.tool() == Session::Tool::Draw);
  }
}

void Canvas::paintSolid(QPainter& painter, int index) {
  const Pane& pane = panes_[index];
  const QRect box({}, pane.rect.size());
  // Half the pixels each way while it turns, to keep up with the hand.
  const double detail = devicePixelRatio() * (gesture_ == Gesture::Orbit ? 0.5 : 1);
  const auto slot =
      std::count_if(panes_.begin(), panes_.begin() + index, [](const Pane& each) { return each.view == View::ThreeD; });
  const SolidViews::Frame frame =
      solids_.frame(static_cast<int>(slot), pane, session_.navigation(), box.size() * detail);
  painter.fillRect(box, Qt::black);
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.drawImage(box, frame.image);
  paintText(painter, box.adjusted(20, 0, -20, 0), Qt::AlignCenter, frame.problem);
}

}  // namespace voxloom::gui
