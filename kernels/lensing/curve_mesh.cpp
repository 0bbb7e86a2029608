#include "kernels/lensing/curve_mesh.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>

#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

using Node = CurveMesh::Node;

std::uint64_t keyOf(Node node) { return std::bit_cast<std::uint64_t>(node); }
Node middleOf(Node a, Node b) { return {(a[0] + b[0]) / 2, (a[1] + b[1]) / 2}; }

/// A little under the radius of the smallest loop that it can make.
double finestDetailOf(const Clump& clump) {
  const double strength = std::abs(clump.strength);
  switch (clump.law) {
    case Law::Nfw:
      return clump.core / 1000;
    case Law::Point:
      return std::sqrt(strength) / 4;
    case Law::Quadratic:
      return INFINITY;
    default:
      break;
  }
  const double core = std::min(clump.core, clump.cut);
  return core > 0 ? std::max(core / 2, std::min(strength / 16, std::sqrt(core * strength) / 2)) : strength / 16;
}

}  // namespace

Eigenvalues eigenvaluesOf(const Ray<double>& ray) {
  // In the softened centre of a singular halo, the shear that would keep the radial one positive is missing.
  constexpr double singular = 1e7;
  const double shear =
      std::sqrt(std::max(ray.shear1 * ray.shear1 + ray.shear2 * ray.shear2 - ray.rotation * ray.rotation, 0.0));
  return {1 - ray.convergence - shear, ray.convergence > singular ? 1 : 1 - ray.convergence + shear};
}

CurveMesh::CurveMesh(const Tracer& tracer, const Box& field, double step) : tracer_(tracer), field_(field) {
  const Place extent{field.high[0] - field.low[0], field.high[1] - field.low[1]};
  for (int axis = 0; axis < 2; ++axis) {
    size_.at(axis) = coarsest * static_cast<int>(std::ceil(32 * extent.at(axis) / std::ranges::max(extent)));
    unit_.at(axis) = extent.at(axis) / size_.at(axis);
  }
  const std::unordered_set<std::uint64_t> aroundHalos = cellsAroundHalos();
  constexpr std::size_t usualGrowth = 48;
  values_.reserve(usualGrowth * aroundHalos.size());
  leaves_.reserve(usualGrowth * aroundHalos.size());
  std::vector<Cell> cells;
  for (std::int32_t y = 0; y < size_[1]; y += coarsest) {
    for (std::int32_t x = 0; x < size_[0]; x += coarsest) {
      cells.push_back({{x, y}, coarsest});
    }
  }
  while (!cells.empty()) {
    const Cell cell = cells.back();
    cells.pop_back();
    if (aroundHalos.contains(keyOf(cell.centre()))) {
      cells.insert(cells.end(), {cell.quarter(0), cell.quarter(1), cell.quarter(2), cell.quarter(3)});
    } else {
      addLeaf(cell, std::max(std::min(step / std::ranges::max(unit_), cell.side / 4.0), 2.0));
    }
  }

  for (std::vector<Cell> divided; !toExamine_.empty();) {
    evaluateNewNodes();
    std::ranges::for_each(std::exchange(divided, {}), [this](const Cell& cell) { wakeNeighbours(cell); });
    // Dividing adds nodes without values, so all are examined first.
    std::ranges::for_each(std::exchange(toExamine_, {}), [&](std::uint64_t key) { examine(key, divided); });
    for (const Cell& cell : divided) {
      if (const auto leaf = leaves_.extract(keyOf(cell.centre()))) {
        for (int quarter = 0; quarter < 4; ++quarter) {
          addLeaf(cell.quarter(quarter), leaf.mapped().finest);
        }
      }
    }
  }
}

Place CurveMesh::placeOf(Node node) const {
  return {field_.low[0] + node[0] * unit_[0], field_.low[1] + node[1] * unit_[1]};
}

bool CurveMesh::isInside(Node node) const {
  return node[0] >= 0 && node[1] >= 0 && node[0] < size_[0] && node[1] < size_[1];
}

/// At each size, the four cells that meet nearest to the halo.
std::unordered_set<std::uint64_t> CurveMesh::cellsAroundHalos() const {
  std::unordered_set<std::uint64_t> centres;
  for (const Clump& clump : tracer_.lens().clumps) {
    const Place at{(clump.x - field_.low[0]) / unit_[0], (clump.y - field_.low[1]) / unit_[1]};
    const double finest = std::max(finestDetailOf(clump) / std::ranges::max(unit_), 16.0);
    const bool isNear = std::max(std::abs(at[0]), std::abs(at[1])) < 34.0 * coarsest;
    for (std::int32_t side = coarsest; side > finest && isNear; side /= 2) {
      const auto lowOf = [&](int axis) {
        return static_cast<std::int32_t>(std::lround(at.at(axis) / side) - 1) * side;
      };
      const Cell block{{lowOf(0), lowOf(1)}, 2 * side};
      for (int quarter = 0; quarter < 4; ++quarter) {
        centres.insert(keyOf(block.quarter(quarter).centre()));
      }
    }
  }
  return centres;
}

void CurveMesh::addLeaf(const Cell& cell, double finest) {
  constexpr std::size_t mostNodes = 4'000'000;
  if (values_.size() > mostNodes) {
    throw UsageError(
        std::format("the curves need more than {} rays; use a longer 'step' or a smaller 'field'", mostNodes));
  }
  leaves_.emplace(keyOf(cell.centre()), Leaf{cell, finest});
  toExamine_.push_back(keyOf(cell.centre()));
  for (int corner = 0; corner < 4; ++corner) {
    const Node node{cell.low[0] + corner % 2 * cell.side, cell.low[1] + corner / 2 * cell.side};
    if (values_.try_emplace(keyOf(node)).second) {
      newNodes_.push_back(node);
    }
  }
}

void CurveMesh::evaluateNewNodes() {
  std::vector<Probe> probes(newNodes_.size());
  std::ranges::transform(newNodes_, probes.begin(), [this](Node node) { return Probe{placeOf(node)}; });
  const std::vector<Ray<double>> rays = tracer_(probes, Extra::None);
  for (std::size_t i = 0; i < rays.size(); ++i) {
    values_.at(keyOf(newNodes_[i])) = eigenvaluesOf(rays[i]);
  }
  newNodes_.clear();
}

void CurveMesh::appendSide(const Corner& from, const Corner& to, std::vector<Corner>& outline) const {
  const Node middle = middleOf(from.node, to.node);
  const auto found = values_.find(keyOf(middle));
  if (found == values_.end()) {
    outline.push_back(from);
  } else {
    appendSide(from, {middle, found->second}, outline);
    appendSide({middle, found->second}, to, outline);
  }
}

void CurveMesh::outlineOf(const Cell& cell, std::vector<Corner>& outline) const {
  const auto cornerAt = [&](int x, int y) {
    const Node node{cell.low[0] + x * cell.side, cell.low[1] + y * cell.side};
    return Corner{node, values_.at(keyOf(node))};
  };
  const std::array corners{cornerAt(0, 0), cornerAt(1, 0), cornerAt(1, 1), cornerAt(0, 1)};
  outline.clear();
  for (std::size_t i = 0; i < corners.size(); ++i) {
    appendSide(corners.at(i), corners.at((i + 1) % corners.size()), outline);
  }
}

void CurveMesh::examine(std::uint64_t key, std::vector<Cell>& divided) {
  Leaf& leaf = leaves_.at(key);
  outlineOf(leaf.cell, outline_);
  bool crossed = false;
  bool nearZero = false;
  for (int kind = 0; kind < 2; ++kind) {
    const auto [least, most] =
        std::ranges::minmax(outline_, {}, [&](const Corner& corner) { return corner.values.at(kind); });
    const double low = least.values.at(kind);
    const double high = most.values.at(kind);
    crossed = crossed || (low < 0) != (high < 0);
    nearZero = nearZero || std::min(std::abs(low), std::abs(high)) < (high - low) / 2;
  }
  // A small loop may hide between the corners where they come near 0.
  if (leaf.cell.side > leaf.finest * (crossed ? 1 : 3) && (crossed || nearZero)) {
    divided.push_back(leaf.cell);
  } else if (crossed && !std::exchange(leaf.isCrossed, true)) {
    crossed_.push_back(leaf.cell);
  }
}

/// The new node on a side may show a curve that pokes into the leaf beyond.
void CurveMesh::wakeNeighbours(const Cell& divided) {
  const Node centre = divided.centre();
  const std::int32_t half = divided.side / 2;
  for (const auto [x, y] : {Node{1, 0}, Node{0, 1}, Node{-1, 0}, Node{0, -1}}) {
    const Node middle{centre[0] + x * half, centre[1] + y * half};
    const auto signsAt = [&](int along) {
      const Eigenvalues& values = values_.at(keyOf({middle[0] + along * y * half, middle[1] + along * x * half}));
      return std::pair{values[0] < 0, values[1] < 0};
    };
    const Node beyond{middle[0] + x, middle[1] + y};
    if (!isInside(beyond) || (signsAt(0) == signsAt(1) && signsAt(0) == signsAt(-1))) {
      continue;
    }
    for (std::int32_t side = coarsest; side >= divided.side; side /= 2) {
      const std::uint64_t key = keyOf(Cell{{beyond[0] & -side, beyond[1] & -side}, side}.centre());
      if (leaves_.contains(key)) {
        toExamine_.push_back(key);
      }
    }
  }
}

std::vector<std::vector<CurveMesh::Corner>> CurveMesh::crossedOutlines() const {
  std::vector<std::vector<Corner>> outlines(crossed_.size());
  for (std::size_t i = 0; i < crossed_.size(); ++i) {
    outlineOf(crossed_[i], outlines[i]);
  }
  return outlines;
}

}  // namespace voxloom::lensing
