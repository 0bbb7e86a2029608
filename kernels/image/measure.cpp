#include "kernels/image/measure.h"

#include <cmath>
#include <limits>

#include "kernels/core/atomics.h"

namespace voxloom::image {
namespace {

/// Of a slice. Neighbouring threads of a GPU read neighbouring columns.
constexpr int patchWidth = onGpu ? 1 : 1024;
constexpr int patchHeight = onGpu ? 256 : 64;

/// Each task walks a patch, and keeps a label's `Tally::Part` to itself until it meets another label. A large part then
/// costs few atomic updates.
template <class Tally>
class Walk {
 public:
  VOXLOOM_KERNEL Walk(const Labelled& image, const Tally& tally, const Vector3<Index>& corner)
      : image_(image), tally_(tally), corner_(corner) {}

  VOXLOOM_KERNEL void run() {
    constexpr int block = 64;
    const auto width = static_cast<int>(onGpu ? 1 : lanes::min(image_.size[0] - corner_[0], patchWidth));
    const auto height = static_cast<int>(lanes::min(image_.size[1] - corner_[1], patchHeight));
    Index row = (corner_[2] * image_.size[1] + corner_[1]) * image_.size[0] + corner_[0];
    for (int y = 0; y < height; ++y, row += image_.size[0]) {
      for (int x = 0; x < width; x += block) {
        takeBlock(row, x, lanes::min(x + block, width), y);
      }
    }
    commit();
  }

 private:
  /// One label at a time: most blocks have few, and then the loops vectorise.
  VOXLOOM_KERNEL void takeBlock(Index row, int first, int end, int y) {
    const std::uint32_t* labels = image_.labels + row;
    const auto highestUpTo = [&](std::uint32_t limit) {
      std::uint32_t gap = limit;
      for (int x = first; x < end; ++x) {
        gap = lanes::min(gap, limit - labels[x]);  // higher labels wrap round, and lose
      }
      return limit - gap;
    };
    for (auto label = highestUpTo(static_cast<std::uint32_t>(image_.count)); label != 0;
         label = highestUpTo(label - 1)) {
      if (label != current_) {
        commit();
        current_ = label;
        part_ = tally_.begin(label - 1);
      }
      for (int x = first; x < end; ++x) {
        tally_.add(part_, labels[x] == label, {x, y}, row + x);
      }
    }
  }

  VOXLOOM_KERNEL void commit() const {
    if (current_ != 0) {
      tally_.commit(current_ - 1, part_, corner_);
    }
  }

  Labelled image_;
  Tally tally_;
  Vector3<Index> corner_;
  std::uint32_t current_ = 0;
  Tally::Part part_{};
};

template <class Tally>
struct WalkPatches {
  Labelled image;
  Tally tally;
  Index across;
  Index down;

  VOXLOOM_KERNEL void operator()(Index patch) const {
    Walk<Tally>(image, tally, {patch % across * patchWidth, patch / across % down * patchHeight, patch / across / down})
        .run();
  }
};

template <class T>
struct Fill {
  T* values;
  T value;

  VOXLOOM_KERNEL void operator()(Index i) const { values[i] = value; }
};

/// `makeTally` is given the totals, one for each label.
template <class Total, class MakeTally>
std::vector<Total> totalsOf(Backend& executor, const Labelled& image, const Total& initial,
                            const MakeTally& makeTally) {
  if (image.count == 0) {
    return {};
  }
  const Buffer<Total> totals = executor.allocate<Total>(image.count);
  forEach(executor, image.count, Fill<Total>{totals.data(), initial});
  const auto across = divideUp<Index>(image.size[0], patchWidth);
  const auto down = divideUp<Index>(image.size[1], patchHeight);
  forEach(executor, across * down * image.size[2],
          WalkPatches<decltype(makeTally(totals.data()))>{image, makeTally(totals.data()), across, down}, 1);
  return executor.download(totals);
}

/// In a patch.
using Place = std::array<int, 2>;

struct ShapeTally {
  struct Part {
    int pixels = 0;
    Vector3<int> sum{};
    Vector3<int> lowest{patchWidth, patchHeight, 0};
    Vector3<int> highest{};
  };

  LabelShape* shapes;

  [[nodiscard]] VOXLOOM_KERNEL Part begin(Index /*which*/) const { return {}; }

  VOXLOOM_KERNEL void add(Part& part, bool belongs, const Place& place, Index /*offset*/) const {
    const int allOrNone = -static_cast<int>(belongs);
    part.pixels -= allOrNone;
    VOXLOOM_UNROLL_ALL
    for (int axis = 0; axis < 2; ++axis) {
      part.sum[axis] += place[axis] & allOrNone;
      part.lowest[axis] = lanes::min(part.lowest[axis], place[axis] | (~allOrNone & std::numeric_limits<int>::max()));
      part.highest[axis] = lanes::max(part.highest[axis], place[axis] & allOrNone);
    }
  }

  VOXLOOM_KERNEL void commit(Index which, const Part& part, const Vector3<Index>& corner) const {
    LabelShape& shape = shapes[which];
    atomics::add<Index>(shape.pixels, part.pixels);
    VOXLOOM_UNROLL_ALL
    for (int axis = 0; axis < 3; ++axis) {
      atomics::add(shape.indexSum[axis], corner[axis] * part.pixels + part.sum[axis]);
      atomics::widen(shape.lowest[axis], shape.highest[axis], corner[axis] + part.lowest[axis],
                     corner[axis] + part.highest[axis]);
    }
  }
};

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Spread {
  Index count = 0;
  double lowest = infinity;
  double highest = -infinity;
};

template <class T>
struct SpreadTally {
  using Part = Spread;

  const T* values;
  Spread* spreads;

  [[nodiscard]] VOXLOOM_KERNEL Part begin(Index /*which*/) const { return {}; }

  VOXLOOM_KERNEL void add(Part& part, bool belongs, const Place& /*place*/, Index offset) const {
    // Adding zero turns -0 into 0, of which the first to come would otherwise stay.
    if (const double value = static_cast<double>(values[offset]) + 0.0; belongs && std::isfinite(value)) {
      part = {part.count + 1, lanes::min(part.lowest, value), lanes::max(part.highest, value)};
    }
  }

  VOXLOOM_KERNEL void commit(Index which, const Part& part, const Vector3<Index>& /*corner*/) const {
    atomics::add(spreads[which].count, part.count);
    atomics::widen(spreads[which].lowest, spreads[which].highest, part.lowest, part.highest);
  }
};

/// Adds numbers from 0 to 1 in fixed point, where the order makes no difference.
struct FixedSum {
  static constexpr double one = 0x1p63;

  std::uint64_t low;
  std::uint64_t high;

  VOXLOOM_KERNEL void add(double value) {
    const auto fixed = static_cast<std::uint64_t>(value * one);
    low += fixed;
    high += low < fixed ? 1 : 0;
  }

  VOXLOOM_KERNEL void addTo(FixedSum& total) const {
    atomics::add<std::uint64_t>(total.high, high + (atomics::add(total.low, low) + low < low ? 1 : 0));
  }

  [[nodiscard]] double value() const { return 2 * static_cast<double>(high) + static_cast<double>(low) / one; }
};

/// Brings a label's values between 0 and 1. The factor is a power of two, so that whole numbers add up exactly.
struct Scaling {
  double factor;
  double lowest;

  static Scaling of(const Spread& spread) {
    const double halfRange = spread.highest / 2 - spread.lowest / 2;
    const double factor = halfRange > 0 ? std::ldexp(0.25, -std::max(std::ilogb(halfRange), -1000)) : 1;
    return {.factor = factor, .lowest = spread.lowest * factor};
  }
};

struct Moments {
  FixedSum values;
  FixedSum squares;
};

template <class T>
struct MomentTally {
  struct Part : Moments {
    Scaling scaling;
  };

  const T* values;
  const Scaling* scalings;
  Moments* moments;

  [[nodiscard]] VOXLOOM_KERNEL Part begin(Index which) const { return {{}, scalings[which]}; }

  VOXLOOM_KERNEL void add(Part& part, bool belongs, const Place& /*place*/, Index offset) const {
    if (const auto value = static_cast<double>(values[offset]); belongs && std::isfinite(value)) {
      const double scaled = value * part.scaling.factor - part.scaling.lowest;
      part.values.add(scaled);
      part.squares.add(scaled * scaled);
    }
  }

  VOXLOOM_KERNEL void commit(Index which, const Part& part, const Vector3<Index>& /*corner*/) const {
    part.values.addTo(moments[which].values);
    part.squares.addTo(moments[which].squares);
  }
};

LabelIntensity intensityOf(const Spread& spread, const Moments& moments) {
  if (spread.count == 0) {
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    return {.mean = none, .deviation = none, .minimum = none, .maximum = none, .sum = 0};
  }
  const auto count = static_cast<double>(spread.count);
  const auto [factor, lowest] = Scaling::of(spread);
  const double sum = moments.values.value();
  const double variance = std::max(moments.squares.value() - sum * sum / count, 0.0) / count;
  return {.mean = (lowest + sum / count) / factor,
          .deviation = std::sqrt(variance) / factor,
          .minimum = spread.lowest,
          .maximum = spread.highest,
          .sum = (lowest * count + sum) / factor};
}

}  // namespace

std::vector<LabelShape> MeasureShapes::operator()(Backend& executor) const {
  return totalsOf(executor, *this, LabelShape{.lowest = size, .highest = {-1, -1, -1}},
                  [](LabelShape* shapes) { return ShapeTally{shapes}; });
}

std::vector<LabelIntensity> MeasureIntensities::operator()(Backend& executor) const {
  if (count == 0) {
    return {};
  }
  return values.visit([&]<class T>(const T* pixels) {
    const std::vector<Spread> spreads =
        totalsOf(executor, *this, Spread{}, [&](Spread* totals) { return SpreadTally<T>{pixels, totals}; });
    std::vector<Scaling> scalings(spreads.size());
    std::ranges::transform(spreads, scalings.begin(), Scaling::of);
    const Buffer<Scaling> uploaded = executor.upload(scalings);
    const std::vector<Moments> moments = totalsOf(
        executor, *this, Moments{}, [&](Moments* totals) { return MomentTally<T>{pixels, uploaded.data(), totals}; });
    std::vector<LabelIntensity> intensities(spreads.size());
    std::ranges::transform(spreads, moments, intensities.begin(), intensityOf);
    return intensities;
  });
}

}  // namespace voxloom::image
