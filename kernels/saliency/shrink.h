#pragma once

#include "kernels/image/planes.h"
#include "kernels/saliency/colours.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

/// The mean of what a cell of the output covers, along one axis.
class AreaMean {
 public:
  AreaMean(int from, int to) : step_(static_cast<float>(from) / static_cast<float>(to)), last_(from - 1) {}

  template <class V, class RgbAt>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> of(int cell, const RgbAt& rgbAt) const {
    const float begin = static_cast<float>(cell) * step_;
    const float end = static_cast<float>(cell + 1) * step_;
    const float perLength = 1 / (end - begin);
    std::array<V, 3> mean{V(0), V(0), V(0)};
    for (int i = static_cast<int>(begin); static_cast<float>(i) < end; ++i) {
      const auto edge = static_cast<float>(i);
      const float share = (lanes::min(edge + 1, end) - lanes::max(edge, begin)) * perLength;
      const std::array<V, 3> rgb = rgbAt(lanes::min(i, last_));
      VOXLOOM_UNROLL_ALL
      for (int channel = 0; channel < 3; ++channel) {
        mean[channel] = lanes::fma(rgb[channel], share, mean[channel]);
      }
    }
    return mean;
  }

 private:
  float step_;
  int last_;
};

namespace detail {

/// Stores what `cell.at<V>(frame, y, x)` gives in as many planes for each frame.
template <class Cell>
struct FillChannels {
  image::Planes output;
  Cell cell;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index x) const {
    const auto [frame, y] = image::Run::of(row, output.height, 1);
    const auto values = cell.template at<V>(frame, y, static_cast<int>(x));
    VOXLOOM_UNROLL_ALL
    for (std::size_t channel = 0; channel < values.size(); ++channel) {
      lanes::store<V>(output.row(frame * values.size() + channel, y) + x, values[channel]);
    }
  }
};

template <class Colours>
struct ShrinkDown {
  Colours colours;
  AreaMean mean;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> at(Index frame, int y, int x) const {
    return mean.of<V>(y, [&](int row) { return colours.template at<V>(colours.of(frame), row, x); });
  }
};

template <class Convert>
struct ShrinkAcross {
  image::Planes rgb;
  AreaMean mean;
  Convert convert;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL auto at(Index frame, int y, int x) const {
    const float* red = rgb.row(3 * frame, y);
    return convert(lanes::fromEachLane<V>([&](int lane) {
      return mean.of<float>(x + lane,
                            [&](int i) { return std::array{red[i], red[i + rgb.cells()], red[i + 2 * rgb.cells()]}; });
    }));
  }
};

}  // namespace detail

/// Brings pictures to the output's size by averaging over areas. It is [frame][channel], for the array of channels that
/// `convert` makes of red, green and blue.
template <class Convert>
void shrink(Backend& executor, const Frames& frames, const image::Planes& output, const Convert& convert) {
  image::Workspace space(executor);
  const image::Planes rgb = space.planes(frames.width, output.height, 3 * frames.count);
  const auto fillChannels = [&]<class Cell>(const image::Planes& planes, const Cell& cell) {
    forEachInRows<float>(executor, frames.count * planes.height, planes.width,
                         detail::FillChannels<Cell>{planes, cell});
  };
  withColours(frames, [&]<class Colours>(const Colours& colours) {
    fillChannels(rgb, detail::ShrinkDown<Colours>{colours, {frames.height, output.height}});
  });
  fillChannels(output, detail::ShrinkAcross<Convert>{rgb, {frames.width, output.width}, convert});
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
