#include "gui/render/shader.h"

#include <cmath>

namespace voxloom::gui {
namespace {

/// A fibre with less than this fraction or anisotropy is noise.
constexpr double leastWeight = 0.05;

}  // namespace

Stretch stretchOf(const Shown& shown, Index frame) {
  return {shown.window(frame), shown.layer.scale, shown.display() == Display::Diverging, *shown.sample(frame)};
}

Shader::Shader(const Shown& shown, Index frame)
    : shown_(shown),
      display_(shown.display()),
      firstChannel_(shown.firstChannel(frame)),
      stretch_(stretchOf(shown, frame)),
      map_(colourMap(shown.colourMap())),
      fibresToWorld_(matrixOf(shown.picture->info().geometry.fibresToWorld())) {
  if (shown.weights != nullptr) {
    fullWeight_ = std::clamp(0.7 * shown.weights->range().highest, leastWeight, 0.7);
  }
}

void Shader::shade(int level, std::span<const Index> voxels, std::span<QRgb> colours) {
  for (int channel = 0; channel < (display_ == Display::Colour ? 3 : 1); ++channel) {
    values_.at(channel).resize(voxels.size());
    shown_.picture->gather(level, firstChannel_ + channel, voxels, values_.at(channel));
  }
  const auto fill = [&](const auto& colourAt) {
    for (std::size_t i = 0; i < voxels.size(); ++i) {
      const bool repeats = i > 0 && voxels[i] == voxels[i - 1];  // as it does in a magnified view
      if (repeats) {
        colours[i] = colours[i - 1];
      } else {
        colours[i] = voxels[i] < 0 ? 0 : colourAt(i);
      }
    }
  };
  if (display_ == Display::Colour) {
    fill([&](std::size_t i) { return ofColour(values_[0][i], values_[1][i], values_[2][i]); });
  } else if (display_ == Display::FibreDirections) {
    fill([&](std::size_t i) { return ofFibres(voxels[i]); });
  } else if (shown_.isRegions()) {
    fill([&](std::size_t i) { return ofRegion(values_[0][i]); });
  } else {
    fill([&](std::size_t i) { return ofScalar(values_[0][i]); });
  }
}

Shader::Fibre Shader::fibre(Index voxel, Index which) const {
  const Picture& picture = *shown_.picture;
  const Point vector(picture.value(3 * which, voxel), picture.value(3 * which + 1, voxel),
                     picture.value(3 * which + 2, voxel));
  const bool weighted = shown_.weights != nullptr && which < shown_.weights->channels();
  const double weight = weighted ? shown_.weights->value(which, voxel) : vector.norm();
  if (!std::isnormal(vector.norm()) || !(weight >= leastWeight)) {
    return {.direction = Point::Zero(), .strength = 0};
  }
  return {.direction = (fibresToWorld_ * vector).normalized(), .strength = std::min(weight / fullWeight_, 1.0)};
}

QRgb Shader::withStrength(QRgb colour, int strength) const {
  return strength == 0 && shown_.layer.hideLowest ? 0 : (colour & RGB_MASK) | (std::max<QRgb>(strength, 1) << 24);
}

QRgb Shader::ofScalar(double value) const {
  if (std::isnan(value)) {
    return withStrength(nanColour, 0);
  }
  const int level = levelOf(value);
  return withStrength(map_[level], display_ == Display::Diverging ? std::abs(2 * level - 255) - 1 : level);
}

QRgb Shader::ofColour(double red, double green, double blue) const {
  if (std::isnan(red) || std::isnan(green) || std::isnan(blue)) {
    return withStrength(nanColour, 0);
  }
  const std::array levels{levelOf(red), levelOf(green), levelOf(blue)};
  return withStrength(qRgb(levels[0], levels[1], levels[2]), std::ranges::max(levels));
}

QRgb Shader::ofRegion(double value) const {
  if (!(value > 0) || std::isinf(value)) {
    return 0;
  }
  return display_ == Display::Mask ? map_.back() : labelColour(value);
}

QRgb Shader::ofFibres(Index voxel) const {
  const auto [direction, strength] = fibre(voxel, 0);
  const auto level = static_cast<unsigned>(255 * strength);
  return level == 0 ? 0 : withStrength(blend(0, directionColour(direction), level), static_cast<int>(level));
}

}  // namespace voxloom::gui
