#pragma once

// The cells of the model's pyramids and feature maps. A stack of several features holds all frames of the first, then
// all of the second.

#include "kernels/image/separable.h"
#include "kernels/saliency/frames.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

using image::Planes;

inline constexpr int directions = 4;

#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__CUDACC__)
#define VOXLOOM_UNPACKS_RGB
/// Eight pixels. Compilers unpack interleaved bytes one at a time.
VOXLOOM_KERNEL std::array<lanes::Widest<float>, 3> unpackRgb(const std::uint8_t* bytes) {
  const __m256i halves =
      _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bytes + 8), reinterpret_cast<const __m128i*>(bytes));
  const auto channel = [&](int first) {
    constexpr int restZero = -256;  // a set top bit in a byte of the pattern clears that byte
    const __m256i pattern = xsimd::batch<int>(0, 3, 6, 9, 4, 7, 10, 13) + (first + restZero);
    return lanes::Widest<float>(_mm256_cvtepi32_ps(_mm256_shuffle_epi8(halves, pattern)));
  };
  return {channel(0), channel(1), channel(2)};
}
#endif

template <class T>
struct Colours {
  Frames frames;
  /// Darker pixels have no hue.
  float leastBrightness;

  /// From 0 to 255. What is out of range is clamped, and NaN is black.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> rgb(Index pixel) const {
    const T* from = static_cast<const T*>(frames.pixels.data) + pixel * frames.components;
#ifdef VOXLOOM_UNPACKS_RGB
    if constexpr (std::is_integral_v<T> && lanes::width<V> == 8) {
      if (frames.components == 3) {
        return unpackRgb(from);
      }
    }
#endif
    const int next = frames.components < 3 ? 0 : 1;
    std::array<V, 3> colour = lanes::fromEachLane<V>([&](Index lane) {
      const T* own = from + lane * frames.components;
      return std::array{static_cast<float>(own[0]), static_cast<float>(own[next]),
                        static_cast<float>(own[next + next])};
    });
    for (int channel = 0; channel < 3 && !std::is_integral_v<T>; ++channel) {
      const V scaled = (colour[channel] - frames.offset) * frames.gain;
      colour[channel] = lanes::select(scaled > 0.F, lanes::min(scaled, 255.F), 0.F);
    }
    return colour;
  }

  /// Intensity, red-green and blue-yellow. Where only the first is used, the rest compile to nothing.
  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> of(Index frame, int y, Index x) const {
    const auto [r, g, b] = rgb<V>((frame * frames.height + y) * frames.width + x);
    const V total = r + g + b;
    const V scale = lanes::select(total < 3 * leastBrightness, V(0), 255.F / total);
    const auto hue = [&](V value) { return lanes::min(lanes::max(value * scale, 0.F), 255.F); };
    return {total * (1.F / 3), hue(r - (g + b) * 0.5F) - hue(g - (r + b) * 0.5F),
            hue(b - (r + g) * 0.5F) - hue(r + g - (b + lanes::abs(r - g)) * 2.F)};
  }
};

/// The gpu preset's first level: intensity, the mean of the two colour pairs, and in a clip the change of intensity.
template <class T>
struct FirstLevel {
  Colours<T> colours;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const auto feature = static_cast<int>(plane) / static_cast<int>(colours.frames.count);
    const Index frame = plane - feature * colours.frames.count;
    const auto [intensity, redGreen, blueYellow] = colours.template of<V>(frame, y, x);
    if (feature == 2) {
      return intensity - colours.template of<V>(lanes::max(frame - 1, 0), y, x)[0];
    }
    return feature == 0 ? intensity : (redGreen + blueYellow) * 0.5F;
  }
};

/// The classic model never looks at its first level, so that is not stored: pixels go straight into the pass along y
/// that makes the second. It gives intensity, the two colour pairs and flicker through five taps, and intensity through
/// nine.
template <class T>
struct FirstHalving {
  Colours<T> colours;
  Planes smoothed;
  Planes approximation;

  template <class V>
  VOXLOOM_KERNEL void at(Index task, Index x) const {
    using Narrow = image::ColumnRun<V, 5, 2>;
    using Wide = image::ColumnRun<V, 9, 2>;
    const int height = colours.frames.height;
    const Index frames = colours.frames.count;
    const bool isClip = smoothed.count > 3 * frames;
    const image::Run run = image::Run::of(task, smoothed.height, Wide::length);
    std::array<Narrow, 4> features;
    Wide wide;
    VOXLOOM_UNROLL_ALL
    for (int row = Wide::firstRow; row <= Wide::lastRow; ++row) {
      if (const int y = 2 * run.firstRow + row; y >= 0 && y < height) {
        const auto [intensity, redGreen, blueYellow] = colours.template of<V>(run.plane, y, x);
        wide.add(row, intensity);
        features[0].add(row, intensity);
        features[1].add(row, redGreen);
        features[2].add(row, blueYellow);
        if (isClip) {
          features[3].add(row, lanes::abs(intensity - colours.template of<V>(lanes::max(run.plane - 1, 0), y, x)[0]));
        }
      }
    }
    wide.store(approximation, run, x, height);
    VOXLOOM_UNROLL_ALL
    for (int feature = 0; feature < 4; ++feature) {
      if (feature < 3 || isClip) {
        features[feature].store(smoothed, {.plane = feature * frames + run.plane, .firstRow = run.firstRow}, x, height);
      }
    }
  }
};

/// Reichardt detectors for rightwards, upwards, leftwards and downwards.
struct Motion {
  Planes intensity;
  float least;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const auto direction = static_cast<int>(plane) / static_cast<int>(intensity.count);
    const Index now = plane - direction * intensity.count;
    const int fromX = x - (direction % 2 == 0 ? 1 - direction : 0);
    const int fromY = y - (direction % 2 == 1 ? direction - 2 : 0);
    if (now == 0 || fromY < 0 || fromY >= intensity.height) {
      return V(0);
    }
    const auto shifted = [&](Index frame) {
      const float* row = intensity.row(frame, fromY);
      return fromX >= 0 && fromX + lanes::width<V> <= intensity.width
                 ? lanes::load<V>(row + fromX)
                 : image::laneByLane<V>(
                       fromX, [&](int column) { return column >= 0 && column < intensity.width ? row[column] : 0; });
    };
    const V response = lanes::load<V>(intensity.row(now, y) + x) * shifted(now - 1) -
                       lanes::load<V>(intensity.row(now - 1, y) + x) * shifted(now);
    return lanes::select(response < least, V(0), response);
  }
};

template <class Taps>
struct Laplacian {
  Planes input;
  image::Across<Taps> smooth;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    return lanes::load<V>(input.row(plane, y) + x) - smooth.template at<V>(plane, y, x);
  }
};

/// The cosines and sines of the carriers' phases along x and along y. A carrier is their product, so no cell needs
/// one of its own.
struct Carriers {
  /// [direction][cosine, sine][position + reach]
  const float* alongX;
  const float* alongY;
  int reach;

  [[nodiscard]] VOXLOOM_KERNEL const float* of(const float* axis, int direction, int part) const {
    return axis + Index{2 * direction + part} * (2 * reach + 1) + reach;
  }
};

/// The Laplacian times each direction's cosine carrier, then times each one's sine.
struct Modulated {
  Planes laplacian;
  Carriers carriers;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const auto which = static_cast<int>(plane) / static_cast<int>(laplacian.count);
    const int direction = which % directions;
    const bool sine = which >= directions;
    const int across = x - laplacian.width / 2;
    const int down = y - laplacian.height / 2;
    const V carrier = lanes::fma(lanes::load<V>(carriers.of(carriers.alongX, direction, sine ? 1 : 0) + across),
                                 V(carriers.of(carriers.alongY, direction, 0)[down]),
                                 lanes::load<V>(carriers.of(carriers.alongX, direction, sine ? 0 : 1) + across) *
                                     (carriers.of(carriers.alongY, direction, 1)[down] * (sine ? 1.F : -1.F)));
    return lanes::load<V>(laplacian.row(plane - which * laplacian.count, y) + x) * carrier;
  }
};

struct OrientedEnergy {
  image::Across<image::Binomial<9>> demodulated;
  image::Attenuation attenuation;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    constexpr float gain = 10;
    const V real = demodulated.at<V>(plane, y, x);
    const V imaginary = demodulated.at<V>(plane + demodulated.input.count / 2, y, x);
    return lanes::sqrt(lanes::fma(real, real, imaginary * imaginary)) *
           (attenuation.across<V>(x) * (attenuation.down(y) * gain));
  }
};

/// The centre less the surround cell that covers it, for two surrounds one after the other.
struct CentreSurround {
  Planes centre;
  std::array<Planes, 2> surrounds;
  /// For each surround, the column that covers each of the centre's, and then the row.
  std::array<const int*, 2> covers;
  image::Attenuation attenuation;
  /// These planes keep only where the centre is the stronger.
  Index firstOneSided;
  Index endOneSided;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index pair, int y, int x) const {
    const bool second = pair >= centre.count;
    const Index plane = second ? pair - centre.count : pair;
    const Planes surround = second ? surrounds[1] : surrounds[0];
    const int* covering = second ? covers[1] : covers[0];
    const float* row = surround.row(plane, covering[centre.width + y]);
    // A surround cell is at least eight wide, so a batch often lies under one.
    const V around = covering[x] == covering[x + lanes::width<V> - 1]
                         ? V(row[covering[x]])
                         : image::laneByLane<V>(x, [&](int column) { return row[covering[column]]; });
    const V difference = lanes::load<V>(centre.row(plane, y) + x) - around;
    const V contrast =
        plane >= firstOneSided && plane < endOneSided ? lanes::max(difference, 0.F) : lanes::abs(difference);
    // Rounding leaves up to this in a plain picture, and normalising would raise it to full height.
    constexpr float rounding = 1e-3F;
    return lanes::select(contrast > rounding, contrast, 0.F) * (attenuation.across<V>(x) * attenuation.down(y));
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
