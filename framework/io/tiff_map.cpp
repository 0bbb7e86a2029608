#include "framework/io/tiff_map.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr std::string_view metadataKey = "geotiff";
constexpr std::uint32_t scaleTag = 33550;
constexpr std::uint32_t tiePointsTag = 33922;
constexpr std::uint32_t matrixTag = 34264;
constexpr std::uint32_t keysTag = 34735;
constexpr std::uint32_t keyNumbersTag = 34736;
constexpr std::uint32_t keyTextsTag = 34737;

struct MapTags {
  std::vector<std::uint16_t> keys;
  std::vector<double> numbers;
  std::string texts;
  /// Six numbers each. With them the image's world is the file's pixels, since they give no one affine placement.
  std::vector<double> controlPoints;

  /// 0 if it is not there.
  [[nodiscard]] int key(std::uint16_t id) const {
    for (std::size_t entry = 4; entry + 3 < keys.size(); entry += 4) {
      if (keys[entry] == id && keys[entry + 1] == 0) {
        return keys[entry + 3];
      }
    }
    return 0;
  }

  /// The raster coordinate of the first pixel's centre.
  [[nodiscard]] double centre() const { return key(1025) == 2 ? 0 : 0.5; }
  [[nodiscard]] bool isInDegrees() const { return key(1024) == 2; }

  /// A file may leave its unit to its EPSG code. Those of WGS 84's UTM and polar zones and of web maps are known.
  [[nodiscard]] bool isInMetres() const {
    constexpr int metre = 9001;
    const int code = key(3072);
    const bool isZone = (code / 100 == 326 || code / 100 == 327) && code % 100 >= 1 && code % 100 <= 61;
    return key(3076) == 0 ? isZone || code == 3857 : key(3076) == metre;
  }
};

/// x and y on the map, from the column, the row and 1.
using Placement = std::array<Vector3<double>, 2>;

void place(ImageInfo& info, const Placement& placement, const MapTags& tags) {
  Geometry& geometry = info.geometry;
  for (int axis = 0; axis < 2; ++axis) {
    geometry.spacing[axis] = std::hypot(placement[0][axis], placement[1][axis]);
    geometry.origin[axis] = dot(placement[axis], {tags.centre(), tags.centre(), 1});
    for (int row = 0; row < 2; ++row) {
      geometry.direction[row][axis] = placement[row][axis] / geometry.spacing[axis];
    }
  }
  if (!(std::abs(determinant(geometry.direction)) > 1e-6) || !std::isfinite(dot(geometry.origin, geometry.origin))) {
    throw Error("its place on the map is singular or not finite");
  }
  geometry.unit = tags.isInMetres() ? "m" : "";
  geometry.unit = tags.isInDegrees() ? "deg" : geometry.unit;
  geometry.located = true;
  constexpr int userDefined = 32767;
  const int code = tags.key(tags.isInDegrees() ? 2048 : 3072);
  info.chart =
      std::make_shared<Chart>(Chart{.describe =
                                        [inDegrees = tags.isInDegrees()](const Vector3<double>& world) {
                                          return inDegrees ? std::format("lon {:.7f}, lat {:.7f}", world[0], world[1])
                                                           : std::format("E {:.2f}, N {:.2f}", world[0], world[1]);
                                        },
                                    .otherFrame = code > 0 && code < userDefined ? std::format("EPSG:{}", code) : ""});
}

/// Its six lines are x and y of a step along the row, of a step down, and of the first pixel's centre.
std::optional<Placement> worldFileBeside(const std::filesystem::path& image, const MapTags& tags) {
  for (const char* ending : {".tfw", ".TFW", ".tifw", ".wld"}) {
    const std::filesystem::path path = std::filesystem::path(image).replace_extension(ending);
    if (!std::filesystem::is_regular_file(path)) {
      continue;
    }
    const std::string text = readTextFile(path, 1 << 16);
    std::vector<double> n;
    for (const std::string_view word : split(text, " \t\r\n")) {
      std::string number(word);
      std::ranges::replace(number, ',', '.');
      n.push_back(parseNumber(number).value_or(NAN));
    }
    if (n.size() != 6 || !std::isfinite(std::reduce(n.begin(), n.end()))) {
      throw Error(std::format("its world file, {}, is not six numbers", path.filename().string()));
    }
    return Placement{
        {{n[0], n[2], n[4] - tags.centre() * (n[0] + n[2])}, {n[1], n[3], n[5] - tags.centre() * (n[1] + n[3])}}};
  }
  return std::nullopt;
}

std::vector<double> controlPointsOn(const ImageInfo& info, const MapTags& tags) {
  const Geometry& geometry = info.geometry;
  const Vector3<double> origin = geometry.worldOf(info.start);
  std::vector<double> points = tags.controlPoints;
  for (std::size_t first = 0; first + 5 < points.size(); first += 6) {
    const double x = points[first] - tags.centre() - origin[0];
    const double y = points[first + 1] - tags.centre() - origin[1];
    for (int axis = 0; axis < 2; ++axis) {
      points[first + axis] =
          (x * geometry.direction[0][axis] + y * geometry.direction[1][axis]) / geometry.spacing[axis] + tags.centre();
    }
  }
  return points;
}

}  // namespace

void readMap(const TiffFile& file, ImageInfo& info) {
  MapTags tags{.keys = file.array<std::uint16_t>(keysTag, TIFF_SHORT),
               .numbers = file.array<double>(keyNumbersTag, TIFF_DOUBLE),
               .texts = file.text(keyTextsTag)};
  const std::vector<double> scale = file.array<double>(scaleTag, TIFF_DOUBLE);
  const std::vector<double> ties = file.array<double>(tiePointsTag, TIFF_DOUBLE);
  if (const std::vector<double> m = file.array<double>(matrixTag, TIFF_DOUBLE); m.size() == 16) {
    place(info, {{{m[0], m[1], m[3]}, {m[4], m[5], m[7]}}}, tags);
  } else if (scale.size() >= 2 && ties.size() >= 6) {
    place(info, {{{scale[0], 0, ties[3] - ties[0] * scale[0]}, {0, -scale[1], ties[4] + ties[1] * scale[1]}}}, tags);
  } else if (ties.size() >= 6) {
    tags.controlPoints = ties;
    info.geometry = {};
  } else if (const std::optional<Placement> placement = worldFileBeside(TIFFFileName(file.get()), tags)) {
    place(info, *placement, tags);
  } else {
    return;
  }
  info.metadata.emplace(metadataKey, tags);
}

bool isOnMap(const ImageInfo& info) { return info.metadata.contains(metadataKey); }

void writeMap(TiffFile& file, const ImageInfo& info) {
  const auto& tags = std::any_cast<const MapTags&>(info.metadata.find(metadataKey)->second);
  file.setArray(keysTag, TIFF_SHORT, tags.keys);
  file.setArray(keyNumbersTag, TIFF_DOUBLE, tags.numbers);
  file.setText(keyTextsTag, tags.texts);
  if (!tags.controlPoints.empty()) {
    file.setArray(tiePointsTag, TIFF_DOUBLE, controlPointsOn(info, tags));
    return;
  }
  Placement placement{};
  for (int row = 0; row < 2; ++row) {
    for (int axis = 0; axis < 2; ++axis) {
      placement[row][axis] = info.geometry.direction[row][axis] * info.geometry.spacing[axis];
    }
    placement[row][2] =
        info.geometry.worldOf(info.start)[row] - tags.centre() * (placement[row][0] + placement[row][1]);
  }
  const auto& [x, y] = placement;
  if (x[1] == 0 && y[0] == 0 && x[0] > 0 && y[1] < 0) {
    file.setArray<double>(scaleTag, TIFF_DOUBLE, {x[0], -y[1], 0});
    file.setArray<double>(tiePointsTag, TIFF_DOUBLE, {0, 0, 0, x[2], y[2], 0});
  } else {
    file.setArray<double>(matrixTag, TIFF_DOUBLE, {x[0], x[1], 0, x[2], y[0], y[1], 0, y[2], 0, 0, 0, 0, 0, 0, 0, 1});
  }
}

}  // namespace voxloom
