#pragma once

// What the sums of a target and its background say, and how far around a start the background reaches.

#include <optional>

#include "kernels/contours/field.h"
#include "plugins/contours/scene.h"

namespace voxloom::contours {

struct TwoRegions {
  Sums target;
  Sums all;

  [[nodiscard]] bool areBothFilled() const { return target.count() >= 4 && (all - target).count() >= 4; }
  [[nodiscard]] bool isTargetBrighter() const;
  /// A pixel's log-likelihood ratio, in favour of the target.
  [[nodiscard]] Evidence evidence(const Scene& scene) const;
  /// The mean of such a ratio in the target and in the background.
  [[nodiscard]] std::array<double, 2> meansOf(const Evidence& ratio) const;
  /// The difference of those two, for their own ratio.
  [[nodiscard]] double divergence(const Scene& scene) const;
  /// Whether these, from a wider window, are still the same two regions, or are far more distinct than those were.
  [[nodiscard]] bool mayReplace(const TwoRegions& narrower, const Scene& scene) const;
};

/// A row for the target and one for the background, in the image's units.
std::vector<Table::Column> statisticsOf(const TwoRegions& regions, const Scene& scene);

/// The box, within the image and counted from its first pixel. Throws if nothing is left.
Region boxWithin(const Region& box, const ImageInfo& image);

Region joined(Region first, const Region& second);

/// The next window to try, after a target that reached a side of this one, or none.
Region widened(const Region& window, const std::optional<Region>& target, const Region& whole);

/// Whether the inner region reaches a side of the window beyond which there is more.
bool reachesOpenSide(const Region& inner, const Region& window, const Region& whole);

/// Calls `attempt(window, lastResult)`, which gives a result or nothing. While the target reaches a side of the window,
/// that grows, unless the regions then change: the outline has leaked into something else.
template <class Result, class Attempt>
std::optional<Result> searchOutwards(Region window, const Region& whole, const Scene& scene, const Attempt& attempt) {
  std::optional<Result> kept;
  const Vector3<Index> sides = window.within(whole).size;
  const Index firstSize = sides[0] * sides[1] * sides[2];
  while (true) {
    window = window.within(whole);
    std::optional<Result> found = attempt(window, kept);
    // A start inside the target says nothing of where that ends.
    const bool isBinding = kept && 4 * kept->regions.target.count() < 3 * firstSize;
    if (isBinding && (!found || !found->regions.mayReplace(kept->regions, scene))) {
      return kept;
    }
    if (window == whole || (found && !reachesOpenSide(found->bounds(), window, whole))) {
      return found ? found : kept;
    }
    kept = found ? found : kept;
    window = widened(window, found ? std::optional(found->bounds()) : std::nullopt, whole);
  }
}

}  // namespace voxloom::contours
