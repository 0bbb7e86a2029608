#include "kernels/lensing/images.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <tuple>

#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

constexpr double smallestHalfSide = 1e-6;
constexpr int mostCellsOfOneSource = 50'000;
constexpr double rounding = 1e-11;
/// How far that rounding may move an image on a critical curve.
constexpr double widestImage = 1e-4;

double dotOf(Place a, Place b) { return a[0] * b[0] + a[1] * b[1]; }
double crossOf(Place a, Place b) { return a[0] * b[1] - a[1] * b[0]; }
double lengthOf(Place a) { return std::sqrt(dotOf(a, a)); }
double distanceOf(Place a, Place b) { return lengthOf({a[0] - b[0], a[1] - b[1]}); }

/// The lens equation of one source, linear about one place.
struct Tangent {
  Tangent(Place place, const Ray<double>& ray, const Source& source)
      : miss{source.place[0] - place[0] + source.scale * ray.deflection[0],
             source.place[1] - place[1] + source.scale * ray.deflection[1]},
        alongX{1 - source.scale * (ray.convergence + ray.shear1), -source.scale * (ray.shear2 + ray.rotation)},
        alongY{-source.scale * (ray.shear2 - ray.rotation), 1 - source.scale * (ray.convergence - ray.shear1)},
        determinant(crossOf(alongX, alongY)) {}

  [[nodiscard]] Place step() const {
    return {crossOf(miss, alongY) / determinant, crossOf(alongX, miss) / determinant};
  }

  /// Whether the source is within `drift` of the parallelogram that a square maps to, by three separating axes.
  [[nodiscard]] bool mayReach(double halfSide, double drift) const {
    const auto withinSides = [&](Place side) {
      return std::abs(crossOf(side, miss)) <= halfSide * std::abs(determinant) + drift * lengthOf(side);
    };
    return dotOf(miss, miss) <=
               halfSide * (std::abs(dotOf(alongX, miss)) + std::abs(dotOf(alongY, miss))) + drift * lengthOf(miss) &&
           withinSides(alongX) && withinSides(alongY);
  }

  [[nodiscard]] double leastStretch() const {
    return std::abs(lengthOf({alongX[0] + alongY[1], alongX[1] - alongY[0]}) -
                    lengthOf({alongX[0] - alongY[1], alongX[1] + alongY[0]})) /
           2;
  }

  Place miss;
  Place alongX;
  Place alongY;
  double determinant;
};

/// A cell with at most one image of a source.
struct Guess {
  std::size_t source;
  Probe cell;
  Place place;
  /// Once it is solved, the least stretch there, which is negative for a mirrored image.
  double stretch = 0;
};

/// Squares of one size, and the sources that each may hold an image of.
struct Level {
  double halfSide = 0;
  std::vector<Probe> cells;
  std::vector<std::array<std::size_t, 2>> ranges;
  std::vector<std::size_t> candidates;

  void add(Place centre, std::size_t first) {
    cells.push_back({centre, halfSide * std::numbers::sqrt2});
    ranges.push_back({first, candidates.size()});
  }
};

class Search {
 public:
  Search(const Tracer& tracer, std::span<const Source> sources, const Box& field)
      : tracer_(tracer), sources_(sources), field_(field) {}

  FoundImages run() {
    // Sources in a group share their cells.
    constexpr std::size_t groupSize = 256;
    for (std::size_t first = 0; first < sources_.size(); first += groupSize) {
      for (Level level = coarsest(first, std::min(groupSize, sources_.size() - first)); !level.cells.empty();) {
        level = finer(level);
      }
      describe(distinct(solved(std::exchange(guesses_, {}))));
    }
    std::ranges::stable_sort(found_.images, {}, [](const LensedImage& image) {
      return std::pair{image.source, std::isnan(image.days) ? 0 : image.days};
    });
    return found_;
  }

 private:
  [[nodiscard]] Level coarsest(std::size_t firstSource, std::size_t count) const {
    constexpr int across = 16;
    Level level{.halfSide = std::max(field_.high[0] - field_.low[0], field_.high[1] - field_.low[1]) / (2 * across)};
    level.candidates.resize(count);
    std::iota(level.candidates.begin(), level.candidates.end(), firstSource);
    for (int row = 0; row < across; ++row) {
      for (int column = 0; column < across; ++column) {
        const Place centre{field_.low[0] + (2 * column + 1) * level.halfSide,
                           field_.low[1] + (2 * row + 1) * level.halfSide};
        if (isInField(centre, level.halfSide)) {
          level.add(centre, 0);
        }
      }
    }
    return level;
  }

  [[nodiscard]] bool isInField(Place place, double margin) const {
    return place[0] + margin >= field_.low[0] && place[0] - margin <= field_.high[0] &&
           place[1] + margin >= field_.low[1] && place[1] - margin <= field_.high[1];
  }

  /// False if the cell is settled for that source.
  bool needsDividing(const Probe& cell, double halfSide, const Ray<double>& ray, std::size_t index) {
    const Source& source = sources_[index];
    const Tangent tangent(cell.place, ray, source);
    if (!tangent.mayReach(halfSide, source.scale * ray.drift + rounding)) {
      return false;
    }
    if (2 * source.scale * ray.variation < tangent.leastStretch() || halfSide < smallestHalfSide) {
      guesses_.push_back({index, cell, {cell.place[0] + tangent.step()[0], cell.place[1] + tangent.step()[1]}});
      return false;
    }
    if (++divided_[index] > mostCellsOfOneSource) {
      found_.unresolved.insert(index);
      return false;
    }
    return true;
  }

  Level finer(const Level& level) {
    const std::vector<Ray<double>> rays = tracer_(level.cells, Extra::Bounds);
    Level next{.halfSide = level.halfSide / 2};
    divided_.assign(sources_.size(), 0);
    for (std::size_t cell = 0; cell < rays.size(); ++cell) {
      const std::size_t first = next.candidates.size();
      for (std::size_t i = level.ranges[cell][0]; i < level.ranges[cell][1]; ++i) {
        if (needsDividing(level.cells[cell], level.halfSide, rays[cell], level.candidates[i])) {
          next.candidates.push_back(level.candidates[i]);
        }
      }
      const auto [x, y] = level.cells[cell].place;
      for (int quarter = 0; quarter < 4 && next.candidates.size() > first; ++quarter) {
        next.add({x + (quarter % 2 == 0 ? -1 : 1) * next.halfSide, y + (quarter < 2 ? -1 : 1) * next.halfSide}, first);
      }
    }
    return next;
  }

  [[nodiscard]] std::vector<Ray<double>> raysAt(const std::vector<Guess>& guesses, Extra extra) const {
    std::vector<Probe> probes(guesses.size());
    std::ranges::transform(guesses, probes.begin(), [](const Guess& guess) { return Probe{guess.place}; });
    return tracer_(probes, extra);
  }

  [[nodiscard]] bool isListed(const Guess& root, const Tangent& tangent) const {
    // Beyond this lies only the false image in a softened centre.
    constexpr double largestDeterminant = 1e15;
    const bool isOnRing = found_.unresolved.contains(root.source) && tangent.leastStretch() < 1e-4;
    return !isOnRing && std::abs(tangent.determinant) < largestDeterminant && isInField(root.place, 0);
  }

  [[nodiscard]] std::vector<Guess> solved(std::vector<Guess> guesses) const {
    constexpr int mostSteps = 16;
    std::vector<Guess> roots;
    for (int round = 0; round < mostSteps && !guesses.empty(); ++round) {
      std::erase_if(guesses, [](const Guess& guess) {
        return !(distanceOf(guess.place, guess.cell.place) < 2 * guess.cell.radius);
      });
      const std::vector<Ray<double>> rays = raysAt(guesses, Extra::None);
      std::vector<Guess> open;
      for (std::size_t i = 0; i < guesses.size(); ++i) {
        Guess guess = guesses[i];
        const Tangent tangent(guess.place, rays[i], sources_[guess.source]);
        const Place step = tangent.step();
        const bool isSolved =
            std::min(lengthOf(tangent.miss), 10 * lengthOf(step)) <= rounding + 1e-13 * lengthOf(guess.place);
        if (!isSolved || lengthOf(step) < widestImage) {
          guess.place = {guess.place[0] + step[0], guess.place[1] + step[1]};
        }
        guess.stretch = std::copysign(tangent.leastStretch(), tangent.determinant);
        if (!isSolved) {
          open.push_back(guess);
        } else if (isListed(guess, tangent)) {
          roots.push_back(guess);
        }
      }
      guesses = std::move(open);
    }
    return roots;
  }

  /// Neighbouring cells find the same image.
  static std::vector<Guess> distinct(std::vector<Guess> roots) {
    std::ranges::sort(roots, {}, [](const Guess& root) { return std::tie(root.source, root.place); });
    std::vector<Guess> kept;
    for (const Guess& root : roots) {
      const double reach = std::clamp(rounding / std::abs(root.stretch), 1e-7, widestImage);
      const auto isClose = [&](const Guess& other) {
        return other.source == root.source && root.place[0] - other.place[0] < reach;
      };
      const auto isSame = [&](const Guess& other) {
        return distanceOf(other.place, root.place) < reach && std::signbit(other.stretch) == std::signbit(root.stretch);
      };
      if (std::ranges::none_of(kept | std::views::reverse | std::views::take_while(isClose), isSame)) {
        kept.push_back(root);
      }
    }
    return kept;
  }

  void describe(const std::vector<Guess>& roots) {
    const std::vector<Ray<double>> rays = raysAt(roots, Extra::Delay);
    for (std::size_t i = 0; i < roots.size(); ++i) {
      const Source& source = sources_[roots[i].source];
      found_.images.push_back(
          {.source = roots[i].source,
           .place = roots[i].place,
           .magnification = 1 / Tangent(roots[i].place, rays[i], source).determinant,
           .days = source.scale > 0 ? tracer_.lens().days * (source.scale * rays[i].path - rays[i].well) : 0});
    }
  }

  const Tracer& tracer_;
  std::span<const Source> sources_;
  Box field_;
  std::vector<int> divided_;
  std::vector<Guess> guesses_;
  FoundImages found_;
};

}  // namespace

Box regionOfImages(const Lens& lens, std::span<const Source> sources) {
  double farthest = 1;
  double scale = 0;
  for (const Source& source : sources) {
    farthest = std::max(farthest, lengthOf(source.place));
    scale = std::max(scale, source.scale);
  }
  double deflection = 0;
  double slope = 0;
  double ahead = 0;
  for (auto plane = lens.planes.rbegin(); plane != lens.planes.rend(); ++plane) {
    ahead += plane->step;
    const double gain = scale * plane->weight * ahead;
    for (const Clump& clump : std::span(lens.clumps).subspan(plane->first, plane->end - plane->first)) {
      const double strength = gain * std::abs(clump.strength);
      const double distance = lengthOf({clump.x, clump.y});
      farthest = std::max(farthest, distance);
      if (clump.law == Law::Quadratic) {
        slope += strength;
        deflection += strength * distance;
      } else {
        // Outside its Einstein radius, a point deflects by less than that.
        deflection += clump.law == Law::Point ? 2 * std::sqrt(strength) : 1.5 * strength;
      }
    }
  }
  if (slope > 0.99) {
    throw UsageError("the model's sheets and shears are so strong that images may lie anywhere; set 'field'");
  }
  const double reach = (farthest + deflection) / (1 - slope);
  return {{-reach, -reach}, {reach, reach}};
}

FoundImages findImages(const Tracer& tracer, std::span<const Source> sources, const Box& field) {
  return Search(tracer, sources, field).run();
}

}  // namespace voxloom::lensing
