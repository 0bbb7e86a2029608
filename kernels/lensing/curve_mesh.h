#pragma once

// A quadtree that is fine around each halo and along the zeros of the lens equation's two eigenvalues.

#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "kernels/lensing/images.h"

namespace voxloom::lensing {

/// Tangential and radial.
using Eigenvalues = std::array<double, 2>;

Eigenvalues eigenvaluesOf(const Ray<double>& ray);

class CurveMesh {
 public:
  /// In units of the finest cell, from the field's low corner.
  using Node = std::array<std::int32_t, 2>;

  struct Corner {
    Node node;
    Eigenvalues values;
  };

  CurveMesh(const Tracer& tracer, const Box& field, double step);

  [[nodiscard]] Place placeOf(Node node) const;
  /// For each leaf that a curve crosses, its corners and those of its finer neighbours, anticlockwise. Two leaves that
  /// touch therefore see the same crossings.
  [[nodiscard]] std::vector<std::vector<Corner>> crossedOutlines() const;

 private:
  struct Cell {
    Node low;
    std::int32_t side;

    [[nodiscard]] Node centre() const { return {low[0] + side / 2, low[1] + side / 2}; }
    [[nodiscard]] Cell quarter(int index) const {
      return {{low[0] + index % 2 * side / 2, low[1] + index / 2 * side / 2}, side / 2};
    }
  };

  struct Leaf {
    Cell cell;
    /// The side at which a curve through it is fine enough.
    double finest;
    bool isCrossed = false;
  };

  static constexpr std::int32_t coarsest = 1 << 24;

  [[nodiscard]] bool isInside(Node node) const;
  [[nodiscard]] std::unordered_set<std::uint64_t> cellsAroundHalos() const;
  void addLeaf(const Cell& cell, double finest);
  void evaluateNewNodes();
  void appendSide(const Corner& from, const Corner& to, std::vector<Corner>& outline) const;
  void outlineOf(const Cell& cell, std::vector<Corner>& outline) const;
  void examine(std::uint64_t key, std::vector<Cell>& divided);
  void wakeNeighbours(const Cell& divided);

  const Tracer& tracer_;
  Box field_;
  Node size_;
  Place unit_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::uint64_t, Eigenvalues> values_{&memory_};
  /// By their centres.
  std::pmr::unordered_map<std::uint64_t, Leaf> leaves_{&memory_};
  std::vector<Node> newNodes_;
  std::vector<std::uint64_t> toExamine_;
  std::vector<Cell> crossed_;
  std::vector<Corner> outline_;
};

}  // namespace voxloom::lensing
