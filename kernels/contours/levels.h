#pragma once

// The search works on whole numbers, whose sums are exact in any order.

#include <array>

#include "kernels/core/executor.h"
#include "kernels/core/pixel_type.h"

namespace voxloom::contours {

inline constexpr int mostChannels = 3;

/// Over some pixels: their number, and for each channel the sum and the sum of squares. Partial sums may wrap around.
struct Sums {
  static constexpr int size = 1 + 2 * mostChannels;

  std::array<std::uint64_t, size> values{};

  [[nodiscard]] VOXLOOM_ANYWHERE Index count() const { return static_cast<Index>(values[0]); }
  [[nodiscard]] VOXLOOM_ANYWHERE std::uint64_t sum(int channel) const { return values[1 + 2 * channel]; }
  [[nodiscard]] VOXLOOM_ANYWHERE std::uint64_t squares(int channel) const { return values[2 + 2 * channel]; }

  VOXLOOM_ANYWHERE Sums operator+(Sums other) const {
    for (int i = 0; i < size; ++i) {
      other.values[i] += values[i];
    }
    return other;
  }

  VOXLOOM_ANYWHERE Sums operator-(Sums other) const {
    for (int i = 0; i < size; ++i) {
      other.values[i] = values[i] - other.values[i];
    }
    return other;
  }

  bool operator==(const Sums&) const = default;
};

/// As [y][x][channel].
struct Levels {
  const void* pixels;
  /// uint32, or else uint16.
  bool isWide;
  /// Whether the type's largest value stands for a pixel that is left out.
  bool hasGaps;
  int channels;
  Index pitch;

  /// Calls `use(const T*)`.
  template <class Use>
  VOXLOOM_ANYWHERE void visit(const Use& use) const {
    isWide ? use(static_cast<const std::uint32_t*>(pixels)) : use(static_cast<const std::uint16_t*>(pixels));
  }
};

enum class Radar : std::uint8_t { Intensity, Amplitude, Decibels };

/// The first `channels` components of pixels, as intensities.
struct Readings {
  AnyPixels pixels;
  Index count;
  int components;
  int channels;
  Radar radar;
  /// NaN if there is none.
  double noData;
};

struct Survey {
  double lowest;
  double highest;
  /// Of a sample of the pixels above 0, how many have a largest channel from 2 ^ (i - 128) to twice that, or beyond at
  /// the ends.
  std::array<Index, 256> octaves;
};

struct SurveyReadings : Readings {
  Survey operator()(CpuExecutor& executor) const;
  Survey operator()(CudaExecutor& executor) const;
};

/// level = (intensity - offset) * gain, rounded, from 0 to `top`. With a gain of infinity, 1 above the offset.
struct Quantise : Readings {
  double offset;
  double gain;
  std::uint32_t top;
  bool isWide;
  void* levels;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::contours
