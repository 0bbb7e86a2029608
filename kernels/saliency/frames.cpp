#include "kernels/saliency/frames.h"

#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
namespace {

constexpr int rowsAtOnce = 16;

/// The least and the greatest value of each band of rows, as a row of two cells.
struct RangesOfBands {
  image::Bilinear resized;
  Planes ranges;
  int height;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int item) const {
    const int plane = item / ranges.height;
    const int top = item % ranges.height * rowsAtOnce;
    const Range range = crew.range(lanes::min(rowsAtOnce, height - top), resized.input.width,
                                   [&]<class V>(V, int row, int x) { return resized.at<V>(plane, top + row, x); });
    if (crew.leads()) {
      ranges.data[Index{2} * item] = range.lowest;
      ranges.data[Index{2} * item + 1] = range.highest;
    }
  }
};

struct JoinRanges {
  Planes bands;
  Range* ranges;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int plane) const {
    const Range range = crew.range(OneRow(), static_cast<int>(bands.cells()), Plane(bands, plane));
    if (crew.leads()) {
      ranges[plane] = range;
    }
  }
};

struct FromZeroToOne {
  image::Bilinear resized;
  const Range* ranges;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const auto [lowest, highest] = ranges[plane];
    return highest - lowest > leastSpan ? (resized.at<V>(plane, y, x) - lowest) / (highest - lowest) : V(0);
  }
};

}  // namespace

void FinishMaps::operator()(Backend& executor) const {
  Workspace space(executor);
  const Planes small{const_cast<float*>(maps), mapWidth, mapHeight, count};
  // Along x first, while the rows are few.
  const Planes wide = space.planes(width, mapHeight, count);
  const Planes large{output, width, height, count};
  const image::Bilinear resized(fill(space, wide, image::Bilinear(small, wide)), large);
  // No pixel need lie on the map's own peak, so the range is that of the result.
  const Planes bands = space.planes(2, divideUp(height, rowsAtOnce), count);
  auto* ranges = space.allocate<Range>(count);
  forEachCrew<mapThreads>(executor, count * bands.height, 0, RangesOfBands{resized, bands, height});
  forEachCrew<image::tileThreads>(executor, count, 0, JoinRanges{bands, ranges});
  fill(space, large, FromZeroToOne{resized, ranges});
}

}  // namespace voxloom::saliency
