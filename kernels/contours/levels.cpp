#include "kernels/contours/levels.h"

#include <limits>

#include "kernels/core/atomics.h"
#include "kernels/core/launch.h"
#include "kernels/image/exact_math.h"

namespace voxloom::contours {
namespace {

template <class From>
struct Reader {
  Readings job;

  /// False for a pixel that is left out.
  VOXLOOM_KERNEL bool read(Index pixel, std::array<double, mostChannels>& values) const {
    const From* own = static_cast<const From*>(job.pixels.data) + pixel * job.components;
    bool isFinite = true;
    bool isMarked = true;
    VOXLOOM_UNROLL_ALL
    for (int channel = 0; channel < mostChannels; ++channel) {
      if (channel < job.channels) {
        auto value = static_cast<double>(own[channel]);
        isMarked = isMarked && value == job.noData;
        value = job.radar == Radar::Amplitude ? value * std::abs(value) : value;
        values[channel] =
            job.radar == Radar::Decibels ? exactExp2(value * (std::numbers::ln10 / std::numbers::ln2 / 10)) : value;
        // The largest floats are fill values.
        isFinite = isFinite && std::abs(values[channel]) < 3e38;
      }
    }
    return isFinite && !isMarked;
  }
};

template <class From>
struct SurveyRun {
  static constexpr Index length = onGpu ? 64 : 4096;
  /// A GPU's neighbouring threads take neighbouring pixels.
  static constexpr Index stride = onGpu ? 256 : 1;

  Reader<From> reader;
  /// The extremes, as integers of the same order, and then the octaves.
  Index* found;
  /// Out of 2^32.
  Index sampled;

  VOXLOOM_ANYWHERE static Index ordered(Index bits) {
    return bits < 0 ? bits ^ std::numeric_limits<Index>::max() : bits;
  }

  VOXLOOM_KERNEL void operator()(Index run) const {
    const Index first = run / stride * stride * length + run % stride;
    double lowest = 1e300;
    double highest = -1e300;
    for (Index pixel = first; pixel < lanes::min(first + length * stride, reader.job.count); pixel += stride) {
      std::array<double, mostChannels> values{};
      if (!reader.read(pixel, values)) {
        continue;
      }
      double largest = values[0];
      VOXLOOM_UNROLL_ALL
      for (int channel = 0; channel < mostChannels; ++channel) {
        lowest = channel < reader.job.channels ? lanes::min(lowest, values[channel]) : lowest;
        largest = channel < reader.job.channels ? lanes::max(largest, values[channel]) : largest;
      }
      highest = lanes::max(highest, largest);
      // A scattered sample will do.
      if (((pixel & 0x7fffffff) * 0x9E3779B9 & 0xffffffff) <= sampled && largest > 0) {
        atomics::add<Index>(
            found[2 + lanes::min(lanes::max((std::bit_cast<Index>(largest) >> 52) - 1023 + 128, 0), 255)], 1);
      }
    }
    atomics::widen(found[0], found[1], ordered(std::bit_cast<Index>(lowest)), ordered(std::bit_cast<Index>(highest)));
  }
};

template <class From>
struct QuantisePixel {
  Quantise job;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    std::array<double, mostChannels> values{};
    const bool counts = Reader<From>{static_cast<const Readings&>(job)}.read(pixel, values);
    VOXLOOM_UNROLL_ALL
    for (int channel = 0; channel < mostChannels; ++channel) {
      const double above = values[channel] - job.offset;
      const double rounded = above > 0 ? lanes::min(above * job.gain + 0.5, job.top) : 0;
      const auto level = counts ? static_cast<std::uint32_t>(rounded) : ~0U;
      if (channel < job.channels && job.isWide) {
        static_cast<std::uint32_t*>(job.levels)[pixel * job.channels + channel] = level;
      } else if (channel < job.channels) {
        static_cast<std::uint16_t*>(job.levels)[pixel * job.channels + channel] = static_cast<std::uint16_t>(level);
      }
    }
  }
};

}  // namespace

Survey SurveyReadings::operator()(Backend& executor) const {
  Survey survey{};
  std::vector<Index> found(2 + survey.octaves.size());
  found[0] = std::numeric_limits<Index>::max();
  found[1] = std::numeric_limits<Index>::min();
  const Buffer<Index> there = executor.upload(found);
  pixels.visit([&]<class From>(const From*) {
    using Run = SurveyRun<From>;
    forEach(executor, divideUp(count, Run::length * Run::stride) * Run::stride,
            Run{{*this}, there.data(), (Index{4096} << 32) / count}, 8);
  });
  found = executor.download(there);
  survey.lowest = std::bit_cast<double>(SurveyRun<float>::ordered(found[0]));
  survey.highest = std::bit_cast<double>(SurveyRun<float>::ordered(found[1]));
  std::copy(found.begin() + 2, found.end(), survey.octaves.begin());
  return survey;
}

void Quantise::operator()(Backend& executor) const {
  pixels.visit([&]<class From>(const From*) { forEach(executor, count, QuantisePixel<From>{*this}); });
}

}  // namespace voxloom::contours
