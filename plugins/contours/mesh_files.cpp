#include <algorithm>
#include <cmath>
#include <format>

#include "framework/data/text.h"
#include "plugins/contours/mesh.h"

namespace voxloom::contours {
namespace {

template <class T>
void append(std::string& bytes, const T& value) {
  const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
  bytes.append(raw.begin(), raw.end());
}

std::string binaryStl(const Mesh& mesh) {
  std::string bytes = std::format("{:<80}", "Voxloom mesh. SPACE=LPS");
  append(bytes, static_cast<std::uint32_t>(mesh.triangles.size()));
  const auto appendFloats = [&](const Vector3<double>& vector, double scale) {
    std::ranges::for_each(vector, [&](double value) { append(bytes, static_cast<float>(value * scale)); });
  };
  for (const auto& triangle : mesh.triangles) {
    const auto side = [&](int corner) {
      Vector3<double> apart{};
      std::ranges::transform(mesh.vertices[triangle.at(corner)], mesh.vertices[triangle[0]], apart.begin(),
                             std::minus());
      return apart;
    };
    const Vector3<double> normal = cross(side(1), side(2));
    appendFloats(normal, 1 / std::max(std::sqrt(dot(normal, normal)), 1e-300));
    std::ranges::for_each(triangle, [&](std::uint32_t vertex) { appendFloats(mesh.vertices[vertex], 1); });
    append(bytes, std::uint16_t{0});
  }
  return bytes;
}

std::string polyData(const Mesh& mesh) {
  const auto linesOf = [](const auto& triples) {
    return join(triples, "\n", [](const auto& each) { return std::format("{} {} {}", each[0], each[1], each[2]); });
  };
  std::size_t end = 0;
  return std::format(R"(<?xml version="1.0"?>
<VTKFile type="PolyData" version="0.1">
<PolyData><Piece NumberOfPoints="{}" NumberOfPolys="{}">
<Points><DataArray type="Float64" NumberOfComponents="3" format="ascii">
{}
</DataArray></Points>
<Polys><DataArray type="Int64" Name="connectivity" format="ascii">
{}
</DataArray><DataArray type="Int64" Name="offsets" format="ascii">
{}
</DataArray></Polys>
</Piece></PolyData>
</VTKFile>
)",
                     mesh.vertices.size(), mesh.triangles.size(), linesOf(mesh.vertices), linesOf(mesh.triangles),
                     join(mesh.triangles, "\n", [&](const auto&) { return std::to_string(end += 3); }));
}

FileFormat formatOf(std::string name, std::string ending, std::string (*contentsOf)(const Mesh&)) {
  return {.name = std::move(name),
          .type = std::string(Mesh::typeName),
          .endings = {std::move(ending)},
          .write = [contentsOf](const Data& data, const std::filesystem::path& path, const Warn&) {
            writeTextFile(path, contentsOf(static_cast<const Mesh&>(data)));
          }};
}

}  // namespace

std::vector<FileFormat> meshFormats() {
  return {formatOf("STL", ".stl", binaryStl), formatOf("VTK PolyData", ".vtp", polyData)};
}

}  // namespace voxloom::contours
