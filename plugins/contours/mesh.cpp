// Surface nets (Gibson 1998): a vertex in each cube of voxel centres that the outline passes, and a face across each
// pair of voxels that it parts.

#include "plugins/contours/mesh.h"

#include <algorithm>

namespace voxloom::contours {
namespace {

using Quad = std::array<std::uint32_t, 4>;

class Net {
 public:
  explicit Net(const Image& mask)
      : voxels_(mask.readOnHost<std::uint8_t>()), size_(mask.info().region().size), none_(size_[0]) {
    numbers_.fill(std::vector((size_[0] + 1) * (size_[1] + 1), unset));
    // Voxel i is the far corner of cube i.
    for (Index z = 0; z <= size_[2]; ++z) {
      for (Index y = 0; y <= size_[1]; ++y) {
        addRow(y, z);
      }
    }
  }

  /// Moves each vertex towards its neighbours, but not out of its cube.
  void relax() {
    places = cubes_;
    for (int pass = 0; pass < 4; ++pass) {
      std::vector<std::array<float, 4>> sums(places.size());
      for (const Quad& quad : quads) {
        for (int corner = 0; corner < 4; ++corner) {
          std::array<float, 4>& sum = sums[quad.at(corner)];
          const Vector3<float>& next = places[quad.at((corner + 1) % 4)];
          sum = {sum[0] + next[0], sum[1] + next[1], sum[2] + next[2], sum[3] + 1};
        }
      }
      for (std::size_t vertex = 0; vertex < places.size(); ++vertex) {
        for (int axis = 0; axis < 3; ++axis) {
          const float centre = cubes_[vertex].at(axis);
          const float wanted = (places[vertex].at(axis) + sums[vertex].at(axis) / sums[vertex][3]) / 2;
          places[vertex].at(axis) = std::clamp(wanted, centre - 0.4F, centre + 0.4F);
        }
      }
    }
  }

  std::vector<Vector3<float>> places;
  std::vector<Quad> quads;

 private:
  static constexpr std::uint32_t unset = ~0U;

  [[nodiscard]] std::span<const std::uint8_t> rowAt(Index y, Index z) const {
    const bool exists = y >= 0 && z >= 0 && y < size_[1] && z < size_[2];
    return exists ? voxels_.subspan((z * size_[1] + y) * size_[0], size_[0]) : none_;
  }

  void addRow(Index y, Index z) {
    const std::span<const std::uint8_t> row = rowAt(y, z);
    const auto addDifferences = [&](int axis, std::span<const std::uint8_t> own, const std::uint8_t* before,
                                    Index first) {
      constexpr Index piece = 32;
      for (Index x = 0; x < std::ssize(own); ++x) {
        if (x % piece == 0 && x + piece <= std::ssize(own) && std::equal(&own[x], &own[x] + piece, before + x)) {
          x += piece - 1;
        } else if (own[x] != before[x]) {
          addFace({first + x, y, z}, axis, own[x] != 0);
        }
      }
    };
    addDifferences(0, row.first(1), none_.data(), 0);
    addDifferences(0, row.subspan(1), row.data(), 1);
    addDifferences(0, std::span(none_).first(1), &row.back(), size_[0]);
    addDifferences(1, row, rowAt(y - 1, z).data(), 0);
    addDifferences(2, row, rowAt(y, z - 1).data(), 0);
  }

  /// Between a voxel and the one before it.
  void addFace(const Vector3<Index>& voxel, int axis, bool isInside) {
    Quad& quad = quads.emplace_back();
    for (int corner = 0; corner < 4; ++corner) {
      Vector3<Index> cube = voxel;
      cube.at((axis + 1) % 3) += corner == 1 || corner == 2 ? 1 : 0;
      cube.at((axis + 2) % 3) += corner / 2;
      quad.at(isInside ? 3 - corner : corner) = vertexOf(cube);
    }
  }

  std::uint32_t vertexOf(const Vector3<Index>& cube) {
    std::uint32_t& number = numbers_.at(cube[2] % 2)[cube[1] * (size_[0] + 1) + cube[0]];
    const auto centre = [&](int axis) { return static_cast<float>(cube.at(axis)) - 0.5F; };
    if (number == unset || cubes_[number][2] != centre(2)) {
      number = static_cast<std::uint32_t>(cubes_.size());
      cubes_.push_back({centre(0), centre(1), centre(2)});
    }
    return number;
  }

  std::span<const std::uint8_t> voxels_;
  Vector3<Index> size_;
  std::vector<std::uint8_t> none_;
  /// Of the cubes in two layers.
  std::array<std::vector<std::uint32_t>, 2> numbers_;
  std::vector<Vector3<float>> cubes_;
};

}  // namespace

Summary Mesh::summary() const {
  return {{"vertices", std::to_string(vertices.size())}, {"triangles", std::to_string(triangles.size())}};
}

Mesh meshOf(const Image& mask) {
  const ImageInfo& info = mask.info();
  Net net(mask);
  net.relax();
  Mesh mesh;
  for (const Vector3<float>& place : net.places) {
    const auto along = [&](int axis) { return static_cast<double>(info.start.at(axis)) + place.at(axis); };
    mesh.vertices.push_back(info.geometry.worldAt({along(0), along(1), along(2)}));
  }
  const bool isMirrored = determinant(info.geometry.direction) < 0;
  for (auto [a, b, c, d] : net.quads) {
    if (isMirrored) {
      std::swap(b, d);
    }
    mesh.triangles.insert(mesh.triangles.end(), {{a, b, c}, {a, c, d}});
  }
  return mesh;
}

}  // namespace voxloom::contours
