#include "plugins/contours/window.h"

#include <algorithm>

#include "kernels/contours/snake.h"

namespace voxloom::contours {
namespace {

std::vector<int> linesBetween(int low, int high) {
  const int count = std::clamp((high - low) / 2, 1, 32);
  std::vector<int> lines;
  for (Index line = 0; line <= count; ++line) {
    lines.push_back(low + static_cast<int>(line * (high - low) / count));
  }
  return lines;
}

}  // namespace

Sums Cells::at(Point cell) const {
  const auto upTo = [&](int x, int y) { return summed[y * columns.size() + x]; };
  return upTo(cell.x + 1, cell.y + 1) - upTo(cell.x, cell.y + 1) - upTo(cell.x + 1, cell.y) + upTo(cell.x, cell.y);
}

Window::Window(Executor& executor, const Scene& scene, const Region& region, Blocks blocks)
    : executor_(executor),
      table_{scene.ofSlice(region.start[2]), pointOf(region.start), pointOf(region.size), nullptr,
             executor.device().isCuda()},
      records_(executor.allocate<Cumulated::Record>(table_.recordCount())),
      criterion_{scene.law, scene.levels.channels} {
  table_.records = records_.data();
  executor.run(Cumulate{table_});
  criterion_.weight = estimatedWeight(blocks);
  constexpr double natsForEachPixelOfOutline = 0.3;
  criterion_.tension = natsForEachPixelOfOutline * scene.smoothness;
}

std::vector<Sums> Window::sumsOf(const std::vector<Edge>& edges) const {
  return executor_.run(SumEdges{table_, &edges});
}

double Window::estimatedWeight(Blocks blocks) const {
  constexpr int places = 24;
  const int side = std::clamp(std::min(size().x, size().y) / 16, 2, blocks.longestSide);
  if (size().x < 2 * side || size().y < side) {
    return 1;
  }
  std::vector<Edge> edges;
  for (Index place = 0; place < Index{places} * places; ++place) {
    const auto x = static_cast<int>(place % places * (size().x - 2 * side) / (places - 1));
    const auto y = static_cast<int>(place / places * (size().y - side) / (places - 1));
    for (int line = 0; line < 3; ++line) {
      edges.push_back({{x + line * side, y}, {x + line * side, y + side}});
    }
  }
  const std::vector<Sums> sums = sumsOf(edges);
  std::vector<std::array<Sums, 2>> pairs;
  for (std::size_t first = 0; first < sums.size(); first += 3) {
    pairs.push_back({sums[first + 1] - sums[first], sums[first + 2] - sums[first + 1]});
  }
  return weightOf(criterion_.law, criterion_.channels, blocks, pairs);
}

Cells Window::cellsIn(Edge box) const {
  Cells cells{linesBetween(box.from.x, box.to.x), linesBetween(box.from.y, box.to.y)};
  std::vector<Edge> edges;
  for (int row = 0; row < cells.count().y; ++row) {
    for (const int x : cells.columns) {
      edges.push_back({{x, cells.rows[row]}, {x, cells.rows[row + 1]}});
    }
  }
  cells.summed.resize(cells.columns.size());
  for (const Sums& leftOfEdge : sumsOf(edges)) {
    cells.summed.push_back(cells.summed[cells.summed.size() - cells.columns.size()] + leftOfEdge);
  }
  return cells;
}

std::optional<Edge> Window::bestRectangle() const {
  std::optional<Sums> all;
  for (Edge searched{{0, 0}, size()};;) {
    const Cells cells = cellsIn(searched);
    all = all.value_or(cells.summed.back());
    const Point count = cells.count();
    const std::vector scores = executor_.run(ScoreRectangles{&cells.summed, count, criterion_, *all});
    const auto best = std::ranges::max_element(scores, {}, &ScoreRectangles::Best::gain);
    if (best->gain <= 0) {
      return std::nullopt;
    }
    const auto index = static_cast<int>(best - scores.begin());
    const Point low{index / count.x % count.x, index / count.x / count.x};
    const Point high{index % count.x + 1, best->endRow};
    // A target of a cell or two is looked for again, among finer cells.
    const Edge around{cells.cornerOf({std::max(low.x - 1, 0), std::max(low.y - 1, 0)}),
                      cells.cornerOf({std::min(high.x + 1, count.x), std::min(high.y + 1, count.y)})};
    if (high.x - low.x > 2 || high.y - low.y > 2 || std::max(searched.across(), searched.down()) <= 64) {
      return Edge{cells.cornerOf(low), cells.cornerOf(high)};
    }
    searched = around;
  }
}

}  // namespace voxloom::contours
