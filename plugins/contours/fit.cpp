#include "plugins/contours/fit.h"

#include <algorithm>
#include <numeric>

namespace voxloom::contours {
namespace {

/// Within the window.
struct State {
  Rings rings;
  Progress progress;
};

State settle(const Window& window, const Rings& start, int step, const Watcher& watch) {
  std::vector<Node> nodes;
  for (const Ring& ring : start) {
    const auto first = static_cast<int>(nodes.size());
    std::ranges::transform(ring, std::back_inserter(nodes),
                           [&](Point at) { return Node{at, first, static_cast<int>(ring.size())}; });
  }
  const Region bounds = boundsOf(start);
  const auto count = static_cast<int>(nodes.size());
  State state{.progress = {.count = count,
                           .step = std::max(step, 1),
                           .longestEdge = longestEdgeFor(static_cast<int>(std::ranges::max(bounds.size)))}};
  const int capacity =
      2 *
      std::max(std::min(32 + 8 * (window.size().x + window.size().y) / state.progress.longestEdge, 4096), 2 * count);
  Executor& executor = window.executor();
  const std::shared_ptr<void> bytes = executor.allocateBytes(SnakeMemory::bytesFor(capacity));
  const SnakeMemory memory{static_cast<std::byte*>(bytes.get()), capacity};
  executor.uploadBytes(memory.progress(), &state.progress, sizeof(Progress));
  executor.uploadBytes(memory.nodes(0), nodes.data(), std::span(nodes).size_bytes());
  const RunRound round{window.table(), window.criterion(), memory};
  executor.run(round);
  while (!state.progress.isOver()) {
    executor.downloadBytes(&state.progress, memory.progress(), sizeof(Progress));
    nodes.resize(state.progress.count);
    executor.downloadBytes(nodes.data(), memory.nodes(state.progress.side), std::span(nodes).size_bytes());
    if (!state.progress.isOver()) {
      executor.run(round);  // a GPU then works while the outline is shown
    }
    state.rings.clear();
    for (int index = 0; index < state.progress.count; ++index) {
      (index == nodes[index].ringStart ? state.rings.emplace_back() : state.rings.back()).push_back(nodes[index].at);
    }
    watch(shifted(state.rings, window.table().corner));
  }
  return state;
}

/// For each cell, the nats gained by giving it to the background, or 0 unless it lies inside the target and clear of
/// its edges.
std::vector<double> gainsOfCells(const Window& window, const State& state, const Cells& cells) {
  const Point count = cells.count();
  std::vector<double> gains(static_cast<std::size_t>(count.x) * count.y);
  const std::vector<Edge> edges = edgesOf(state.rings);
  const double cost = window.criterion().ofTwo(state.progress.target, state.progress.all);
  for (int index = 0; index < std::ssize(gains); ++index) {
    const Point cell{index % count.x, index / count.x};
    const double gain = cost - window.criterion().ofTwo(state.progress.target - cells.at(cell), state.progress.all);
    const Point low = cells.cornerOf(cell);
    const Bounds box = Bounds(low).with(cells.cornerOf({cell.x + 1, cell.y + 1}));
    const auto isNear = [&](const Edge& edge) { return box.touches(Bounds(edge.from).with(edge.to)); };
    if (gain > 0 && std::ranges::count_if(edges, [&](const Edge& edge) { return passesRight(edge, low); }) % 2 == 1 &&
        std::ranges::none_of(edges, isNear)) {
      gains[index] = gain;
    }
  }
  return gains;
}

/// Clears the gains of the cells that are joined to this one, and gives their sum.
double takeJoined(std::vector<double>& gains, Point count, Point first) {
  double sum = 0;
  for (std::vector open{first}; !open.empty();) {
    const Point cell = open.back();
    open.pop_back();
    if (cell.x >= 0 && cell.y >= 0 && cell.x < count.x && cell.y < count.y && gains[cell.y * count.x + cell.x] > 0) {
      sum += std::exchange(gains[cell.y * count.x + cell.x], 0);
      for (int around = 0; around < 9; ++around) {
        open.push_back({cell.x + around % 3 - 1, cell.y + around / 3 - 1});
      }
    }
  }
  return sum;
}

double costOfRing(const Window& window, const State& state, const Ring& ring) {
  const std::vector<Edge> edges = edgesOf({ring});
  return exactLog(static_cast<double>(state.progress.all.count())) +
         static_cast<double>(ring.size()) * (state.progress.description.ofNode() + 2) +
         window.criterion().tension *
             std::transform_reduce(edges.begin(), edges.end(), 0.0, std::plus(), std::mem_fn(&Edge::length));
}

Rings seedsOfHoles(const Window& window, const State& state) {
  const auto [start, size] = boundsOf(state.rings);
  const Cells cells = window.cellsIn({{static_cast<int>(start[0]), static_cast<int>(start[1])},
                                      {static_cast<int>(start[0] + size[0]), static_cast<int>(start[1] + size[1])}});
  std::vector<double> gains = gainsOfCells(window, state, cells);
  Rings seeds;
  for (auto best = std::ranges::max_element(gains); *best > 0; best = std::ranges::max_element(gains)) {
    const auto index = static_cast<int>(best - gains.begin());
    const Point cell{index % cells.count().x, index / cells.count().x};
    const Point low = cells.cornerOf(cell);
    const Point high = cells.cornerOf({cell.x + 1, cell.y + 1});
    Ring seed{low, {low.x, high.y}, high, {high.x, low.y}};
    if (takeJoined(gains, cells.count(), cell) > costOfRing(window, state, seed)) {
      seeds.push_back(std::move(seed));
    }
  }
  return seeds;
}

/// The rings without those holes that do not pay for their outlines.
Rings withoutIdleHoles(const Window& window, const State& state) {
  const Progress& now = state.progress;
  Rings rings;
  std::ranges::copy_if(state.rings, std::back_inserter(rings), [&](const Ring& ring) {
    const auto isIsland = [&](const Ring& other) { return &other != &ring && encloses(ring, other.front()); };
    if (twiceAreaOf(ring) > 0 || std::ranges::any_of(state.rings, isIsland)) {
      return true;
    }
    const std::vector<Sums> sums = window.sumsOf(edgesOf({ring}));
    const Sums filled = now.target - std::accumulate(sums.begin(), sums.end(), Sums());
    return window.criterion().ofTwo(filled, now.all) - window.criterion().ofTwo(now.target, now.all) >
           costOfRing(window, state, ring);
  });
  return rings;
}

}  // namespace

std::optional<Fit> fitSnake(const Window& window, const Rings& start, int step, const Watcher& watch) {
  const Point corner = window.table().corner;
  const auto pays = [&](const State& state) {
    return state.progress.stage != Stage::Impossible && gainOf(state.progress, window.criterion()) > 0;
  };
  State state = settle(window, shifted(start, {-corner.x, -corner.y}), step, watch);
  if (!pays(state)) {
    return std::nullopt;
  }
  const auto goOnFrom = [&](const Rings& rings, int firstStep, double leastGain = 0) {
    State next = settle(window, rings, firstStep, watch);
    next.progress.rounds += state.progress.rounds;
    const bool isTaken = pays(next) && gainOf(next.progress, window.criterion()) > leastGain;
    if (isTaken) {
      state = std::move(next);
    }
    return isTaken;
  };
  // Small steps stall at the mouth of a thin spur. For a short outline, a new run of larger ones costs little.
  while (state.progress.count < 32 && goOnFrom(state.rings, 8, 1.1 * gainOf(state.progress, window.criterion()))) {
  }
  if (Rings rings = seedsOfHoles(window, state); !rings.empty()) {
    rings.insert(rings.begin(), state.rings.begin(), state.rings.end());
    goOnFrom(rings, static_cast<int>(std::ranges::max(boundsOf(state.rings).size) / 32));
  }
  if (const Rings rings = withoutIdleHoles(window, state); rings.size() < state.rings.size()) {
    goOnFrom(rings, 1);
  }
  const Progress& end = state.progress;
  return Fit{
      shifted(state.rings, corner), {end.target, end.all}, end.stage, end.rounds, gainOf(end, window.criterion())};
}

}  // namespace voxloom::contours
