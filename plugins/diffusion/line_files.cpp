// Streamlines as MRtrix's .tck, which is in RAS, and as VTK's PolyData, in LPS.

#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <fstream>
#include <numeric>

#include "framework/data/text.h"
#include "framework/io/gzip.h"
#include "framework/plugin/loader.h"
#include "plugins/diffusion/filters.h"
#include "plugins/diffusion/lines.h"
#include "plugins/diffusion/measurements.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;
using Point = Vector3<float>;

static_assert(std::endian::native == std::endian::little);

/// Calls `point(lps)` for each row, and `end()` after each line.
template <class AtPoint, class AtEnd>
void walk(const Data& data, const AtPoint& point, const AtEnd& end) {
  const auto& table = static_cast<const Table&>(data);
  if (table.find("object") == nullptr || table.find(Lines::axisNames[2]) == nullptr ||
      table.shape() == Table::Shape::Polygons) {
    throw Error("it takes lines with the columns object, world_x, world_y and world_z, as tracking gives them");
  }
  const Table::Numbers& objects = table.numbers("object");
  const std::array axes{&table.numbers(Lines::axisNames[0]), &table.numbers(Lines::axisNames[1]),
                        &table.numbers(Lines::axisNames[2])};
  for (std::size_t row = 0; row < objects.size(); ++row) {
    const Vector3<double> place{(*axes[0])[row], (*axes[1])[row], (*axes[2])[row]};
    if (!std::isfinite(dot(place, place))) {
      throw Error(std::format("row {} has no finite point", row + 1));
    }
    point(place);
    if (row + 1 == objects.size() || objects[row + 1] != objects[row]) {
      end();
    }
  }
}

Point asFloats(const Vector3<double>& point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

template <class Range>
Piece pieceOf(const Range& range) {
  return Piece(std::as_bytes(std::span(range)));
}

void writeTck(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  std::vector<Point> points;
  points.reserve(static_cast<const Table&>(data).rows() / 2 * 3);
  Index count = 0;
  walk(
      data, [&](const Vector3<double>& point) { points.push_back(asFloats(betweenLpsAndRas(point))); },
      [&] {
        points.push_back({NAN, NAN, NAN});
        ++count;
      });
  points.push_back({INFINITY, INFINITY, INFINITY});
  constexpr std::size_t headerBytes = 128;
  std::string header =
      std::format("mrtrix tracks\ndatatype: Float32LE\ncount: {}\nfile: . {}\nEND\n", count, headerBytes);
  header.resize(headerBytes);
  writeBytes(path, {pieceOf(header), pieceOf(points)}, false);
}

template <class T>
Table readTckPoints(std::ifstream& file, bool isSwapped, std::uintmax_t bytes) {
  Lines lines;
  lines.reserve(bytes / sizeof(Vector3<T>));
  std::array<char, sizeof(Vector3<T>)> raw{};
  while (file.read(raw.data(), raw.size())) {
    for (auto value = raw.begin(); isSwapped && value != raw.end(); value += sizeof(T)) {
      std::reverse(value, value + sizeof(T));
    }
    const auto [x, y, z] = std::bit_cast<Vector3<T>>(raw);
    if (std::isinf(x)) {
      return std::move(lines).table();
    }
    std::isnan(x) ? lines.endLine() : lines.add(betweenLpsAndRas({x, y, z}));
  }
  throw Error("it is cut short, or still being written");
}

DataPtr readTck(const fs::path& path, const Warn& /*warn*/) {
  std::ifstream file(path, std::ios::binary);
  std::string start(std::min<std::uintmax_t>(fs::file_size(path), 1 << 20), 0);
  file.read(start.data(), std::ssize(start));
  std::map<std::string_view, std::string_view> fields;
  for (const std::string_view line : split(std::string_view(start).substr(0, start.find("\nEND")), "\n")) {
    const std::size_t colon = std::min(line.find(':'), line.size() - 1);
    fields[trim(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  const std::string type = lowerCase(fields["datatype"]);
  const double offset = fields["file"].starts_with(". ") ? parseNumber(trim(fields["file"].substr(2))).value_or(0) : 0;
  if (!start.starts_with("mrtrix tracks") || !(type.starts_with("float32") || type.starts_with("float64")) ||
      !(offset > 0 && offset <= static_cast<double>(fs::file_size(path)))) {
    throw Error("it has no header of MRtrix's tracks, with a datatype of floats and the offset of its points");
  }
  file.seekg(static_cast<std::streamoff>(offset));
  return share((type.starts_with("float32") ? readTckPoints<float> : readTckPoints<double>)(file, type.ends_with("be"),
                                                                                            fs::file_size(path)));
}

void writeVtp(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  std::vector<Point> points;
  std::vector<Index> ends;
  walk(
      data, [&](const Vector3<double>& point) { points.push_back(asFloats(point)); },
      [&] { ends.push_back(std::ssize(points)); });
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  const std::array bytes{pieceOf(points).size, pieceOf(order).size, pieceOf(ends).size};
  const auto lengthOf = [&](int array) { return pieceOf(std::span(bytes).subspan(array, 1)); };
  // The field SPACE spells LPS, for 3D Slicer.
  const std::string head = std::format(R"(<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData><FieldData><Array type="String" Name="SPACE" NumberOfTuples="1" format="ascii">76 80 83 0</Array></FieldData>
<Piece NumberOfPoints="{}" NumberOfLines="{}">
<Points><DataArray type="Float32" NumberOfComponents="3" format="appended" offset="0"/></Points>
<Lines><DataArray type="Int64" Name="connectivity" format="appended" offset="{}"/>
<DataArray type="Int64" Name="offsets" format="appended" offset="{}"/></Lines>
</Piece></PolyData>
<AppendedData encoding="raw">
_)",
                                       points.size(), ends.size(), 8 + bytes[0], 16 + bytes[0] + bytes[1]);
  constexpr std::string_view tail = "\n</AppendedData>\n</VTKFile>\n";
  writeBytes(path,
             {pieceOf(head), lengthOf(0), pieceOf(points), lengthOf(1), pieceOf(order), lengthOf(2), pieceOf(ends),
              pieceOf(tail)},
             false);
}

}  // namespace

std::vector<FileFormat> lineFormats() {
  const std::string type(Table::typeName);
  FileFormat polyData{.name = "VTK lines", .type = type, .endings = {".vtp"}, .write = writeVtp};
#ifdef VOXLOOM_WITH_VTK
  static const int inThisPlugin = 0;
  polyData.read = loadedOnFirstUse(polyData, &inThisPlugin, "diffusion/vtk.so").read;
#endif
  return {{.name = "MRtrix tracks", .type = type, .endings = {".tck"}, .read = readTck, .write = writeTck}, polyData};
}

}  // namespace voxloom::diffusion
