#include "kernels/image/resample.h"

#include <bit>

#include "kernels/image/neighbours.h"

namespace voxloom::image {
namespace {

/// A whole number below 2^52, read from the bits of a sum: converting to 64 bits is slow on both kinds of processor.
VOXLOOM_KERNEL Index indexOf(double whole) {
  constexpr double noFraction = 0x1p52;
  return std::bit_cast<Index>(whole + noFraction) - std::bit_cast<Index>(noFraction);
}

/// A neighbour with no share may be NaN.
template <class V>
VOXLOOM_KERNEL V mix(V low, V high, V share) {
  return lanes::select(share == 0, low, lanes::select(share == 1, high, lanes::fma(share, high - low, low)));
}

/// Pixels of a row that a CPU's task or a GPU's warp takes.
constexpr int span = 128;
constexpr int workers = onGpu ? 32 : 1;
constexpr int perWorker = span / workers;

/// It finds where to read for many pixels, then reads, then mixes. The first and the last step vectorise, and the reads
/// overlap. It mixes along the first `Axes`, and with 0 takes the nearest pixel.
template <class T, int Axes>
struct Sample {
  static constexpr bool linear = Axes > 0;
  using Result = std::conditional_t<linear, ExactReal<T>, T>;
  template <class Value>
  using Each = std::array<Value, perWorker>;
  static constexpr int corners = 1 << Axes;
  using Corners = std::array<Each<Result>, corners>;

  struct Sources {
    Each<Index> offsets;
    /// Of the upper neighbours.
    Vector3<Each<ExactReal<T>>> shares;
    Each<int> isWithin;
  };

  Resample job;
  /// 0 along an axis with one pixel, which is then its own neighbour.
  Vector3<Index> strides;
  Vector3<double> last;
  Result outside;
  /// How far the reads move in the next few rows.
  Index ahead;

  VOXLOOM_KERNEL void locate(const Vector3<Index>& first, int count, Sources& sources) const {
    Vector3<double> rowStart;
    VOXLOOM_UNROLL_ALL
    for (int axis = 0; axis < 3; ++axis) {
      rowStart[axis] = lanes::fma(static_cast<double>(first[1]), job.matrix[axis][1],
                                  lanes::fma(static_cast<double>(first[2]), job.matrix[axis][2], job.shift[axis]));
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < count; ++i) {
      const double x = static_cast<double>(first[0]) + i * workers;
      double offset = 0;
      double isWithin = 1;
      VOXLOOM_UNROLL_ALL
      for (int axis = 0; axis < 3; ++axis) {
        const double place = lanes::fma(x, job.matrix[axis][0], rowStart[axis]);
        isWithin = lanes::select(place >= -0.5, lanes::select(place < last[axis] + 0.5, isWithin, 0), 0);
        const double clamped = outdo<false>(outdo<true>(0.0, place), last[axis]);
        const double lower =
            std::floor(linear ? outdo<false>(clamped, outdo<true>(last[axis] - 1, 0.0)) : clamped + 0.5);
        sources.shares[axis][i] = static_cast<ExactReal<T>>(clamped - lower);
        offset = lanes::fma(lower, static_cast<double>(strides[axis]), offset);
      }
      sources.offsets[i] = indexOf(offset);
      sources.isWithin[i] = static_cast<int>(isWithin);
    }
  }

  /// Leaves the blends in the first corner's place.
  VOXLOOM_KERNEL static void blend(Corners& values, const Sources& sources, int count) {
    using V = lanes::Widest<Result>;
    VOXLOOM_UNROLL
    for (int i = 0; i < count; i += lanes::width<V>) {
      const auto at = [&](int corner) { return lanes::load<V>(&values[corner][i]); };
      const auto along = [&](int axis, V low, V high) {
        return mix(low, high, lanes::load<V>(&sources.shares[axis][i]));
      };
      const auto slice = [&](int first) {
        return along(1, along(0, at(first), at(first + 1)), along(0, at(first + 2), at(first + 3)));
      };
      lanes::store<V>(&values[0][i], Axes == 2 ? slice(0) : along(2, slice(0), slice(corners - 4)));
    }
  }

  /// Tasks go down the rows first, since neighbouring rows read the same memory.
  VOXLOOM_KERNEL void operator()(Index task) const {
    const auto [width, height, depth] = job.outputSize;
    const auto spans = divideUp<Index>(width, span);
    const Index strip = quotient(task / workers, height);
    const Index slice = quotient(strip, spans);
    const Index volume = quotient(slice, depth);
    const Vector3<Index> first{(strip - slice * spans) * span + task % workers, task / workers - strip * height,
                               slice - volume * depth};
    // Whole batches, and on a GPU a fixed count, so that the arrays stay in registers.
    const auto left = static_cast<int>(lanes::min(width - first[0], span));
    const int count = onGpu ? perWorker : roundUp(left, lanes::width<lanes::Widest<float>>);
    Sources sources;
    locate(first, count, sources);

    const T* input =
        static_cast<const T*>(job.input.data) + volume * job.inputSize[0] * job.inputSize[1] * job.inputSize[2];
    Corners values;
    VOXLOOM_UNROLL
    for (int i = 0; i < count; ++i) {
      prefetch(input, sources.offsets[i] + ahead + (linear ? i % 2 * strides[2] : 0));
      VOXLOOM_UNROLL_ALL
      for (int corner = 0; corner < corners; ++corner) {
        const Index step = corner % 2 * strides[0] + corner / 2 % 2 * strides[1] + corner / 4 * strides[2];
        values[corner][i] = static_cast<Result>(input[sources.offsets[i] + step]);
      }
    }
    if constexpr (linear) {
      blend(values, sources, count);
    }

    Result* output = static_cast<Result*>(job.output) + (slice * height + first[1]) * width + first[0];
    VOXLOOM_UNROLL
    for (int i = 0; i < (onGpu ? count : left); ++i) {
      if (!onGpu || i * workers < left) {
        output[Index{i} * workers] = lanes::select(sources.isWithin[i] != 0, values[0][i], outside);
      }
    }
  }
};

template <class Body>
void sample(Backend& executor, const Resample& job) {
  const auto [width, height, depth, volumes] = job.inputSize;
  Body body{.job = job,
            .strides = {width > 1 ? 1 : 0, height > 1 ? width : 0, depth > 1 ? width * height : 0},
            .outside = static_cast<Body::Result>(job.outside)};
  for (int axis = 0; axis < 3; ++axis) {
    constexpr int rowsAhead = 6;
    body.last[axis] = static_cast<double>(job.inputSize.at(axis) - 1);
    body.ahead += std::llround(std::clamp(rowsAhead * job.matrix[axis][1], -body.last[axis], body.last[axis])) *
                  body.strides[axis];
  }
  const Index rows = volumes * job.outputSize[2] * job.outputSize[1];
  forEach(executor, rows * divideUp<Index>(job.outputSize[0], span) * workers, body, 256);
}

}  // namespace

void Resample::operator()(Backend& executor) const {
  withPixelType(input.type, [&]<class T>(T) {
    if (!linear) {
      sample<Sample<T, 0>>(executor, *this);
    } else {
      // Only the types of photographs and scenes have a way of their own in a plane, to spare build time.
      constexpr bool isCommon = std::is_same_v<T, float> || (std::is_unsigned_v<T> && sizeof(T) <= 2);
      (inputSize[2] == 1 ? sample<Sample<T, isCommon ? 2 : 3>> : sample<Sample<T, 3>>)(executor, *this);
    }
  });
}

}  // namespace voxloom::image
