#include "plugins/contours/active_grid.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "plugins/contours/planar_graph.h"

namespace voxloom::contours {
namespace {

using Link = PlanarGraph::Link;

class ActiveGrid {
 public:
  ActiveGrid(const Window& window, int cellSide, double smoothness)
      : window_(window), graph_(window.size(), cellSide), smoothness_(smoothness), regions_(graph_.cellCount() + 1) {
    std::vector<Edge> edges(graph_.links.size());
    std::ranges::transform(graph_.links, edges.begin(), [&](const Link& link) { return graph_.edgeOf(link); });
    const std::vector<Sums> sums = window.sumsOf(edges);
    for (std::size_t index = 0; index < sums.size(); ++index) {
      graph_.links[index].sums = sums[index];
      transfer(graph_.links[index], sums[index]);
    }
    for (int channel = 0; channel < window.criterion().channels; ++channel) {
      const double scatter = std::accumulate(
          regions_.begin() + 1, regions_.end(), 0.0,
          [&](double sum, const Sums& cell) { return sum + (cell.count() > 0 ? scatterOf(cell, channel) : 0); });
      variances_.at(channel) =
          scatter / static_cast<double>(std::max<Index>(-regions_[0].count(), 1)) + Criterion::leastVariance;
    }
  }

  /// Merges neighbours, the most alike first, while that costs less than their border takes to describe. Each link of
  /// it counts for at most that many nats. A region under `smallest` joins another at any cost.
  void merge(double mostForLink, Index smallest = 0) {
    const double ofLink = std::min(costOfNode(), mostForLink);
    std::vector<std::map<int, int>> shared(regions_.size());
    for (const Link& link : graph_.links) {
      if (link.inner != 0 && link.outer != 0) {
        shared[link.inner][link.outer] = ++shared[link.outer][link.inner];
      }
    }
    const auto lossOf = [&](int a, int b) {
      return costOf(regions_[a] + regions_[b]) - costOf(regions_[a]) - costOf(regions_[b]);
    };
    const auto isWanted = [&](int a, int b, double loss) {
      return loss < smoothness_ * (3 + ofLink * shared[a].at(b)) ||
             std::min(regions_[a].count(), regions_[b].count()) < smallest;
    };
    using Pair = std::tuple<double, int, int>;
    std::priority_queue<Pair, std::vector<Pair>, std::greater<>> queue;
    const auto offer = [&](int a, int b) {
      if (const double loss = lossOf(a, b); isWanted(a, b, loss)) {
        queue.emplace(loss, a, b);
      }
    };
    for (int region = 1; region < std::ssize(shared); ++region) {
      std::for_each(shared[region].upper_bound(region), shared[region].end(),
                    [&](auto other) { offer(region, other.first); });
    }
    std::vector<int> heirs(regions_.size());
    std::iota(heirs.begin(), heirs.end(), 0);
    while (!queue.empty()) {
      auto [loss, kept, gone] = queue.top();
      queue.pop();
      if (heirs[kept] != kept || heirs[gone] != gone) {
        continue;
      }
      // A pair waits under its old loss, and is weighed again when its turn comes.
      if (const double now = lossOf(kept, gone); now > loss + 0.5 || !isWanted(kept, gone, now)) {
        offer(kept, gone);
        continue;
      }
      if (shared[kept].size() < shared[gone].size()) {
        std::swap(kept, gone);
      }
      heirs[gone] = kept;
      regions_[kept] = regions_[kept] + std::exchange(regions_[gone], {});
      shared[kept].erase(gone);
      shared[gone].erase(kept);
      for (const auto [other, count] : std::exchange(shared[gone], {})) {
        shared[other].erase(gone);
        shared[other][kept] = shared[kept][other] += count;
        offer(kept, other);
      }
    }
    inherit(heirs);
  }

  void move(int step) {
    constexpr int mostSweeps = 12;
    graph_.tidy();
    graph_.index(step * mostSweeps);
    const auto placesOf = [&](int node) {
      std::vector<Point> places;
      for (const int cell : {0, 1, 2, 3, 5, 6, 7, 8}) {
        const Point at = graph_.nodes[node].at;
        places.push_back({std::clamp(at.x + (cell % 3 - 1) * step, 0, window_.size().x),
                          std::clamp(at.y + (cell / 3 - 1) * step, 0, window_.size().y)});
      }
      return places;
    };
    for (int sweep = 0; sweep < mostSweeps; ++sweep) {
      tryEachNode(placesOf, [&](int node, const Trial& trial) { return trial.change < -1e-6 && moveTo(node, trial); });
    }
  }

  /// Removes the nodes between two links that cost more than they gain.
  void prune() {
    for (std::size_t before = 0; std::exchange(before, graph_.links.size()) != graph_.links.size(); graph_.tidy()) {
      graph_.index(0);
      const double saved = smoothness_ * (costOfNode() - 2);
      const auto placesOf = [&](int node) {
        const std::vector<int>& links = graph_.nodes[node].links;
        return links.size() == 2 ? std::vector{graph_.nodes[graph_.links[links[1]].otherEnd(node)].at}
                                 : std::vector<Point>();
      };
      tryEachNode(placesOf, [&](int node, const Trial& trial) { return trial.change < saved && bypass(node, trial); });
    }
  }

  [[nodiscard]] std::size_t linkCount() const { return graph_.links.size(); }

  [[nodiscard]] std::vector<Border> borders() const {
    std::vector<std::uint32_t> labels(regions_.size());
    std::uint32_t count = 0;
    const auto labelOf = [&](int region) {
      return labels[region] = region == 0 || labels[region] != 0 ? labels[region] : ++count;
    };
    std::vector<Border> made;
    made.reserve(graph_.links.size());
    for (const Link& link : graph_.links) {
      made.push_back({graph_.edgeOf(link), labelOf(link.inner), labelOf(link.outer)});
    }
    return made;
  }

 private:
  /// A node in another place, with the new sums of each of its links.
  struct Trial {
    Point at;
    std::span<const Sums> sums;
    double change;
  };

  [[nodiscard]] double costOf(const Sums& region) const {
    const Criterion& criterion = window_.criterion();
    if (criterion.law != Law::Gaussian || region.count() <= 0) {
      return criterion.ofOne(region);
    }
    double cost = 0;
    for (int channel = 0; channel < std::min(criterion.channels, mostChannels); ++channel) {
      cost += scatterOf(region, channel) / (2 * variances_.at(channel));
    }
    return criterion.weight * cost;
  }

  [[nodiscard]] double costOfNode() const {
    Description description{.nodes = std::ssize(graph_.links)};
    for (const Link& link : graph_.links) {
      description.across += graph_.edgeOf(link).across();
      description.down += graph_.edgeOf(link).down();
    }
    return description.ofNode() + 2;
  }

  void transfer(const Link& link, const Sums& sums) {
    regions_[link.inner] = regions_[link.inner] + sums;
    regions_[link.outer] = regions_[link.outer] - sums;
  }

  void inherit(std::vector<int>& heirs) {
    for (Link& link : graph_.links) {
      for (int* region : {&link.inner, &link.outer}) {
        while (heirs[*region] != *region) {
          *region = heirs[*region] = heirs[heirs[*region]];
        }
      }
    }
    graph_.tidy();
  }

  [[nodiscard]] double changeOf(int node, Point at, std::span<const Sums> sums) const {
    constexpr std::size_t mostRegions = 4;
    std::array<std::pair<int, Sums>, mostRegions> changed{};
    const auto sumsOf = [&](int region) -> Sums& {
      auto& entry =
          *std::ranges::find_if(changed, [&](const auto& each) { return each.first == region || each.first == 0; });
      return (entry = entry.first == region ? entry : std::pair{region, regions_[region]}).second;
    };
    double change = 0;
    for (std::size_t index = 0; index < sums.size(); ++index) {
      const Link& link = graph_.links[graph_.nodes[node].links[index]];
      change += window_.criterion().tension * (graph_.edgeOf(link, node, at).length() - graph_.edgeOf(link).length());
      if (link.inner != 0) {
        sumsOf(link.inner) = sumsOf(link.inner) + sums[index] - link.sums;
      }
      if (link.outer != 0) {
        sumsOf(link.outer) = sumsOf(link.outer) - sums[index] + link.sums;
      }
    }
    for (const auto& [region, after] : changed) {
      const bool vanishes = after.count() < std::min<Index>(regions_[region].count(), 4);
      if (region != 0) {
        change += vanishes ? Criterion::impossible : costOf(after) - costOf(regions_[region]);
      }
    }
    return change;
  }

  void apply(int node, const Trial& trial) {
    for (std::size_t index = 0; index < trial.sums.size(); ++index) {
      Link& link = graph_.links[graph_.nodes[node].links[index]];
      transfer(link, trial.sums[index] - std::exchange(link.sums, trial.sums[index]));
      graph_.nodes[link.from].isQuiet = graph_.nodes[link.to].isQuiet = false;
    }
  }

  bool moveTo(int node, const Trial& trial) {
    const auto isThere = [&](int link) { return graph_.nodes[graph_.links[link].otherEnd(node)].at == trial.at; };
    if (std::ranges::any_of(graph_.nodes[node].links, isThere) || !graph_.mayMove(node, trial.at)) {
      return false;
    }
    apply(node, trial);
    graph_.nodes[node].at = trial.at;
    return true;
  }

  bool bypass(int node, const Trial& trial) {
    if (!graph_.mayMove(node, trial.at)) {
      return false;
    }
    apply(node, trial);
    graph_.bypass(node, trial.sums[0]);
    return true;
  }

  /// Offers each restless node its trials, the best first, until one is taken. Nodes that share no link go to the
  /// device together.
  template <class PlacesOf, class Take>
  void tryEachNode(const PlacesOf& placesOf, const Take& take) {
    std::vector<int> waiting;
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      if (!graph_.nodes[node].isQuiet && !graph_.nodes[node].links.empty()) {
        waiting.push_back(node);
      }
    }
    std::vector<int> batchOf(graph_.nodes.size());
    for (int batch = 1; !waiting.empty(); ++batch) {
      std::vector<std::pair<int, std::vector<Point>>> chosen;
      std::vector<Edge> edges;
      for (const int node : std::exchange(waiting, {})) {
        const std::vector<int>& links = graph_.nodes[node].links;
        if (std::ranges::any_of(links, [&](int link) { return batchOf[graph_.links[link].otherEnd(node)] == batch; })) {
          waiting.push_back(node);
          continue;
        }
        batchOf[node] = batch;
        for (const Point at : chosen.emplace_back(node, placesOf(node)).second) {
          std::ranges::transform(links, std::back_inserter(edges),
                                 [&](int link) { return graph_.edgeOf(graph_.links[link], node, at); });
        }
      }
      const std::vector<Sums> sums = edges.empty() ? std::vector<Sums>() : window_.sumsOf(edges);
      for (std::size_t next = 0; const auto& [node, places] : chosen) {
        std::vector<Trial> trials;
        for (const Point at : places) {
          const std::span<const Sums> own = std::span(sums).subspan(next, graph_.nodes[node].links.size());
          trials.push_back({at, own, changeOf(node, at, own)});
          next += own.size();
        }
        std::ranges::stable_sort(trials, {}, &Trial::change);
        graph_.nodes[node].isQuiet =
            std::ranges::none_of(trials, [&](const Trial& trial) { return take(node, trial); });
      }
    }
  }

  const Window& window_;
  PlanarGraph graph_;
  double smoothness_;
  std::vector<Sums> regions_;
  /// Within the first cells, for the law with one variance.
  std::array<double, mostChannels> variances_{};
};

}  // namespace

std::vector<Border> partition(const Window& window, double smoothness, const std::function<void(double)>& progress) {
  constexpr double mostCells = 512 * 512;
  const int cellSide = std::max(8, static_cast<int>(std::sqrt(1.0 * window.size().x * window.size().y / mostCells)));
  ActiveGrid grid(window, cellSide, smoothness);
  const auto moveFrom = [&](int step) {
    for (; step > 0; step /= 2) {
      grid.move(step);
    }
  };
  // The lattice's many links would pay for any merger, so at first they count for little.
  for (const double mostForLink : {0.0, 2.0}) {
    grid.merge(mostForLink);
    progress(0.1 + mostForLink / 10);
    moveFrom(cellSide / 2);
  }
  constexpr int mostRounds = 8;
  std::size_t before = 0;
  for (int round = 0; round < mostRounds && std::exchange(before, grid.linkCount()) != grid.linkCount(); ++round) {
    progress(0.6 + 0.4 * round / mostRounds);
    grid.prune();
    // Cells that lay across a border end as slivers, which no move can close.
    grid.merge(INFINITY, Index{cellSide} * cellSide);
    moveFrom(round == 0 ? 4 : 2);
  }
  return grid.borders();
}

}  // namespace voxloom::contours
