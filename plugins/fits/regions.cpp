#include "plugins/fits/regions.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "framework/data/table.h"
#include "framework/data/text.h"

namespace voxloom::fits {
namespace {

std::string cellOf(const Table& table, std::string_view name, std::size_t row) {
  return table.find(name) == nullptr ? "" : table.find(name)->text(row);
}

/// ds9 has no escapes, and ends a region at a semicolon or a line's end.
std::string labelOf(std::string text) {
  std::ranges::replace_if(
      text,
      [](char letter) {
        return std::string_view("{};\\").find(letter) != std::string::npos || (letter >= 0 && letter < ' ');
      },
      '_');
  return text.empty() ? "" : std::format(" text={{{}}}", text);
}

std::string outlineOf(std::span<const std::string> points, bool closed, bool isRadial) {
  const std::string_view style = isRadial ? " # color=cyan" : "";
  const bool repeatsFirst = points.size() > 3 && points.front() == points.back();
  if ((closed || repeatsFirst) && points.size() > 2) {
    return std::format("polygon({}){}\n", join(points.first(points.size() - (repeatsFirst ? 1 : 0)), ","), style);
  }
  std::string lines;
  for (std::size_t i = 1; i < points.size(); ++i) {
    lines += std::format("line({},{}){}\n", points[i - 1], points[i], style);
  }
  return lines;
}

std::string formatRegions(const Table& table) {
  const bool onSky = table.find("ra") != nullptr && table.find("dec") != nullptr;
  const Table::Numbers& x = table.numbers(onSky ? "ra" : "x");
  const Table::Numbers& y = table.numbers(onSky ? "dec" : "y");
  const bool isPolygons = table.shape() == Table::Shape::Polygons;
  // A CSV of curves no longer says that it holds lines.
  const bool isOutlines = isPolygons || table.shape() == Table::Shape::Lines ||
                          (table.find("object") != nullptr && table.find("kind") != nullptr);
  // ds9's first pixel is centred on 1.
  const double firstPixel = isPolygons ? 0.5 : 1;
  const double shift = onSky ? 0 : firstPixel;
  const std::string_view label = table.find("id") != nullptr ? "id" : "name";
  const auto outlineAt = [&](std::size_t row) {
    return std::pair{cellOf(table, "object", row), cellOf(table, "ring", row)};
  };

  std::string text = std::format("# Region file format: DS9 version 4.1\n{}\n", onSky ? "fk5" : "image");
  std::vector<std::string> points;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (std::isfinite(x[row] + y[row])) {
      points.push_back(std::format("{:.9f},{:.9f}", x[row] + shift, y[row] + shift));
    }
    if (points.empty() || (isOutlines && row + 1 < table.rows() && outlineAt(row + 1) == outlineAt(row))) {
      continue;
    }
    text += isOutlines
                ? outlineOf(points, isPolygons, cellOf(table, "kind", row) == "radial")
                : std::format("point({}) # point=circle{}\n", points.front(), labelOf(cellOf(table, label, row)));
    points.clear();
  }
  return text;
}

}  // namespace

FileFormat regionFormat() {
  return {.name = "ds9 regions",
          .type = std::string(Table::typeName),
          .endings = {".reg"},
          .write = [](const Data& data, const std::filesystem::path& path, const Warn&) {
            writeTextFile(path, formatRegions(static_cast<const Table&>(data)));
          }};
}

}  // namespace voxloom::fits
