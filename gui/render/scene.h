#pragma once

// What a pipeline file says of its views. It is plain data, kept under the key "view".

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "framework/data/image_info.h"
#include "framework/graph/pipeline.h"

namespace voxloom::gui {

using Pair = std::array<double, 2>;

enum class Contrast : std::uint8_t { Automatic, Percentiles, ZScale, FullRange, Manual };
enum class Scale : std::uint8_t { Linear, Log, Sqrt, Asinh, Equalised };
/// How a layer looks in 3-D.
enum class Solid : std::uint8_t { Automatic, Volume, Surface, Hidden };

/// One output, and how it is drawn. What is not set follows from the data's display hint.
struct Layer {
  Address source;
  bool visible = true;
  std::optional<double> opacity;
  std::optional<Display> display;
  std::optional<std::string> colourMap;
  Contrast contrast = Contrast::Automatic;
  /// For Contrast::Manual.
  Pair window{0, 1};
  Scale scale = Scale::Linear;
  /// Values at or under the window let the layers below show.
  bool hideLowest = false;
  Solid solid = Solid::Automatic;
  /// As a share of the window.
  double surfaceLevel = 0.5;
  /// Opacity in 3-D against the share of the window, in rising order.
  std::vector<Pair> transfer{{0, 0}, {0.15, 0}, {1, 0.6}};

  bool operator==(const Layer&) const = default;
};

/// The first three are named for the world axis that they look along: x, y and z.
enum class View : std::uint8_t { Sagittal, Coronal, Axial, ThreeD, ThreeSlices, All };
inline constexpr std::array viewNames{"sagittal", "coronal", "axial", "3d", "slices", "all"};
inline constexpr Pair zoomLimits{0.25, 1e5};
enum class Comparison : std::uint8_t { Off, SideBySide, Blink };

/// Where the user looks. Changing it is no edit, but it is saved.
struct Navigation {
  View view = View::ThreeSlices;
  Comparison comparison = Comparison::Off;
  /// In the world. Unset, or outside the image, they mean its middle.
  std::optional<Vector3<double>> crosshair;
  std::optional<Vector3<double>> centre;
  /// 1 fits the image to the view.
  double zoom = 1;
  /// Along the fourth axis.
  Index frame = 0;
  /// Of the sequences.
  Index item = 0;
  /// The 3-D camera's azimuth from the front and its elevation, in degrees.
  Pair orbit{35, 25};
  double zoom3d = 1;
  bool annotations = true;

  bool operator==(const Navigation&) const = default;
};

/// All that undo restores.
struct Project {
  Pipeline pipeline;
  /// The lowest first.
  std::vector<Layer> layers;

  /// Null if that output has no layer.
  [[nodiscard]] const Layer* layer(const Address& source) const;
  Layer* layer(const Address& source);

  bool operator==(const Project&) const = default;
};

/// Nothing if the file has no layers of its own. A value that makes no sense is taken as its default.
std::optional<std::vector<Layer>> layersOf(const Pipeline& pipeline);
Navigation navigationOf(const Pipeline& pipeline);
/// Keys that other editors put in the view stay.
Pipeline withViews(const Project& project, const Navigation& navigation);

std::optional<Pair> positionOf(const Node& node);
void place(Node& node, Pair position);

}  // namespace voxloom::gui
