#pragma once

#include <QRgb>
#include <array>
#include <string>
#include <vector>

#include "gui/render/space.h"

namespace voxloom::gui {

using ColourMap = std::array<QRgb, 256>;

/// No colour map holds it.
inline constexpr QRgb nanColour = qRgb(0, 96, 110);

std::vector<std::string> colourMapNames();
/// Grey for an unknown name. Its last colour also serves for masks, arrows and outlines.
const ColourMap& colourMap(std::string_view name);

/// Labels that are close in number are far apart in hue.
QRgb labelColour(double label);
/// Red for left-right, green for front-back and blue for up-down.
QRgb directionColour(const Point& world);

/// `weight` is from 0 to 256.
inline QRgb blend(QRgb under, QRgb over, unsigned weight) {
  const auto mix = [&](QRgb mask) { return (((over & mask) * weight + (under & mask) * (256 - weight)) >> 8) & mask; };
  return 0xff000000 | mix(0x00ff00ff) | mix(0x0000ff00);
}

}  // namespace voxloom::gui
