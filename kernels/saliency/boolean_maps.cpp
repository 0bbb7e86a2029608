#include "kernels/core/symmetric_eigen.h"
#include "kernels/image/separable.h"
#include "kernels/saliency/enclosure.h"
#include "kernels/saliency/predictors.h"
#include "kernels/saliency/shrink.h"

namespace voxloom::saliency {
namespace {

using image::Planes;
using image::Workspace;

/// Each of three colours, and its negative.
constexpr int channels = 6;
/// One for each bit of a word.
constexpr int thresholds = 32;
constexpr int mapThreads = 512;

template <class V>
VOXLOOM_KERNEL V toFloat(Words<V> small) {
  if constexpr (lanes::Single<V>) {
    return static_cast<float>(small);
  } else {
#ifndef __CUDACC__
    return xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(small));
#endif
  }
}

/// CIE Lab with L from 0 to 255, in whole eighths, so that its moments are exact and the same on any device.
struct ToLab {
  static constexpr float unit = 8;

  /// x to the power Above / Below, which is near 3/8, by Halley's method: library functions differ between devices.
  template <int Above, int Below, class V>
  VOXLOOM_KERNEL static V power(V x) {
    const V quarter = lanes::sqrt(lanes::sqrt(x));
    const V wanted = Above == 2 ? x * x : x;
    V root = quarter * lanes::sqrt(quarter);
    VOXLOOM_UNROLL_ALL
    for (int step = 0; step < Above % 2 + 1; ++step) {
      const V square = root * root;
      const V raised = Below == 3 ? square * root : square * square * root;
      root *= lanes::fma(raised, Below - 1.F, wanted * (Below + 1.F)) /
              lanes::fma(raised, Below + 1.F, wanted * (Below - 1.F));
    }
    return root;
  }

  template <class V>
  VOXLOOM_KERNEL std::array<V, 3> operator()(const std::array<V, 3>& rgb) const {
    const auto linear = [](V level) {
      const V lifted = lanes::fma(level, 1 / (255 * 1.055F), 0.055F / 1.055F);
      return lanes::select(level > 255 * 0.04045F, lifted * lifted * power<2, 5>(lifted), level * (1 / (255 * 12.92F)));
    };
    const std::array<V, 3> light{linear(rgb[0]), linear(rgb[1]), linear(rgb[2])};
    const auto response = [&](float red, float green, float blue) {
      const V sum =
          lanes::fma(light[0], red, lanes::fma(light[1], green, light[2] * blue)) * (1 / (red + green + blue));
      return lanes::select(sum > 0.008856F, power<1, 3>(lanes::max(sum, 0.008856F)),
                           lanes::fma(sum, 7.787F, 16.F / 116));
    };
    const V x = response(0.4124F, 0.3576F, 0.1805F);
    const V y = response(0.2126F, 0.7152F, 0.0722F);
    const V z = response(0.0193F, 0.1192F, 0.9505F);
    return {lanes::round(lanes::fma(y, 116.F, -16.F) * (2.55F * unit)), lanes::round((x - y) * (500 * unit)),
            lanes::round((y - z) * (200 * unit))};
  }
};

/// For each frame, the principal axes of its colours, scaled so that they count levels from 0. A crew takes one.
struct ColourAxes {
  struct Axis {
    Vector3<float> direction;
    float offset;

    template <class V>
    VOXLOOM_KERNEL V operator()(const std::array<V, 3>& colour) const {
      return lanes::fma(colour[0], direction[0],
                        lanes::fma(colour[1], direction[1], lanes::fma(colour[2], direction[2], offset)));
    }
  };

  Planes lab;
  Axis* axes;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, 3> colourAt(Index frame, Index cell) const {
    const float* first = lab.row(3 * frame, 0) + cell;
    return {lanes::load<V>(first), lanes::load<V>(first + lab.cells()), lanes::load<V>(first + 2 * lab.cells())};
  }

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const int frame = item / 3;
    const auto cells = static_cast<int>(lab.cells());
    const auto sums = crew.template sums<9>(OneRow(), cells, [&]<class V>(V, int /*row*/, int cell) {
      const auto [l, a, b] = colourAt<V>(frame, cell);
      return std::array{l, a, b, l * l, l * a, l * b, a * a, a * b, b * b};
    });
    const auto covariance = [&](int product, int i, int j) {
      return (sums[product] - sums[i] * sums[j] / cells) / cells;
    };
    const Matrix3<double> principal =
        symmetricEigensystem({{{covariance(3, 0, 0), covariance(4, 0, 1), covariance(5, 0, 2)},
                               {covariance(4, 0, 1), covariance(6, 1, 1), covariance(7, 1, 2)},
                               {covariance(5, 0, 2), covariance(7, 1, 2), covariance(8, 2, 2)}}})
            .vectors;
    const int which = item % 3;
    Axis axis{{static_cast<float>(principal[which][0]), static_cast<float>(principal[which][1]),
               static_cast<float>(principal[which][2])},
              0};
    const Range range =
        crew.range(OneRow(), cells, [&]<class V>(V, int /*row*/, int cell) { return axis(colourAt<V>(frame, cell)); });
    // Or the noise in the hue of a grey picture would count as much as its brightness.
    constexpr float leastSpan = 8 * ToLab::unit;
    const float gain = (thresholds - 0.01F) / lanes::max(range.highest - range.lowest, leastSpan);
    if (crew.leads()) {
      axes[item] = {{axis.direction[0] * gain, axis.direction[1] * gain, axis.direction[2] * gain},
                    0.005F - range.lowest * gain};
    }
  }
};

/// Two planes for each frame: the three colours' levels as bytes of a word, and their negatives.
struct StartFloods {
  ColourAxes colours;
  Word* levels;
  Word* floods;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index x) const {
    const Planes& shape = colours.lab;
    const auto [frame, y] = image::Run::of(row, shape.height, 1);
    const Index cell = Index{y} * shape.width + x;
    const std::array<V, 3> lab = colours.colourAt<V>(frame, cell);
    V packed(0);
    VOXLOOM_UNROLL_ALL
    for (int which = 0; which < 3; ++which) {
      const V level = lanes::round(colours.axes[3 * frame + which](lab) - 0.5F);
      packed = lanes::fma(packed, 256.F, lanes::min(lanes::max(level, 0.F), thresholds - 1.F));
    }
    const V column = image::countFrom<V>(static_cast<int>(x));
    const V fromSide = lanes::min(column, static_cast<float>(shape.width - 1) - column);
    const auto inside = lanes::min(fromSide, static_cast<float>(lanes::min(y, shape.height - 1 - y))) > 0.F;
    VOXLOOM_UNROLL_ALL
    for (int sign = 0; sign < 2; ++sign) {
      const V level = sign == 0 ? packed : static_cast<float>((thresholds - 1) * 0x010101) - packed;
      const Index place = (2 * frame + sign) * shape.cells() + cell;
      lanes::store<V>(reinterpret_cast<std::int32_t*>(levels + place), level);
      lanes::store<V>(reinterpret_cast<std::int32_t*>(floods + place), lanes::select(inside, V(0), level));
    }
  }
};

/// For each channel, a bit for each threshold that encloses the pixel.
struct Enclosed {
  const Word* levels;
  const Word* floods;
  Word* masks;
  Index cells;

  template <class V>
  VOXLOOM_KERNEL void at(Index channel, Index cell) const {
    using W = Words<V>;
    const auto bitOf = [&](const Word* packed) {
      return W(1) << ((lanes::load<W>(packed + channel / 3 * cells + cell) >> static_cast<int>(channel % 3 * 8)) &
                      0xffU);
    };
    lanes::store(masks + channel * cells + cell, bitOf(levels) - bitOf(floods));
  }
};

/// Over 5 x 5 cells: the union of bits, or the largest of floats. The two outer rings are not written.
template <class T>
struct Dilate {
  static constexpr int side = 5;

  const T* input;
  T* output;
  int width;
  int height;

  template <class V>
  VOXLOOM_KERNEL void at(Index row, Index x) const {
    const auto [plane, y] = image::Run::of(row, height - side + 1, 1);
    const Index corner = (plane * height + y) * width + x;
    V joined(0);
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < side * side; ++i) {
      const V value = lanes::load<V>(input + corner + (i / side * width + i % side));
      if constexpr (std::is_integral_v<T>) {
        joined |= value;
      } else {
        joined = lanes::max(joined, value);
      }
    }
    lanes::store(output + corner + Index{side / 2} * (width + 1), joined);
  }
};

template <class T>
T* dilated(Workspace& space, const T* input, int width, int height, Index planes) {
  constexpr int lost = Dilate<T>::side - 1;
  T* output = space.allocate<T>(planes * width * height);
  space.executor().zeroBytes(output, planes * width * height * sizeof(T));
  forEachInRows<T>(space.executor(), planes * (height - lost), width - lost, Dilate<T>{input, output, width, height});
  return output;
}

/// One over each Boolean map's L2 norm, in fixed point. A crew counts one bit of each byte of a channel's masks.
struct Weigh {
  static constexpr int rowsAtOnce = 32;

  const Word* masks;
  Word* weights;
  int width;
  int height;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const Word* plane = masks + Index{item / 8} * width * height;
    const int bit = item % 8;
    const auto counts = crew.template sums<4>(divideUp(height, rowsAtOnce), width, [&]<class V>(V, int run, int x) {
      Words<V> bytes(0);
      for (int y = run * rowsAtOnce; y < lanes::min((run + 1) * rowsAtOnce, height); ++y) {
        bytes += (lanes::load<Words<V>>(plane + (y * width + x)) >> bit) & 0x01010101U;
      }
      return std::array{toFloat<V>(bytes & 0xffU), toFloat<V>((bytes >> 8) & 0xffU), toFloat<V>((bytes >> 16) & 0xffU),
                        toFloat<V>(bytes >> 24)};
    });
    VOXLOOM_UNROLL
    for (int byte = 0; byte < 4; ++byte) {
      if (crew.leads()) {
        weights[item / 8 * thresholds + 8 * byte + bit] =
            static_cast<Word>(0x1p20 / std::sqrt(lanes::max(counts[byte], 1)));
      }
    }
  }
};

struct Attention {
  Weigh maps;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index frame, int y, int x) const {
    using W = Words<V>;
    W sum(0);
    VOXLOOM_ROLLED
    for (Index channel = frame * channels; channel < (frame + 1) * channels; ++channel) {
      W mask = lanes::load<W>(maps.masks + (channel * maps.height + y) * maps.width + x);
      VOXLOOM_UNROLL_ALL
      for (int bit = 0; bit < thresholds; ++bit, mask >>= 1) {
        sum += (mask & 1U) * maps.weights[channel * thresholds + bit];
      }
    }
    return toFloat<V>(sum);
  }
};

/// Gaze gathers on the strongest regions more than in proportion, and near the middle.
struct Gaze {
  image::Across blurred;
  const float* priorAlongX;
  const float* priorAlongY;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index frame, int y, int x) const {
    const V value = blurred.at<V>(frame, y, x);
    return value * lanes::sqrt(value) * lanes::load<V>(priorAlongX + x) * priorAlongY[y];
  }
};

/// `sigma` is a share of the length.
std::vector<float> priorAlong(int length, double sigma, double power) {
  std::vector<float> prior(length);
  for (int i = 0; i < length; ++i) {
    prior[i] = static_cast<float>(std::exp(-power / 2 * std::pow(((i + 0.5) / length - 0.5) / sigma, 2)));
  }
  return prior;
}

}  // namespace

void BooleanMaps::operator()(Backend& executor) const {
  const auto [width, height] = sizeFor(frames);
  const Index count = frames.count;
  Workspace space(executor);
  const ColourAxes colours{space.planes(width, height, 3 * count), space.allocate<ColourAxes::Axis>(3 * count)};
  const Index cells = colours.lab.cells();
  shrink(executor, frames, colours.lab, ToLab{});
  forEachCrew<mapThreads>(executor, 3 * count, 0, colours);

  auto* levels = space.allocate<Word>(2 * count * cells);
  auto* floods = space.allocate<Word>(2 * count * cells);
  forEachInRows<float>(executor, count * height, width, StartFloods{colours, levels, floods});
  using Sweeps = Flood<longerSide>;
  forEachCrew<Sweeps::threads>(executor, 2 * count, Sweeps::floats, Sweeps{levels, floods, width, height});
  auto* masks = space.allocate<Word>(channels * count * cells);
  forEachInRows<float>(executor, channels * count, cells, Enclosed{levels, floods, masks, cells});

  const Weigh weigh{dilated(space, masks, width, height, channels * count),
                    space.allocate<Word>(count * channels * thresholds), width, height};
  forEachCrew<mapThreads>(executor, count * channels * 8, 0, weigh);
  const Planes output{maps, width, height, count};
  const Planes grown{dilated(space, fill(space, output, Attention{weigh}).data, width, height, count), width, height,
                     count};
  constexpr double sigma = 0.0275 * longerSide;
  fill(space, output,
       Gaze{image::Blur(space, grown, sigma, static_cast<int>(4 * sigma))(space, grown),
            space.upload(priorAlong(width, 0.28, centreBias)), space.upload(priorAlong(height, 0.22, centreBias))});
}

}  // namespace voxloom::saliency
