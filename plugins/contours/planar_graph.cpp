#include "plugins/contours/planar_graph.h"

#include <algorithm>

namespace voxloom::contours {
namespace {

bool isInTriangle(Point point, Point a, Point b, Point c) {
  const std::array turns{turnOf(a, b, point), turnOf(b, c, point), turnOf(c, a, point)};
  return Bounds(a).with(b).with(c).touches(Bounds(point)) &&
         (std::ranges::min(turns) >= 0 || std::ranges::max(turns) <= 0);
}

}  // namespace

PlanarGraph::PlanarGraph(Point size, int cellSide) : size_(size) {
  const Point cells{std::max(size.x / cellSide, 1), std::max(size.y / cellSide, 1)};
  cellCount_ = cells.x * cells.y;
  const auto regionAt = [&](int x, int y) {
    return x < 0 || y < 0 || x >= cells.x || y >= cells.y ? 0 : 1 + y * cells.x + x;
  };
  for (int y = 0; y <= cells.y; ++y) {
    for (int x = 0; x <= cells.x; ++x) {
      const auto here = static_cast<int>(nodes.size());
      nodes.push_back({{static_cast<int>(Index{x} * size.x / cells.x), static_cast<int>(Index{y} * size.y / cells.y)}});
      links.push_back({here, here + 1, regionAt(x, y), regionAt(x, y - 1)});
      links.push_back({here, here + cells.x + 1, regionAt(x - 1, y), regionAt(x, y)});
    }
  }
  tidy();
}

void PlanarGraph::tidy() {
  std::erase_if(links, [](const Link& link) { return link.inner == link.outer; });
  for (Vertex& node : nodes) {
    node.links.clear();
    node.isQuiet = false;
  }
  for (int link = 0; link < std::ssize(links); ++link) {
    nodes[links[link].from].links.push_back(link);
    nodes[links[link].to].links.push_back(link);
  }
}

void PlanarGraph::bypass(int node, const Sums& sums) {
  const int kept = nodes[node].links[0];
  const int gone = nodes[node].links[1];
  const int far = links[gone].otherEnd(node);
  (links[kept].from == node ? links[kept].from : links[kept].to) = far;
  links[kept].sums = sums;
  links[gone].inner = links[gone].outer;
  std::ranges::replace(nodes[far].links, gone, kept);
  nodes[node].links.clear();
  const Edge edge = edgeOf(links[kept]);
  forEachBucket(Bounds(edge.from).with(edge.to), 0, [&](int bucket) { buckets_[bucket].push_back(kept); });
}

template <class Use>
void PlanarGraph::forEachBucket(const Bounds& bounds, int margin, const Use& use) const {
  const auto bucketOf = [](int place, int size) { return std::clamp(place, 0, size) / bucketSide; };
  for (int y = bucketOf(bounds.low.y - margin, size_.y); y <= bucketOf(bounds.high.y + margin, size_.y); ++y) {
    for (int x = bucketOf(bounds.low.x - margin, size_.x); x <= bucketOf(bounds.high.x + margin, size_.x); ++x) {
      use(y * (size_.x / bucketSide + 1) + x);
    }
  }
}

void PlanarGraph::index(int reach) {
  buckets_.assign(static_cast<std::size_t>(size_.x / bucketSide + 1) * (size_.y / bucketSide + 1), {});
  for (int link = 0; link < std::ssize(links); ++link) {
    const Edge edge = edgeOf(links[link]);
    forEachBucket(Bounds(edge.from).with(edge.to), reach, [&](int bucket) { buckets_[bucket].push_back(link); });
  }
}

bool PlanarGraph::staysOnFrame(Point from, Point to) const {
  const auto along = [](int old, int moved, int size) {
    return old % size == 0 ? moved == old : moved >= 0 && moved <= size;
  };
  return along(from.x, to.x, size_.x) && along(from.y, to.y, size_.y);
}

bool PlanarGraph::obstructs(const Link& other, int node, Point to) const {
  const Point from = nodes[node].at;
  const Edge edge = edgeOf(other);
  const bool bypasses =
      std::ranges::any_of(nodes[node].links, [&](int own) { return nodes[links[own].otherEnd(node)].at == to; });
  if (!bypasses && meet({from, to}, edge)) {
    return true;
  }
  return std::ranges::any_of(nodes[node].links, [&](int own) {
    const Point anchor = nodes[links[own].otherEnd(node)].at;
    const auto isSwept = [&](Point end) { return end != anchor && end != to && isInTriangle(end, anchor, from, to); };
    const bool endsAtTo = bypasses && (edge.from == to || edge.to == to);
    return anchor != to &&
           (clash(endsAtTo ? Edge{to, anchor} : Edge{anchor, to}, edge) || isSwept(edge.from) || isSwept(edge.to));
  });
}

bool PlanarGraph::mayMove(int node, Point to) const {
  const Vertex& own = nodes[node];
  if (!staysOnFrame(own.at, to)) {
    return false;
  }
  Bounds reach = Bounds(own.at).with(to);
  for (const int link : own.links) {
    reach = reach.with(nodes[links[link].otherEnd(node)].at);
  }
  bool isFree = true;
  forEachBucket(reach, 0, [&](int bucket) {
    isFree = isFree && std::ranges::none_of(buckets_[bucket], [&](int index) {
               const Link& other = links[index];
               return other.inner != other.outer && other.from != node && other.to != node &&
                      reach.touches(Bounds(nodes[other.from].at).with(nodes[other.to].at)) &&
                      obstructs(other, node, to);
             });
  });
  return isFree;
}

}  // namespace voxloom::contours
