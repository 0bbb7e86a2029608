#pragma once

// What an array's axes mean, in a .npy file and in Python alike.

#include "framework/data/image_info.h"
#include "kernels/core/error.h"

namespace voxloom {

inline constexpr Index mostArrayChannels = 1 << 20;
/// A last axis of three that is up to this long counts as channels.
inline constexpr Index mostChannelsOfPicture = 4;

/// A letter for each axis, as in "zyxc".
inline std::string axesOfArray(const std::vector<Index>& shape) {
  if (shape.size() > 4 || (shape.size() == 4 && shape.back() > mostArrayChannels)) {
    throw Error("its axes are not [z,] y, x [, channel]");
  }
  const bool hasChannels = shape.size() == 4 || (shape.size() == 3 && shape.back() <= mostChannelsOfPicture);
  const std::string letters = hasChannels ? "zyxc" : "zyx";
  return letters.substr(letters.size() - shape.size());
}

inline Display displayOfArray(Index channels) {
  return channels == 3 || channels == 4 ? Display::Colour : Display::Intensity;
}

}  // namespace voxloom
