#include <cmath>
#include <format>
#include <map>

#include "framework/data/text.h"
#include "plugins/contours/filters.h"

namespace voxloom::contours {
namespace {

using Position = Vector3<double>;
/// Its last position is its first.
using Loop = std::vector<Position>;

/// Along the two axes that the loop spans best, which for a picture are x and y.
struct Plane {
  int u = 0;
  int v = 1;

  [[nodiscard]] double areaOf(const Loop& loop) const {
    double area = 0;
    for (std::size_t i = 1; i < loop.size(); ++i) {
      area += (loop[i].at(u) + loop[i - 1].at(u) - 2 * loop[0].at(u)) * (loop[i].at(v) - loop[i - 1].at(v)) / 2;
    }
    return area;
  }

  /// By the middle of the inner one's first edge, since rings may share points.
  [[nodiscard]] bool encloses(const Loop& outer, const Loop& inner) const {
    const double x = (inner[0].at(u) + inner[1].at(u)) / 2;
    const double y = (inner[0].at(v) + inner[1].at(v)) / 2;
    bool inside = false;
    for (std::size_t i = 1; i < outer.size(); ++i) {
      const Position& a = outer[i - 1];
      const Position& b = outer[i];
      const bool spans = (a.at(v) > y) != (b.at(v) > y);
      inside = inside != (spans && x < a.at(u) + (y - a.at(v)) / (b.at(v) - a.at(v)) * (b.at(u) - a.at(u)));
    }
    return inside;
  }
};

/// Each outer ring with its holes, in the directions of RFC 7946.
std::vector<std::vector<Loop>> polygonsOf(std::vector<Loop> loops) {
  const Plane plane = std::ranges::max({Plane{0, 1}, Plane{1, 2}, Plane{2, 0}}, {},
                                       [&](Plane each) { return std::abs(each.areaOf(loops.front())); });
  std::ranges::stable_sort(loops, std::greater(), [&](const Loop& loop) { return std::abs(plane.areaOf(loop)); });
  std::vector<std::vector<Loop>> polygons;
  for (Loop& loop : loops) {
    const auto isAround = [&](const Loop& other) { return plane.encloses(other, loop); };
    const auto owner =
        std::ranges::find_if(polygons, [&](const auto& rings) { return std::ranges::count_if(rings, isAround) == 1; });
    if ((plane.areaOf(loop) > 0) != (owner == polygons.end())) {
      std::ranges::reverse(loop);
    }
    (owner == polygons.end() ? polygons.emplace_back() : *owner).push_back(std::move(loop));
  }
  return polygons;
}

std::string formatGeoJson(const Table& table) {
  if (table.shape() != Table::Shape::Polygons) {
    throw Error("GeoJSON is written from polygons, with the columns object, ring, x and y; save this table as .csv");
  }
  const std::string prefix = table.find("world_x") == nullptr ? "" : "world_";
  const bool hasZ = table.find(prefix + "z") != nullptr;
  const auto cell = [&](const std::string& name, std::size_t row) {
    const double value = table.find(name) == nullptr ? 0 : table.numbers(name)[row];
    if (!std::isfinite(value)) {
      throw Error(std::format("row {} has no '{}'", row + 1, name));
    }
    return value;
  };
  std::map<double, std::map<double, Loop>> objects;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    objects[cell("object", row)][cell("ring", row)].push_back(
        {cell(prefix + "x", row), cell(prefix + "y", row), cell(prefix + "z", row)});
  }
  const auto listOf = [](const auto& items, const auto& show) { return "[" + join(items, ",", show) + "]"; };
  const auto positionText = [&](const Position& at) { return listOf(std::span(at).first(hasZ ? 3 : 2), numberText); };
  const auto polygonText = [&](const std::vector<Loop>& rings) {
    return listOf(rings, [&](const Loop& loop) { return listOf(loop, positionText); });
  };
  const auto featureText = [&](const auto& object) {
    std::vector<Loop> loops;
    for (const auto& [ring, loop] : object.second) {
      loops.emplace_back(loop).push_back(loop.front());
    }
    const auto polygons = polygonsOf(std::move(loops));
    return std::format(
        R"({{"type":"Feature","properties":{{"object":{}}},"geometry":{{"type":"{}","coordinates":{}}}}})",
        object.first, polygons.size() == 1 ? "Polygon" : "MultiPolygon",
        polygons.size() == 1 ? polygonText(polygons.front()) : listOf(polygons, polygonText));
  };
  // Without it readers take the numbers for degrees of WGS 84. The member is from GeoJSON of 2008, and GDAL heeds it.
  const bool isProjected = table.frame().starts_with("EPSG:") && table.frame() != "EPSG:4326";
  const std::string system =
      isProjected ? std::format(R"("crs":{{"type":"name","properties":{{"name":"urn:ogc:def:crs:EPSG::{}"}}}},)",
                                table.frame().substr(5))
                  : "";
  return std::format("{{\"type\":\"FeatureCollection\",{}\"features\":[\n{}\n]}}\n", system,
                     join(objects, ",\n", featureText));
}

}  // namespace

FileFormat geoJsonFormat() {
  return {.name = "GeoJSON",
          .type = std::string(Table::typeName),
          .endings = {".geojson"},
          .write = [](const Data& data, const std::filesystem::path& path, const Warn&) {
            writeTextFile(path, formatGeoJson(static_cast<const Table&>(data)));
          }};
}

}  // namespace voxloom::contours
