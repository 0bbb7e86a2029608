#include "tests/plugins/itti_reference.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

struct Map {
  int width;
  int height;
  std::vector<double> cells;

  Map(int across, int down, const std::function<double(int, int)>& valueAt) : width(across), height(down) {
    for (int i = 0; i < width * height; ++i) {
      cells.push_back(valueAt(i % width, i / width));
    }
  }

  [[nodiscard]] bool has(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  double operator()(int x, int y) const { return has(x, y) ? cells[y * width + x] : 0; }
  [[nodiscard]] Map with(const std::function<double(int, int)>& valueAt) const { return {width, height, valueAt}; }
};

using Pyramid = std::vector<Map>;

Map lowPass(const Map& map, int taps) {
  const std::vector<double> weights =
      taps == 5 ? std::vector<double>{1, 4, 6, 4, 1} : std::vector<double>{1, 8, 28, 56, 70, 56, 28, 8, 1};
  const auto along = [&](const Map& from, int stepX, int stepY) {
    return from.with([&](int x, int y) {
      double sum = 0;
      double used = 0;
      for (int i = -taps / 2; i <= taps / 2; ++i) {
        sum += weights[i + taps / 2] * from(x + i * stepX, y + i * stepY);
        used += from.has(x + i * stepX, y + i * stepY) ? weights[i + taps / 2] : 0;
      }
      return sum / used;
    });
  };
  return along(along(map, 1, 0), 0, 1);
}

Map halved(const Map& map, int taps) {
  const Map smooth = lowPass(map, taps);
  return {std::max(map.width / 2, 1), std::max(map.height / 2, 1), [&](int x, int y) { return smooth(2 * x, 2 * y); }};
}

Pyramid pyramidOf(const Map& map, int taps = 5) {
  Pyramid levels{map};
  while (levels.size() < 9) {
    levels.push_back(halved(levels.back(), taps));
  }
  return levels;
}

Map attenuated(const Map& map, int border) {
  border = std::min(border, std::min(map.width, map.height) / 2);
  const auto ramp = [&](int i, int n) { return std::min(1.0, (std::min(i, n - 1 - i) + 1.0) / (border + 1)); };
  return map.with([&](int x, int y) { return map(x, y) * ramp(x, map.width) * ramp(y, map.height); });
}

Map maxnorm(const Map& map) {
  const auto [lowest, highest] = std::ranges::minmax(map.cells);
  const Map unit = map.with(
      [&](int x, int y) { return highest - lowest > 1e-6 ? 10 * (map(x, y) - lowest) / (highest - lowest) : 0; });
  std::vector<double> peaks;
  for (int y = 1; y + 1 < map.height; ++y) {
    for (int x = 1; x + 1 < map.width; ++x) {
      if (unit(x, y) >= std::max({1.0, unit(x - 1, y), unit(x + 1, y), unit(x, y - 1), unit(x, y + 1)})) {
        peaks.push_back(unit(x, y));
      }
    }
  }
  const double lead = peaks.size() > 1 ? 10 - mean(peaks) : 10;
  return unit.with([&](int x, int y) { return unit(x, y) * (peaks.empty() ? 1 : lead * lead); });
}

Map sumOf(const std::vector<Map>& maps) {
  return maps.front().with([&](int x, int y) {
    return std::accumulate(maps.begin(), maps.end(), 0.0, [&](double sum, const Map& map) { return sum + map(x, y); });
  });
}

Map overPairs(const Pyramid& levels, bool oneSided = false) {
  std::vector<Map> features;
  for (int pair = 0; pair < 6; ++pair) {
    const Map& centre = levels[2 + pair / 2];
    const Map& around = levels[5 + pair / 2 + pair % 2];
    Map feature = attenuated(centre.with([&](int x, int y) {
      const double difference = centre(x, y) - around(std::min(x / (centre.width / around.width), around.width - 1),
                                                      std::min(y / (centre.height / around.height), around.height - 1));
      return oneSided ? std::max(difference, 0.0) : std::abs(difference);
    }),
                             std::max(centre.width, centre.height) / 20);
    for (int level = 2 + pair / 2; level < 4; ++level) {
      feature = halved(feature, 9);
    }
    features.push_back(maxnorm(feature));
  }
  return sumOf(features);
}

Map oriented(const Map& approximation, double radians) {
  const Map smooth = lowPass(approximation, 9);
  const auto part = [&](double shift) {
    return lowPass(smooth.with([&](int x, int y) {
      const double phase = 2.6 * (-std::sin(radians) * x + std::cos(radians) * y);
      return 10 * (approximation(x, y) - smooth(x, y)) * std::cos(phase - shift);
    }),
                   9);
  };
  const Map real = part(0);
  const Map imaginary = part(std::numbers::pi / 2);
  return attenuated(real.with([&](int x, int y) { return std::hypot(real(x, y), imaginary(x, y)); }), 5);
}

Map motion(const Map& now, const Map& before, int direction) {
  const int right = std::array{1, 0, -1, 0}.at(direction);
  const int down = std::array{0, -1, 0, 1}.at(direction);
  return now.with([&](int x, int y) {
    const double response = now(x, y) * before(x - right, y - down) - before(x, y) * now(x - right, y - down);
    return response < 3 ? 0 : response;
  });
}

}  // namespace

std::map<std::string, std::vector<double>> referenceConspicuities(const Image& clip) {
  const std::vector<double> values = valuesOf(clip);
  const auto width = static_cast<int>(clip.info().size[0]);
  const auto height = static_cast<int>(clip.info().size[1]);
  const auto planeOf = [&](Index frame, const std::function<double(double, double, double)>& feature) {
    return Map(width, height, [&](int x, int y) {
      const double* rgb = &values[3 * ((frame * height + y) * width + x)];
      return feature(rgb[0], rgb[1], rgb[2]);
    });
  };
  const auto intensity = [](double r, double g, double b) { return (r + g + b) / 3; };
  const auto hue = [](double value, double total) {
    return total < 76.5 ? 0 : std::clamp(255 * value / total, 0.0, 255.0);
  };
  const Map redGreen = planeOf(1, [&](double r, double g, double b) {
    return hue(r - (g + b) / 2, r + g + b) - hue(g - (r + b) / 2, r + g + b);
  });
  const Map blueYellow = planeOf(1, [&](double r, double g, double b) {
    return hue(b - (r + g) / 2, r + g + b) - hue(r + g - 2 * b - 2 * std::abs(r - g), r + g + b);
  });
  const Pyramid before = pyramidOf(planeOf(0, intensity));
  const Pyramid now = pyramidOf(planeOf(1, intensity));
  const Pyramid approximations = pyramidOf(now[0], 9);
  std::vector<Map> orientations;
  std::vector<Map> motions;
  for (int direction = 0; direction < 4; ++direction) {
    Pyramid energies = now;
    Pyramid responses = now;
    for (int level = 2; level < 9; ++level) {
      energies[level] = oriented(approximations[level], direction * std::numbers::pi / 4);
      responses[level] = motion(now[level], before[level], direction);
    }
    orientations.push_back(maxnorm(overPairs(energies, true)));
    motions.push_back(maxnorm(overPairs(responses)));
  }
  const Map flicker = now[0].with([&](int x, int y) { return std::abs(now[0](x, y) - before[0](x, y)); });
  return {{"intensity", maxnorm(overPairs(now)).cells},
          {"colour", maxnorm(sumOf({overPairs(pyramidOf(redGreen)), overPairs(pyramidOf(blueYellow))})).cells},
          {"orientation", maxnorm(sumOf(orientations)).cells},
          {"flicker", maxnorm(overPairs(pyramidOf(flicker))).cells},
          {"motion", maxnorm(sumOf(motions)).cells}};
}

}  // namespace voxloom::test
