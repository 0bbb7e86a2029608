#include "plugins/contours/outlines.h"

#include <algorithm>
#include <format>
#include <map>

#include "framework/data/sky.h"
#include "kernels/core/error.h"

namespace voxloom::contours {
namespace {

/// Without the points that rounding put on a neighbour, or on a spike of no width.
Ring cleaned(Ring ring) {
  for (std::size_t index = 0, checked = 0; ring.size() > 2 && checked < ring.size(); index %= ring.size()) {
    if (foldsBack(ring[index], ring[(index + ring.size() - 1) % ring.size()], ring[(index + 1) % ring.size()])) {
      ring.erase(ring.begin() + static_cast<Index>(index));
      checked = 0;
    } else {
      ++index;
      ++checked;
    }
  }
  return ring;
}

void requireSimple(const Rings& rings) {
  const std::vector<Edge> edges = edgesOf(rings);
  for (std::size_t first = 0, start = 0, ring = 0; first < edges.size(); ++first) {
    if (first == start + rings[ring].size()) {
      start += rings[ring++].size();
    }
    const std::size_t last = start + rings[ring].size() - 1;
    for (std::size_t second = first + (first == last ? 1 : 2); second < edges.size(); ++second) {
      if ((first != start || second != last) && meet(edges[first], edges[second])) {
        throw Error(std::format("the outline in 'start' crosses or touches itself, on its edge from {}, {}",
                                edges[first].from.x, edges[first].from.y));
      }
    }
  }
}

}  // namespace

std::vector<Edge> edgesOf(const Rings& rings) {
  std::vector<Edge> edges;
  for (const Ring& ring : rings) {
    for (std::size_t index = 0; index < ring.size(); ++index) {
      edges.push_back({ring[index], ring[(index + 1) % ring.size()]});
    }
  }
  return edges;
}

Rings shifted(Rings rings, Point by) {
  for (Ring& ring : rings) {
    std::ranges::for_each(ring, [&](Point& point) { point = {point.x + by.x, point.y + by.y}; });
  }
  return rings;
}

Region boundsOf(const Rings& rings) {
  Bounds bounds(rings.front().front());
  for (const Edge& edge : edgesOf(rings)) {
    bounds = bounds.with(edge.from);
  }
  return {{bounds.low.x, bounds.low.y, 0}, {bounds.high.x - bounds.low.x, bounds.high.y - bounds.low.y, 1}};
}

Ring ovalIn(Edge box) {
  Ring ring;
  for (int index = 0; index < nodesInOval(box); ++index) {
    ring.push_back(nodeOfOval(box, index));
  }
  return ring;
}

Index twiceAreaOf(const Ring& ring) {
  Index area = 0;
  for (const auto [from, to] : edgesOf({ring})) {
    area += Index{from.x + to.x} * (to.y - from.y);
  }
  return area;
}

bool encloses(const Ring& ring, Point point) {
  bool inside = false;
  for (std::size_t index = 0; index < ring.size(); ++index) {
    inside = inside != passesRight({ring[index], ring[(index + 1) % ring.size()]}, point);
  }
  return inside;
}

Rings ringsIn(const Table& table, const ImageInfo& image) {
  constexpr std::size_t mostNodes = 8192;
  if (table.rows() > mostNodes) {
    throw Error(std::format("'start' has {} points, over the limit of {}", table.rows(), mostNodes));
  }
  const auto cornerAt = [&](std::size_t row, int axis) {
    const double place = table.numbers(axis == 0 ? "x" : "y")[row] - static_cast<double>(image.start.at(axis));
    if (!std::isfinite(place)) {
      throw Error(std::format("row {} of 'start' has no position", row + 1));
    }
    return static_cast<int>(std::lround(std::clamp(place, 0.0, static_cast<double>(image.size.at(axis)))));
  };
  const auto cell = [&](const char* name, std::size_t row) {
    return table.find(name) == nullptr ? "" : table.find(name)->text(row);
  };
  std::map<std::pair<std::string, std::string>, Ring> given;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    given[{cell("object", row), cell("ring", row)}].push_back({cornerAt(row, 0), cornerAt(row, 1)});
  }
  Rings rings;
  for (const auto& [name, ring] : given) {
    if (rings.emplace_back(cleaned(ring)).size() < 3) {
      throw Error("an outline in 'start' encloses nothing of the image; give three or more points, in pixels");
    }
  }
  requireSimple(rings);
  for (Ring& ring : rings) {
    const auto around = [&](const Ring& other) { return &other != &ring && encloses(other, ring.front()); };
    if ((std::ranges::count_if(rings, around) % 2 == 0) != (twiceAreaOf(ring) > 0)) {
      std::ranges::reverse(ring);
    }
    std::ranges::rotate(ring, std::ranges::min_element(ring, {}, [](Point at) { return std::pair{at.y, at.x}; }));
  }
  return rings;
}

Table tableOf(const std::vector<Outline>& outlines, const ImageInfo& image) {
  constexpr std::array names{"object", "ring", "x", "y", "z", "world_x", "world_y", "world_z"};
  std::array<Table::Numbers, names.size()> cells;
  for (const auto& [rings, object, slice] : outlines) {
    for (std::size_t ring = 0; ring < rings.size(); ++ring) {
      for (const Point point : rings[ring]) {
        const auto x = static_cast<double>(image.start[0] + point.x);
        const auto y = static_cast<double>(image.start[1] + point.y);
        const auto z = static_cast<double>(image.start[2] + slice);
        const Vector3<double> world = image.geometry.worldAt({x - 0.5, y - 0.5, z});
        const std::array row{
            static_cast<double>(object), static_cast<double>(ring), x, y, z, world[0], world[1], world[2]};
        for (std::size_t column = 0; column < row.size(); ++column) {
          cells.at(column).push_back(row.at(column));
        }
      }
    }
  }
  std::vector<Table::Column> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (image.axes > 2 || !std::string_view(names.at(column)).ends_with('z')) {
      columns.push_back({names.at(column), std::move(cells.at(column))});
    }
  }
  return Table(std::move(columns), Table::Shape::Polygons,
               image.chart == nullptr || isCelestial(image) ? "" : image.chart->otherFrame);
}

}  // namespace voxloom::contours
