#include "gui/render/figure.h"

#include <QFile>
#include <ranges>

#include "framework/data/image_ops.h"
#include "framework/io/files.h"
#include "gui/render/annotations.h"
#include "gui/render/overlays.h"
#include "gui/render/raster.h"
#include "gui/render/volume_renderer.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::gui {
namespace {

constexpr int gap = 2;

std::vector<View> viewsOf(View view, const ImageInfo& grid) {
  if (grid.size[2] == 1) {
    return {View::Axial};
  }
  if (view == View::All) {
    return {View::Axial, View::Coronal, View::Sagittal, View::ThreeD};
  }
  return view == View::ThreeSlices ? std::vector{View::Axial, View::Coronal, View::Sagittal} : std::vector{view};
}

QRect cell(const QRect& area, int index, int columns, int rows) {
  const auto edge = [](int length, int part, int parts) { return (length + gap) * part / parts; };
  const int column = index % columns;
  const int row = index / columns;
  return QRect(QPoint(edge(area.width(), column, columns), edge(area.height(), row, rows)),
               QPoint(edge(area.width(), column + 1, columns) - gap - 1, edge(area.height(), row + 1, rows) - gap - 1))
      .translated(area.topLeft());
}

void addPanes(std::vector<Pane>& panes, const Stack& stack, const Navigation& navigation, const QRect& area) {
  const std::vector<View> views = viewsOf(navigation.view, stack.grid);
  const int count = static_cast<int>(views.size());
  const auto side = [&](int columns) {
    return std::min(area.width() / columns, area.height() / divideUp(count, columns));
  };
  const int columns = std::ranges::max({count, count == 4 ? 2 : 1, 1}, {}, side);
  for (int i = 0; i < count; ++i) {
    panes.push_back(
        {.rect = cell(area, i, columns, count / columns), .view = views[i], .stack = stack, .hasLegend = i == 0});
  }
}

}  // namespace

std::array<std::vector<Shown>, 2> comparedLayers(std::vector<Shown> layers) {
  std::erase_if(layers, [](const Shown& shown) { return !shown.layer.visible; });
  if (layers.size() < 2) {
    return {layers, layers};
  }
  const Shown top = layers.back();
  layers.pop_back();
  std::vector<Shown> withTop = layers;
  std::erase_if(withTop, [&](const Shown& shown) {
    return top.table != nullptr && shown.table != nullptr && shown.table->shape() == top.table->shape() &&
           shown.layer.source.name == top.layer.source.name;
  });
  withTop.push_back(top);
  return {layers, withTop};
}

std::vector<Pane> panesOf(const std::vector<Shown>& layers, const Navigation& navigation, QSize size) {
  const auto [without, with] = comparedLayers(layers);
  const bool isSplit = navigation.comparison == Comparison::SideBySide && without != with;
  std::vector<Stack> stacks;
  for (const std::optional<Stack>& stack :
       {isSplit ? stackOf(without) : std::nullopt, stackOf(isSplit ? with : layers)}) {
    if (stack) {
      stacks.push_back(*stack);
    }
  }
  std::vector<Pane> panes;
  const int count = static_cast<int>(stacks.size());
  for (int i = 0; i < count; ++i) {
    const bool inRows = viewsOf(navigation.view, stacks.back().grid).size() > 1;
    addPanes(panes, stacks[i], navigation, cell({{}, size}, i, inRows ? 1 : count, inRows ? count : 1));
  }
  std::erase_if(panes, [](const Pane& pane) { return pane.rect.isEmpty(); });
  return panes;
}

QImage drawSlice(const Pane& pane, const Navigation& navigation, double ratio) {
  const Plane plane = pane.plane(navigation);
  QImage image = rasterise(plane, pane.stack.layers, navigation.frame, ratio);
  QPainter painter(&image);
  paintOverlays(painter, plane, pane.stack.layers, navigation.frame);
  painter.end();
  return image;
}

void annotate(QPainter& painter, const Pane& pane, const Navigation& navigation) {
  if (!navigation.annotations) {
    return;
  }
  if (pane.view == View::ThreeD) {
    paintCompass(painter, pane.rect.size(), pane.stack.grid, worldToCamera(navigation));
  } else {
    paintBearings(painter, pane.plane(navigation));
  }
  if (pane.hasLegend) {
    paintLegend(painter, pane.rect.size(), pane.stack, navigation.frame);
  }
}

QImage drawFigure(const std::vector<Shown>& layers, const Navigation& navigation, QSize size, double ratio) {
  const std::vector<Pane> panes = panesOf(layers, navigation, size);
  if (panes.empty()) {
    throw Error("there is nothing to draw: no visible layer is an image, points, lines or polygons");
  }
  QImage figure(size * ratio, QImage::Format_RGB32);
  figure.setDevicePixelRatio(ratio);
  figure.fill(QColor(60, 60, 60));
  QPainter painter(&figure);
  VolumeRenderer solids;
  for (const Pane& pane : panes) {
    const QImage contents = pane.view == View::ThreeD ? solids.render(pane.stack, navigation, pane.rect.size() * ratio)
                                                      : drawSlice(pane, navigation, ratio);
    painter.save();
    painter.setClipRect(pane.rect);
    painter.drawImage(pane.rect, contents);
    painter.translate(pane.rect.topLeft());
    annotate(painter, pane, navigation);
    painter.restore();
  }
  painter.end();
  return figure;
}

void savePng(const QImage& figure, const std::filesystem::path& file, bool overwrite) {
  writeWhole(file, overwrite, [&](const std::filesystem::path& staged) {
    QFile device(staged);
    if (!device.open(QFile::WriteOnly) || !figure.save(&device, "PNG") || !device.flush()) {
      throw Error(device.errorString().toStdString());
    }
  });
}

QImage thumbnailOf(const DataPtr& data, int side) {
  Shown shown{.layer = {.opacity = 1}};
  if (const auto* image = dataAs<Image>(data); image != nullptr && image->info().values() > 0) {
    // Only one slice need come from a GPU.
    Region middle = image->info().region();
    middle.start[2] += middle.size[2] / 2;
    middle.size[2] = 1;
    CpuExecutor cpu;
    Executor& executor = image->gpu() != nullptr && !image->isOn(Device::cpu()) ? *image->gpu() : cpu;
    shown.picture =
        std::make_shared<Picture>(cropped(executor, image->onlyOn(executor), middle), Picture::Pyramid::Without);
  } else if (const auto* table = dataAs<Table>(data)) {
    shown.table = {data, table};
  } else {
    return {};
  }
  const std::optional<Stack> stack = stackOf({shown});
  return stack ? drawSlice({.rect = {0, 0, side, side}, .stack = *stack}, {}, 1) : QImage();
}

}  // namespace voxloom::gui
