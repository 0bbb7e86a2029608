#pragma once

#include <vector>

#include "kernels/contours/geometry.h"
#include "kernels/contours/levels.h"

namespace voxloom::contours {

/// Straight borders between regions, which meet only at their ends.
class PlanarGraph {
 public:
  struct Link {
    int from;
    int to;
    /// The regions on its two sides, as in a Border. It is gone if they are the same.
    int inner;
    int outer;
    /// What it adds to the inner one, and takes from the outer.
    Sums sums;

    [[nodiscard]] int otherEnd(int node) const { return node == from ? to : from; }
  };

  struct Vertex {
    Point at;
    std::vector<int> links;
    /// Whether it had nowhere better to go, and nothing beside it has changed since.
    bool isQuiet = false;
  };

  /// A lattice of square cells. Its links have no sums yet.
  PlanarGraph(Point size, int cellSide);

  [[nodiscard]] int cellCount() const { return cellCount_; }
  [[nodiscard]] Edge edgeOf(const Link& link) const { return {nodes[link.from].at, nodes[link.to].at}; }
  /// With that node elsewhere.
  [[nodiscard]] Edge edgeOf(const Link& link, int node, Point at) const {
    return {link.from == node ? at : nodes[link.from].at, link.to == node ? at : nodes[link.to].at};
  }

  /// Drops the links that are gone.
  void tidy();
  /// Joins the two links of a node into its first, with those sums.
  void bypass(int node, const Sums& sums);
  /// For `mayMove`, while no node goes further than that from where it is now.
  void index(int reach);
  /// Whether the node keeps the graph planar and its regions in their places. Onto a neighbour means bypassing it.
  [[nodiscard]] bool mayMove(int node, Point to) const;

  std::vector<Vertex> nodes;
  std::vector<Link> links;

 private:
  static constexpr int bucketSide = 32;

  template <class Use>
  void forEachBucket(const Bounds& bounds, int margin, const Use& use) const;
  [[nodiscard]] bool staysOnFrame(Point from, Point to) const;
  [[nodiscard]] bool obstructs(const Link& other, int node, Point to) const;

  Point size_;
  int cellCount_;
  std::vector<std::vector<int>> buckets_;
};

}  // namespace voxloom::contours
