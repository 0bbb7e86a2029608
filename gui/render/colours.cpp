#include "gui/render/colours.h"

#include <QColor>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxloom::gui {
namespace {

struct NamedMap {
  NamedMap(std::string called, const std::vector<QRgb>& stops) : name(std::move(called)) {
    for (std::size_t i = 0; i < colours.size(); ++i) {
      const double place = static_cast<double>(i * (stops.size() - 1)) / 255;
      const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
      const auto mix = [&](int (*part)(QRgb)) {
        return qRound(std::lerp(part(stops[below]), part(stops[below + 1]), place - static_cast<double>(below)));
      };
      colours[i] = qRgb(mix(qRed), mix(qGreen), mix(qBlue));
    }
  }

  std::string name;
  ColourMap colours{};
};

const std::vector<NamedMap>& maps() {
  static const std::vector<NamedMap> all{
      {"grey", {0x000000, 0xffffff}},
      {"inverted", {0xffffff, 0x000000}},
      // Nine stops of each of these two maps by Smith and van der Walt, which are in the public domain.
      {"viridis", {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
      {"inferno", {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4}},
      {"hot", {0x000000, 0xff0000, 0xffff00, 0xffffff}},
      {"blue-red", {0x1c3f95, 0x6fa3d8, 0xf7f7f7, 0xea8a6a, 0x9e1225}},
      {"red", {0x000000, 0xff3b30}},
      {"green", {0x000000, 0x30ff50}},
      {"blue", {0x000000, 0x3080ff}},
      {"yellow", {0x000000, 0xffdc20}},
      {"cyan", {0x000000, 0x20e8ff}},
      {"magenta", {0x000000, 0xff40e0}}};
  return all;
}

}  // namespace

std::vector<std::string> colourMapNames() {
  std::vector<std::string> names(maps().size());
  std::ranges::transform(maps(), names.begin(), &NamedMap::name);
  return names;
}

const ColourMap& colourMap(std::string_view name) {
  const auto found = std::ranges::find(maps(), name, &NamedMap::name);
  return (found == maps().end() ? maps().front() : *found).colours;
}

QRgb labelColour(double label) {
  const auto turn = [&](double step) { return static_cast<float>(std::fmod(std::abs(label) * step, 1)); };
  return QColor::fromHsvF(turn(std::numbers::phi), 0.55F + 0.4F * turn(std::numbers::sqrt2), 1).rgb();
}

QRgb directionColour(const Point& world) {
  const Eigen::Vector3i levels = (world.normalized().cwiseAbs() * 255).cast<int>();
  return qRgb(levels.x(), levels.y(), levels.z());
}

}  // namespace voxloom::gui
