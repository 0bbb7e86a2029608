#pragma once

#include <any>
#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/pixel_type.h"
#include "kernels/core/vector3.h"

namespace voxloom {

/// A box of pixel indices in x, y and z. It always takes in the whole fourth axis.
struct Region {
  Vector3<Index> start{};
  Vector3<Index> size{};

  /// From x0, y0, [z0,] x1, y1[, z1]. Without z it takes in every slice.
  static Region ofBox(const std::vector<double>& corners);

  [[nodiscard]] Region grownBy(const Vector3<Index>& margin) const;
  [[nodiscard]] Region within(const Region& bounds) const;
  [[nodiscard]] bool covers(const Region& inner) const { return inner.within(*this) == inner; }
  /// The same pixels, in an image whose region is `to` rather than `from`.
  [[nodiscard]] Region moved(const Region& from, const Region& to) const;

  [[nodiscard]] Index voxels() const { return size[0] * size[1] * size[2]; }

  bool operator==(const Region&) const = default;
};

/// world = origin + direction * (spacing * index), in ITK's LPS frame.
struct Geometry {
  Vector3<double> spacing{1, 1, 1};
  Vector3<double> origin{};
  /// Its columns are the axes' directions, of length one.
  Matrix3<double> direction{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  /// Of spacing and origin, such as "mm"; empty if unknown.
  std::string unit;
  /// Along the fourth axis.
  double volumeSpacing = 1;
  /// False for pictures, which have no place in the world.
  bool located = false;

  [[nodiscard]] Vector3<double> worldOf(const Vector3<Index>& index) const;
  /// The same for a point that may lie between pixels.
  [[nodiscard]] Vector3<double> worldAt(const Vector3<double>& index) const;

  /// Turns the vectors of a Display::FibreDirections image into the world's frame.
  [[nodiscard]] Matrix3<double> fibresToWorld() const;

  bool operator==(const Geometry&) const = default;
};

/// How many of the second unit make one of the first. Nothing unless they are the same, or both from nm to m.
std::optional<double> unitRatio(std::string_view from, std::string_view to);

/// How a viewer should draw an image.
enum class Display : std::uint8_t {
  Intensity,
  Diverging,
  Mask,
  Labels,
  /// Red, green and blue, in the components or in three volumes.
  Colour,
  /// Three volumes for each axis without a sign, along the voxel axes, x negated if the grid is right-handed.
  FibreDirections,
  /// An arrow at each pixel, in two or three components or volumes, along the voxel axes.
  Vectors,
  /// Lies over a picture, which shows through where it is low.
  Heat,
};

/// In degrees, ICRS or J2000.
struct SkyPoint {
  double ra = 0;
  double dec = 0;
};

/// Coordinates on the sky or on a map, which the plugin that read the image works out.
struct Chart {
  /// Such as a right ascension and a declination, for a position in the image's world. It may be empty.
  std::function<std::string(const Vector3<double>& world)> describe;
  bool firstRowAtBottom = false;
  /// Both or neither are set; see sky.h. They give NaN for a place that the other side lacks.
  std::function<SkyPoint(const Vector3<double>& world)> toSky;
  std::function<Vector3<double>(SkyPoint point)> fromSky;
  /// Names the frame of those points, unless they are RA and Dec in ICRS or J2000. Of a map, it names the coordinate
  /// system if that is known, as in "EPSG:32633".
  std::string otherFrame;
  /// The same chart as the cards of a FITS header, for the pixels that `cardsGeometry` places in the world.
  std::string cards;
  Geometry cardsGeometry;
};

/// The key in an image's metadata of a std::string of FITS cards that say nothing of its size or place.
inline constexpr std::string_view fitsCardsKey = "fits cards";

/// How a file marked its pixels without data.
struct NoData {
  double marker;
  PixelType type;
};

/// Everything about an image but its pixels, which lie in memory as [volume][z][y][x][component].
struct ImageInfo {
  PixelType type = PixelType::Float32;
  int components = 1;
  /// 2 to 4. The size along the others is 1.
  int axes = 2;
  std::array<Index, 4> size{0, 0, 1, 1};
  /// The index of the first pixel, which is not zero in a tile.
  Vector3<Index> start{};
  Geometry geometry;
  Display display = Display::Intensity;
  /// The values' natural limits, if they have any.
  std::optional<std::array<double, 2>> range;
  /// Set if NaN stands for pixels without data. `withType` keeps that, and forgets how the file marked them.
  std::optional<NoData> noData;
  /// Null for anatomy and for plain pictures.
  std::shared_ptr<const Chart> chart;
  /// The file whose volumes these are, for finding files that belong to it. A filter that reorders axes or volumes
  /// must clear it.
  std::filesystem::path source;
  /// What a file format needs to write the image back as it came.
  std::map<std::string, std::any, std::less<>> metadata;

  [[nodiscard]] Index voxels() const { return size[0] * size[1] * size[2]; }
  [[nodiscard]] Index volumes() const { return size[3]; }
  [[nodiscard]] Index values() const { return voxels() * volumes() * components; }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(values()) * sizeOf(type); }
  [[nodiscard]] std::size_t pixelBytes() const { return components * sizeOf(type); }
  [[nodiscard]] Region region() const { return {.start = start, .size = {size[0], size[1], size[2]}}; }
  [[nodiscard]] bool hasColoursAsVolumes() const { return display == Display::Colour && components == 1; }
  /// Such as "96 x 96 x 13".
  [[nodiscard]] std::string sizeText() const;

  [[nodiscard]] ImageInfo withType(PixelType newType) const;
  [[nodiscard]] ImageInfo withRegion(const Region& newRegion) const;
  [[nodiscard]] ImageInfo shownAs(Display hint, std::optional<std::array<double, 2>> limits = {}) const;
  /// A new quantity on this grid, with one component.
  [[nodiscard]] ImageInfo map(PixelType newType, Index newVolumes = 1) const;
};

/// For each axis of one image, the axis of another that runs along it, and whether that runs the other way.
struct AxisOrder {
  Vector3<int> source{0, 1, 2};
  Vector3<bool> isReversed{};

  /// The image's axes along the reference's. It changes nothing unless both lie in a patient's world, with parallel
  /// axes.
  static AxisOrder between(const ImageInfo& image, const ImageInfo& reference);

  /// The same voxels at the same places, stored in this order.
  [[nodiscard]] ImageInfo appliedTo(const ImageInfo& image) const;

  bool operator==(const AxisOrder&) const = default;
};

/// Why two images do not share a grid, or nothing if they do. Corners may differ by a hundredth of a voxel, which
/// covers the rounding in files' headers.
std::optional<std::string> gridMismatch(const ImageInfo& image, const ImageInfo& reference);

}  // namespace voxloom
