#include "gui/render/shown.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "gui/render/contrast.h"
#include "gui/render/outlines.h"
#include "gui/render/space.h"

namespace voxloom::gui {
namespace {

bool belongTogether(const Shown& first, const Shown& second) {
  const ImageInfo& a = first.picture->info();
  const ImageInfo& b = second.picture->info();
  const bool comparable = (a.geometry.located && b.geometry.located && isAnatomy(a) == isAnatomy(b)) ||
                          first.family == second.family || a.region().size == b.region().size;
  return comparable && boundsOf(a).transformed(between(a, b)).intersects(boundsOf(b));
}

/// For tables that have no image under them.
std::optional<ImageInfo> gridAround(const std::vector<Shown>& layers) {
  Eigen::AlignedBox3d box;
  for (const Shown& shown : layers) {
    if (shown.grid && shown.grid->voxels() > 0) {
      return shown.grid;
    }
    for (const Outline& outline : outlinesOf(*shown.table)) {
      std::ranges::for_each(outline.points, [&](const Point& point) { box.extend(point); });
    }
  }
  if (box.isEmpty() || !(box.diagonal().norm() < 1e9 && box.min().norm() < 1e12)) {
    return std::nullopt;
  }
  const Point border(1 + box.sizes().x() / 20, 1 + box.sizes().y() / 20, 0);
  const Eigen::Vector3<Index> start = rounded(box.min() - border).cast<Index>();
  const Eigen::Vector3<Index> size = rounded(box.max() + border).cast<Index>().array() - start.array() + 1;
  ImageInfo grid{.axes = size.z() > 1 ? 3 : 2,
                 .size = {size.x(), size.y(), size.z(), 1},
                 .start = {start.x(), start.y(), start.z()},
                 .geometry = {.located = worldGridOf(*layers.back().table).has_value()}};
  if (hasSkyPlaces(*layers.back().table)) {
    grid.chart = std::make_shared<Chart>(Chart{.firstRowAtBottom = true});
  }
  return grid;
}

}  // namespace

Display Shown::display() const {
  if (picture == nullptr) {
    return Display::Labels;
  }
  const Display wanted = layer.display.value_or(picture->display());
  const bool needsThree = wanted == Display::Colour || wanted == Display::FibreDirections;
  const Index channels = picture->info().components > 1 ? picture->info().components : picture->channels();
  return (needsThree && channels < 3) || (wanted == Display::Vectors && channels < 2) ? Display::Intensity : wanted;
}

std::string Shown::colourMap() const {
  if (picture == nullptr || display() == Display::Vectors) {
    return layer.colourMap.value_or("yellow");
  }
  if (display() == Display::Mask) {
    return layer.colourMap.value_or("red");
  }
  if (display() == Display::Heat) {
    return layer.colourMap.value_or("inferno");
  }
  return layer.colourMap.value_or(display() == Display::Diverging ? "blue-red" : "grey");
}

double Shown::opacity() const {
  return std::clamp(layer.opacity.value_or(picture != nullptr && isRegions() ? 0.3 : 1), 0.0, 1.0);
}

Solid Shown::solid() const {
  if (display() == Display::Vectors) {
    return Solid::Hidden;
  }
  if (layer.solid == Solid::Automatic || (table != nullptr && layer.solid == Solid::Volume)) {
    return isRegions() ? Solid::Surface : Solid::Volume;
  }
  return layer.solid;
}

Index Shown::channelsPerFrame() const {
  if (display() == Display::FibreDirections) {
    return picture->channels();
  }
  if (display() == Display::Colour || display() == Display::Vectors) {
    return picture->info().components > 1 ? picture->info().components : std::min<Index>(picture->channels(), 3);
  }
  return 1;
}

Index Shown::firstChannel(Index frame) const { return std::clamp<Index>(frame, 0, frames() - 1) * channelsPerFrame(); }

std::shared_ptr<const std::vector<double>> Shown::sample(Index frame) const {
  return picture->sample(firstChannel(frame), std::min<Index>(channelsPerFrame(), 3));
}

Pair Shown::window(Index frame) const {
  if (layer.contrast == Contrast::Manual) {
    return widened(layer.window);
  }
  const ImageInfo& info = picture->info();
  if (layer.contrast == Contrast::Automatic && info.range) {
    return widened(*info.range);
  }
  if (layer.contrast == Contrast::Automatic && info.type == PixelType::UInt8 && info.axes == 2) {
    return {0, 255};  // a photograph
  }
  const Pair full{picture->range().lowest, picture->range().highest};
  Pair found = full;
  if (layer.contrast != Contrast::FullRange) {
    found = layer.contrast == Contrast::ZScale ? zscale(*sample(frame)) : percentiles(*sample(frame), 0.001);
    found = found[0] < found[1] ? found : full;
  }
  if (display() == Display::Diverging && found[0] <= found[1]) {
    const double reach = std::max(-found[0], found[1]);
    found = {-reach, reach};
  }
  return widened(found);
}

bool Shown::operator==(const Shown& other) const {
  const auto placeOf = [](const Shown& shown) {
    return shown.grid ? std::optional(std::tuple(shown.grid->region(), shown.grid->geometry, shown.grid->chart))
                      : std::nullopt;
  };
  return std::tie(layer, picture, table, weights, family, remark) ==
             std::tie(other.layer, other.picture, other.table, other.weights, other.family, other.remark) &&
         placeOf(*this) == placeOf(other);
}

std::optional<Stack> stackOf(std::vector<Shown> layers) {
  std::erase_if(layers, [](const Shown& shown) {
    return !shown.layer.visible || (shown.table != nullptr && shown.table->shape() == Table::Shape::None);
  });
  const auto isImage = [](const Shown& shown) { return shown.picture != nullptr; };
  const auto highest = std::ranges::find_if(layers | std::views::reverse, isImage);
  if (highest == layers.rend()) {
    const std::optional<ImageInfo> grid = gridAround(layers);
    return grid ? std::optional(Stack{.layers = std::move(layers), .grid = *grid}) : std::nullopt;
  }
  const Shown top = *highest;  // NOLINT(performance-unnecessary-copy-initialization): erasing moves it
  std::erase_if(layers, [&](const Shown& shown) { return isImage(shown) && !belongTogether(shown, top); });
  ImageInfo grid = std::ranges::find_if(layers, isImage)->picture->info();
  return Stack{.layers = std::move(layers), .grid = std::move(grid)};
}

}  // namespace voxloom::gui
