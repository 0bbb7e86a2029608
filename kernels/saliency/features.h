#pragma once

// The steps from pictures to the model's feature maps. On a GPU a launch costs more than a small level's work, so each
// step takes every feature and frame, and as many levels as it can.
//
// A stack of several features holds all frames of the first, then all of the second.

#include "kernels/image/oriented.h"
#include "kernels/image/surround.h"
#include "kernels/saliency/colours.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

using image::Plane;
using image::Planes;
using image::Tile;
using image::Tiling;
using Halving = image::Band<2>;

inline constexpr int directions = 4;
inline constexpr int mostLevels = 9;

/// Numbers the tiles of several stacks as the items of one launch.
template <class Part, int Most>
class Parts {
 public:
  struct Item {
    const Part& part;
    int plane;
    Tile tile;
  };

  void add(const Part& part, const Tiling& tiles, Index planes) {
    entries_.at(size_++) = {.part = part, .tiles = tiles, .first = items_};
    items_ += static_cast<int>(planes) * tiles.count();
  }

  [[nodiscard]] int items() const { return items_; }

  VOXLOOM_KERNEL Item operator[](int item) const {
    int index = 0;
    while (index + 1 < size_ && item >= entries_[index + 1].first) {
      ++index;
    }
    const Entry& entry = entries_[index];
    const int plane = (item - entry.first) / entry.tiles.count();
    return {entry.part, plane, entry.tiles[item - entry.first - plane * entry.tiles.count()]};
  }

 private:
  struct Entry {
    Part part;
    Tiling tiles;
    int first;
  };

  std::array<Entry, Most> entries_{};
  int size_ = 0;
  int items_ = 0;
};

/// The gpu preset's first level: intensity, the mean of the two colour pairs, and in a clip the change of intensity.
template <class Colours>
struct FirstLevel {
  Colours colours;
  /// The frame before the first.
  Colours::Pixels earlier;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const auto feature = static_cast<int>(plane) / static_cast<int>(colours.frames.count);
    const Index frame = plane - feature * colours.frames.count;
    const std::array<V, 3> rgb = colours.template at<V>(colours.of(frame), y, x);
    if (feature == 1) {
      const auto [redGreen, blueYellow] = image::opponentsOf(rgb, 0.1F);
      return (redGreen + blueYellow) * 0.5F;
    }
    return feature == 0
               ? image::intensityOf(rgb)
               : image::intensityOf(rgb) -
                     image::intensityOf(colours.template at<V>(frame > 0 ? colours.of(frame - 1) : earlier, y, x));
  }
};

/// The classic model never looks at its first level, so that is not stored: pixels go straight into the second. It has
/// intensity through nine taps, then intensity, the two colour pairs and flicker through five.
template <class Colours, bool IsClip>
struct FirstHalving {
  static constexpr int narrow = IsClip ? 4 : 3;
  static constexpr int floats = (1 + narrow) * Halving::floats;

  Colours colours;
  Colours::Pixels earlier;
  Planes output;
  Tiling tiles;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const int frame = item / tiles.count();
    const Halving band(crew.scratch(), tiles[item - frame * tiles.count()], colours.frames.width,
                       colours.frames.height);
    const auto now = colours.of(frame);
    const auto before = frame > 0 ? colours.of(frame - 1) : earlier;
    band.down(crew, 1 + narrow, [&]<class V>(V, int run, int x) {
      image::ColumnRun<V, 9, 2> wide;
      std::array<image::ColumnRun<V, 5, 2>, narrow> features;
      band.forRowsOf<9>(run, [&](int row, int y, float inside) {
        const std::array<V, 3> rgb = colours.template at<V>(now, y, x);
        const V intensity = image::intensityOf(rgb);
        const auto [redGreen, blueYellow] = image::opponentsOf(rgb, 25.5F, 255 * inside);
        wide.add(row, intensity * inside);
        features[0].add(row, intensity * inside);
        features[1].add(row, redGreen);
        features[2].add(row, blueYellow);
        if constexpr (IsClip) {
          features[3].add(row,
                          lanes::abs(intensity - image::intensityOf(colours.template at<V>(before, y, x))) * inside);
        }
      });
      band.store(0, run, x, wide.sums);
      VOXLOOM_UNROLL_ALL
      for (int feature = 0; feature < narrow; ++feature) {
        band.store(1 + feature, run, x, features[feature].sums);
      }
    });
    band.across(crew, [&]<class V>(V, int y, int x) {
      Plane(output, frame).store(y, x, band.at<V, 9>(0, y, x));
      VOXLOOM_UNROLL_ALL
      for (int layer = 1; layer <= narrow; ++layer) {
        Plane(output, layer * colours.frames.count + frame).store(y, x, band.at<V, 5>(layer, y, x));
      }
    });
  }
};

/// Low-passes each level into the next. For one such step a crew takes a tile, and for several a whole plane.
struct Halvings {
  std::array<Planes, mostLevels> levels;
  std::array<Tiling, mostLevels> tiles;
  int steps;
  /// The first planes take nine taps, and the rest five.
  Index wide;

  [[nodiscard]] VOXLOOM_ANYWHERE int crewsPerPlane() const { return steps == 1 ? tiles[0].count() : 1; }

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const int plane = item / crewsPerPlane();
    for (int step = 0; step < steps; ++step) {
      const Plane finer(levels[step], plane);
      const Plane coarser(levels[step + 1], plane);
      for (int tile = item - plane * crewsPerPlane(); tile < tiles[step].count(); tile += crewsPerPlane()) {
        const Halving band(crew.scratch(), tiles[step][tile], levels[step].width, levels[step].height);
        plane < wide ? band.lowPass<9>(crew, finer, coarser.storing())
                     : band.lowPass<5>(crew, finer, coarser.storing());
      }
    }
  }
};

/// The features that come from a level's intensity.
template <int Taps>
struct OrientationAndMotion {
  struct Level {
    Planes approximation;
    Planes intensity;
    /// The intensity of the frame before the first; no planes for stills.
    Planes earlier;
    /// Four orientations, and in a clip four directions of motion.
    Planes output;
    image::Attenuation attenuation;
  };

  Parts<Level, mostLevels> levels;
  image::FourOrientations orientations;
  float leastMotion;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const auto& [level, frame, tile] = levels[item];
    const int width = level.output.width;
    const int height = level.output.height;
    const auto store = [&](int feature, int y, int x, auto value) {
      Plane(level.output, feature * level.intensity.count + frame).store(y, x, value);
    };
    orientations.of<Taps>(crew, Plane(level.approximation, frame), width, height, tile,
                          [&]<class V>(int y, int x, const std::array<V, directions>& energies) {
                            const V gain = level.attenuation.template across<V>(x) * (10 * level.attenuation.down(y));
                            VOXLOOM_UNROLL_ALL
                            for (int direction = 0; direction < directions; ++direction) {
                              store(direction, y, x, energies[direction] * gain);
                            }
                          });
    if (level.earlier.count == 0) {
      return;
    }
    const Plane now(level.intensity, frame);
    const Plane before = frame > 0 ? Plane(level.intensity, frame - 1) : Plane(level.earlier, 0);
    crew.fill(tile.height, tile.width, [&]<class V>(V, int row, int column) {
      const int x = tile.left + column;
      const int y = tile.top + row;
      const std::array<V, directions> responses = motionAt<V>(now, before, width, height, y, x);
      VOXLOOM_UNROLL_ALL
      for (int direction = 0; direction < directions; ++direction) {
        store(directions + direction, y, x,
              lanes::select(responses[direction] < leastMotion, V(0), responses[direction]));
      }
    });
  }

  /// Reichardt detectors for rightwards, upwards, leftwards and downwards. At the edge a cell stands in for its missing
  /// neighbour, which gives no response.
  template <class V>
  VOXLOOM_KERNEL static std::array<V, directions> motionAt(Plane now, Plane before, int width, int height, int y,
                                                           int x) {
    const auto response = [&](int fromY, int fromX) {
      const auto shifted = [&](Plane plane) {
        return lanes::width<V> > 1 && fromX >= 0 && fromX + lanes::width<V> <= width
                   ? plane(V{}, fromY, fromX)
                   : image::laneByLane<V>(fromX, [&](int column) {
                       return plane(0.F, fromY, lanes::min(lanes::max(column, 0), width - 1));
                     });
      };
      return now(V{}, y, x) * shifted(before) - before(V{}, y, x) * shifted(now);
    };
    return {response(y, x - 1), response(lanes::min(y + 1, height - 1), x), response(y, x + 1),
            response(lanes::max(y - 1, 0), x)};
  }
};

/// A centre less the cell that covers it, in each of two surrounds, and halved unless it has the size of the maps
/// already.
struct Contrasts {
  struct Surround {
    Planes planes;
    image::Covering column;
    image::Covering row;
  };

  struct Centre {
    Planes planes;
    std::array<Surround, 2> surrounds;
    image::Attenuation attenuation;
    /// All planes for the first surround, then those for the second.
    Planes output;
  };

  /// What the cells of a row share.
  struct alignas(8) Row {
    float attenuation;
    std::array<std::int16_t, 2> widened;
  };

  static constexpr int rowsRead = 2 * (Halving::floats / Halving::pitch + image::widestRadius);
  /// A surround cell is at least eight rows tall.
  static constexpr int widenedFloats = Halving::pitch * (rowsRead / 8 + 1);
  static constexpr int floats = 2 * (Halving::floats + widenedFloats + rowsRead);

  Parts<Centre, 3> centres;
  /// These planes keep only where the centre is the stronger.
  Index firstOneSided;
  Index endOneSided;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const auto& [centre, plane, tile] = centres[item];
    const int step = centre.output.width < centre.planes.width ? 2 : 1;
    const Tile read{.left = lanes::max(step * tile.left - image::widestRadius, 0),
                    .top = lanes::max(step * tile.top - image::widestRadius, 0)};
    float* const widened = crew.scratch() + Index{2} * Halving::floats;
    Row* const rows = reinterpret_cast<Row*>(widened + Index{2} * widenedFloats);
    widen(crew, centre, plane, read, step * (tile.left + tile.width) + image::widestRadius, widened, rows);

    const Plane fine(centre.planes, plane);
    const bool oneSided = plane >= firstOneSided && plane < endOneSided;
    const auto contrastsAt = [&]<class V>(V lanes, int y, int x, float inside) {
      const Row row = rows[y - read.top];
      const auto against = [&](int surround) {
        const V value = image::contrastOf(fine(lanes, y, x),
                                          lanes::load<V>(widened + (row.widened[surround] + x - read.left)), oneSided);
        // Rounding leaves up to this in a plain picture, and normalising would raise it to full height.
        constexpr float rounding = 1e-3F;
        return lanes::select(value > rounding, value, 0.F) * (row.attenuation * inside);
      };
      return std::array{against(0), against(1)};
    };
    const Halving band(crew.scratch(), tile, centre.planes.width, centre.planes.height);
    const std::array outputs{Plane(centre.output, plane), Plane(centre.output, centre.planes.count + plane)};
    if (step == 1) {
      band.across(crew, [&]<class V>(V lanes, int y, int x) {
        const std::array<V, 2> contrasts = contrastsAt(lanes, y, x, 1);
        outputs[0].store(y, x, contrasts[0] * centre.attenuation.template across<V>(x));
        outputs[1].store(y, x, contrasts[1] * centre.attenuation.template across<V>(x));
      });
      return;
    }
    band.down(crew, 2, [&]<class V>(V lanes, int run, int x) {
      std::array<image::ColumnRun<V, 9, 2>, 2> columns;
      band.forRowsOf<9>(run, [&](int row, int y, float inside) {
        const std::array<V, 2> contrasts = contrastsAt(lanes, y, x, inside);
        columns[0].add(row, contrasts[0]);
        columns[1].add(row, contrasts[1]);
      });
      const V attenuation = centre.attenuation.template across<V>(x);
      band.store(0, run, x, columns[0].sums, attenuation);
      band.store(1, run, x, columns[1].sums, attenuation);
    });
    band.across(crew, [&]<class V>(V, int y, int x) {
      const std::array values{band.at<V, 9>(0, y, x), band.at<V, 9>(1, y, x)};
      outputs[0].store(y, x, values[0]);
      outputs[1].store(y, x, values[1]);
    });
  }

  /// Brings the rows of the surrounds that a tile reads to the centre's columns, up to `right`.
  template <class Crew>
  VOXLOOM_KERNEL static void widen(const Crew& crew, const Centre& centre, int plane, Tile read, int right,
                                   float* widened, Row* rows) {
    constexpr int each = widenedFloats / Halving::pitch;
    crew.fill(2, lanes::min(right, centre.planes.width) - read.left, [&]<class V>(V, int which, int i) {
      const Surround& surround = centre.surrounds[which];
      const Plane coarse(surround.planes, plane);
      const int top = surround.row(read.top);
      const auto values = lanes::fromEachLane<V>([&](int lane) {
        const int x = surround.column(read.left + i + lane);
        std::array<float, each> column;
        VOXLOOM_UNROLL_ALL
        for (int row = 0; row < each; ++row) {
          column[row] = coarse(0.F, lanes::min(top + row, surround.planes.height - 1), x);
        }
        return column;
      });
      VOXLOOM_UNROLL_ALL
      for (int row = 0; row < each; ++row) {
        lanes::store<V>(widened + ((which * each + row) * Halving::pitch + i), values[row]);
      }
    });
    crew.each(rowsRead, 1, [&](auto /*lanes*/, int row, int /*column*/) {
      const auto offsetIn = [&](int which) {
        const image::Covering& covering = centre.surrounds[which].row;
        return static_cast<std::int16_t>((which * each + covering(read.top + row) - covering(read.top)) *
                                         Halving::pitch);
      };
      rows[row] = {.attenuation = centre.attenuation.down(read.top + row), .widened = {offsetIn(0), offsetIn(1)}};
    });
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
