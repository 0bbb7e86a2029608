#pragma once

// Nodes are pixel corners, with y down. A ring that runs clockwise on the screen encloses; the other way it is a hole.

#include <array>
#include <cmath>
#include <vector>

#include "kernels/core/portable.h"

namespace voxloom::contours {

struct alignas(8) Point {
  int x;
  int y;

  VOXLOOM_ANYWHERE bool operator==(const Point& other) const { return x == other.x && y == other.y; }
};

inline Point pointOf(const std::array<Index, 3>& index) {
  return {static_cast<int>(index[0]), static_cast<int>(index[1])};
}

using Ring = std::vector<Point>;

struct Edge {
  Point from;
  Point to;

  [[nodiscard]] VOXLOOM_ANYWHERE int across() const { return to.x > from.x ? to.x - from.x : from.x - to.x; }
  [[nodiscard]] VOXLOOM_ANYWHERE int down() const { return to.y > from.y ? to.y - from.y : from.y - to.y; }
  [[nodiscard]] VOXLOOM_ANYWHERE double length() const {
    return std::sqrt(static_cast<double>(Index{across()} * across() + Index{down()} * down()));
  }
};

struct Bounds {
  Point low;
  Point high;

  VOXLOOM_ANYWHERE explicit Bounds(Point point) : low(point), high(point) {}

  [[nodiscard]] VOXLOOM_ANYWHERE Bounds with(Point point) const {
    Bounds grown = *this;
    grown.low = {point.x < low.x ? point.x : low.x, point.y < low.y ? point.y : low.y};
    grown.high = {point.x > high.x ? point.x : high.x, point.y > high.y ? point.y : high.y};
    return grown;
  }

  [[nodiscard]] VOXLOOM_ANYWHERE bool touches(const Bounds& other) const {
    return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y && other.low.y <= high.y;
  }
};

/// The ring that starts in a box is an octagon, or the box itself if that is small.
VOXLOOM_ANYWHERE int nodesInOval(Edge box) { return box.across() < 4 || box.down() < 4 ? 4 : 8; }

VOXLOOM_ANYWHERE Point nodeOfOval(Edge box, int index) {
  const bool isSmall = nodesInOval(box) == 4;
  const int corner = isSmall ? index : (index + 1) / 2 % 4;
  const bool isRight = corner == 1 || corner == 2;
  Point at{isRight ? box.to.x : box.from.x, corner > 1 ? box.to.y : box.from.y};
  if (!isSmall && index % 4 < 2) {
    at.x += (isRight ? -3 : 3) * box.across() / 10;
  } else if (!isSmall) {
    at.y += (corner > 1 ? -3 : 3) * box.down() / 10;
  }
  return at;
}

/// 1 if c lies clockwise of the way from a to b, -1 if anticlockwise, and else 0.
VOXLOOM_ANYWHERE int turnOf(Point a, Point b, Point c) {
  const Index area = Index{b.x - a.x} * (c.y - a.y) - Index{b.y - a.y} * (c.x - a.x);
  return static_cast<int>(area > 0) - static_cast<int>(area < 0);
}

/// Whether two edges that leave one node lie on each other.
VOXLOOM_ANYWHERE bool foldsBack(Point node, Point a, Point b) {
  return turnOf(node, a, b) == 0 && Index{a.x - node.x} * (b.x - node.x) + Index{a.y - node.y} * (b.y - node.y) >= 0;
}

VOXLOOM_ANYWHERE bool meet(Edge a, Edge b) {
  return Bounds(a.from).with(a.to).touches(Bounds(b.from).with(b.to)) &&
         turnOf(a.from, a.to, b.from) * turnOf(a.from, a.to, b.to) <= 0 &&
         turnOf(b.from, b.to, a.from) * turnOf(b.from, b.to, a.to) <= 0;
}

/// Whether they have more in common than an end at `own.from`.
VOXLOOM_ANYWHERE bool clash(Edge own, Edge other) {
  if (own.from == other.from || own.from == other.to) {
    return foldsBack(own.from, own.to, own.from == other.from ? other.to : other.from);
  }
  return meet(own, other);
}

/// Whether the edge passes to the right of the point. An odd number of a ring's do if the point is inside it.
VOXLOOM_ANYWHERE bool passesRight(Edge edge, Point point) {
  return (edge.from.y > point.y) != (edge.to.y > point.y) &&
         turnOf(edge.from, edge.to, point) == (edge.to.y > edge.from.y ? 1 : -1);
}

/// Calls `use(y, x)` for every `stride`th row of the edge from its `skipped`th on, where x is how many of that row's
/// pixel centres lie to the left of it.
template <class Use>
VOXLOOM_ANYWHERE void forEachCrossing(Edge edge, int skipped, int stride, const Use& use) {
  const Point top = edge.from.y < edge.to.y ? edge.from : edge.to;
  const Point bottom = edge.from.y < edge.to.y ? edge.to : edge.from;
  const Index rows = edge.down();
  if (skipped >= rows) {
    return;
  }
  const Index run = bottom.x - top.x;
  const Index start = 2 * rows * top.x + run * (2 * skipped + 1) + rows - 1;
  // Both are made positive, so that division rounds down.
  const Index back = run < 0 ? -run * stride : 0;
  const Index change = 2 * run * stride + 2 * rows * back;
  const Index wholeChange = change / (2 * rows);
  const Index restChange = change - wholeChange * 2 * rows;
  Index x = start / (2 * rows);
  Index rest = start - x * 2 * rows;
  for (int y = top.y + skipped; y < bottom.y; y += stride) {
    use(y, static_cast<int>(x));
    rest += restChange;
    x += wholeChange - back + (rest >= 2 * rows ? 1 : 0);
    rest -= rest >= 2 * rows ? 2 * rows : 0;
  }
}

}  // namespace voxloom::contours
