#pragma once

#include "framework/data/table.h"
#include "gui/render/picture.h"
#include "gui/render/scene.h"

namespace voxloom::gui {

/// A layer with its data, and with all that its style leaves open filled in.
struct Shown {
  Layer layer;
  /// One of these two is set.
  PicturePtr picture;
  std::shared_ptr<const Table> table;
  /// For fibres: a volume for each, which sets its length.
  PicturePtr weights;
  /// For a table: the image in whose pixels it counts, if that is known.
  std::optional<ImageInfo> grid;
  /// The node from which it descends. Layers of one family lie over each other even without a place in the world.
  std::string family;
  /// Such as "out of date".
  std::string remark;

  /// The layer's own choice, if the image has the channels for it.
  [[nodiscard]] Display display() const;
  [[nodiscard]] bool hasColourMap() const {
    return display() == Display::Intensity || display() == Display::Diverging || display() == Display::Heat;
  }
  [[nodiscard]] bool isRegions() const { return display() == Display::Mask || display() == Display::Labels; }
  [[nodiscard]] std::string colourMap() const;
  [[nodiscard]] double opacity() const;
  /// Never Automatic.
  [[nodiscard]] Solid solid() const;

  /// Steps of the slider along the fourth axis, and the channels that one of them shows.
  [[nodiscard]] Index frames() const { return picture == nullptr ? 1 : picture->channels() / channelsPerFrame(); }
  [[nodiscard]] Index channelsPerFrame() const;
  [[nodiscard]] Index firstChannel(Index frame) const;
  [[nodiscard]] std::shared_ptr<const std::vector<double>> sample(Index frame) const;

  /// The values that span the colour map, never equal.
  [[nodiscard]] Pair window(Index frame) const;

  bool operator==(const Shown& other) const;
};

/// Layers that are drawn together, the lowest first, and the grid along which views are cut.
struct Stack {
  std::vector<Shown> layers;
  ImageInfo grid;
};

/// The top visible image and all that lie in the same place. Nothing if there is nothing to draw.
std::optional<Stack> stackOf(std::vector<Shown> layers);

}  // namespace voxloom::gui
