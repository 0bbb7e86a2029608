#pragma once

// The extreme over a large shape is a chain of extremes over a few taps each. A box grows along one axis after another.
// A ball takes its rows from the widest to the narrowest, and widens what it has along x between them.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "kernels/core/vector3.h"

namespace voxloom::image {

struct Tap {
  /// It reads the filter's input, rather than the pass before.
  bool ofInput;
  Vector3<int> offset;

  auto operator<=>(const Tap&) const = default;
};

struct ExtremePass {
  static constexpr std::size_t mostTaps = 32;
  static constexpr int mostDown = 2;

  std::set<Tap> taps;
  /// The result is then widened by so many rows on each side, which costs little.
  int down = 0;
  /// Its rows are whole slices, so that its y is the image's z.
  bool isTurned = false;
};

class ExtremePlan {
 public:
  ExtremePlan(const Vector3<int>& radius, bool round) {
    const RowsByReach rows = round ? rowsOfBall(radius) : RowsByReach();
    if (!round || isBox(rows, radius)) {
      add({.ofInput = true, .offset = {}});
      widen(0, radius[0]);
      widen(1, radius[1]);
      if (radius[2] > 0) {
        startPass(true);
        widen(1, radius[2]);
      }
      return;
    }
    int reach = radius[0];
    for (const auto& [narrower, ofThatReach] : rows) {
      widen(0, reach - narrower);
      std::ranges::for_each(ofThatReach, [&](const Tap& row) { add(row); });
      reach = narrower;
    }
    widen(0, reach);
  }

  [[nodiscard]] const std::vector<ExtremePass>& passes() const { return passes_; }

 private:
  using RowsByReach = std::map<int, std::vector<Tap>, std::greater<>>;

  static RowsByReach rowsOfBall(const Vector3<int>& radius) {
    const auto share = [&](int offset, int axis) { return std::pow(offset / (radius.at(axis) + 0.5), 2); };
    RowsByReach rows;
    for (int z = -radius[2]; z <= radius[2]; ++z) {
      for (int y = -radius[1]; y <= radius[1]; ++y) {
        if (const double rest = 1 - share(y, 1) - share(z, 2); rest >= 0) {
          rows[static_cast<int>(std::sqrt(rest) * (radius[0] + 0.5))].push_back({.ofInput = true, .offset = {0, y, z}});
        }
      }
    }
    return rows;
  }

  static bool isBox(const RowsByReach& rows, const Vector3<int>& radius) {
    return std::ssize(rows.begin()->second) == Index{2 * radius[1] + 1} * (2 * radius[2] + 1);
  }

  void startPass(bool isTurned) {
    passes_.push_back({.taps = {{.ofInput = false, .offset = {}}}, .isTurned = isTurned});
  }

  void add(const Tap& tap) {
    if (passes_.back().taps.size() == ExtremePass::mostTaps) {
      startPass(false);
    }
    passes_.back().taps.insert(tap);
  }

  void widen(int axis, int radius) {
    // A trip through memory costs about as much as so many taps.
    constexpr std::size_t tapsWorthAPass = 16;
    for (int covered = 0; covered < radius;) {
      if (axis == 1 && passes_.back().down == 0) {
        covered += passes_.back().down = std::min(radius - covered, ExtremePass::mostDown);
        continue;
      }
      // Taps any farther apart would leave a gap where one of them falls beyond the edge.
      const int step = covered + 1;
      const int growth = std::min(radius - covered, 6 * step);
      if (spread(axis, step, growth).size() > tapsWorthAPass) {
        startPass(passes_.back().isTurned);
      }
      passes_.back().taps = spread(axis, step, growth);
      covered += growth;
    }
  }

  /// The last pass's taps, repeated at every step up to that far on each side.
  [[nodiscard]] std::set<Tap> spread(int axis, int step, int farthest) const {
    std::set<Tap> taps;
    for (int distance = 0; distance < farthest + step; distance += step) {
      for (const int side : {-1, 1}) {
        for (Tap tap : passes_.back().taps) {
          tap.offset.at(axis) += side * std::min(distance, farthest);
          taps.insert(tap);
        }
      }
    }
    return taps;
  }

  std::vector<ExtremePass> passes_{1};
};

}  // namespace voxloom::image
