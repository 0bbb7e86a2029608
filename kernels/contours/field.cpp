#include "kernels/contours/field.h"

#include <bit>

#include "kernels/core/atomics.h"
#include "kernels/core/launch.h"

namespace voxloom::contours {
namespace {

template <class T, int Channels, bool HasField>
struct WeighVoxel {
  WeighEvidence job;

  VOXLOOM_KERNEL void operator()(Index voxel) const {
    const T* own = static_cast<const T*>(job.levels.pixels) + voxel * Channels;
    float sum = job.evidence.constant;
    VOXLOOM_UNROLL_ALL
    for (int channel = 0; channel < Channels; ++channel) {
      const float level = static_cast<float>(static_cast<std::int32_t>(own[channel])) - job.evidence.centre[channel];
      sum = lanes::fma(lanes::fma(level, job.evidence.square[channel], job.evidence.linear[channel]), level, sum);
    }
    sum = job.levels.hasGaps && own[0] == static_cast<T>(~0U) ? 0 : sum;
    if constexpr (HasField) {
      const float half = lanes::min(lanes::max(lanes::fma(job.field[voxel], job.pull, sum) / 2, -3), 3);
      sum = half * lanes::fma(half, half, 27) / lanes::fma(9 * half, half, 27);
    }
    job.output[voxel] = sum;
  }
};

/// Calls `use(voxel)` for a run's voxels. On a GPU, neighbouring runs are interleaved.
struct Runs {
  static constexpr Index length = onGpu ? 512 : 1 << 15;
  static constexpr Index stride = onGpu ? 256 : 1;

  static Index covering(Index count) { return divideUp(count, length * stride) * stride; }

  template <class Use>
  VOXLOOM_KERNEL static void forEachIn(Index run, Index count, const Use& use) {
    const Index first = run / stride * stride * length + run % stride;
    const Index end = lanes::min(first + length * stride, count);
    for (Index voxel = first; voxel < end; voxel += stride) {
      use(voxel);
    }
  }

  /// A GPU's warp adds up first, or all its threads would queue at one place.
  VOXLOOM_KERNEL static void add(std::uint64_t& total, std::uint64_t amount) {
#ifdef __CUDACC__
    amount = CudaTeam<std::uint64_t, warpWidth>(nullptr, nullptr).sum(amount);
    amount = threadIdx.x % warpWidth == 0 ? amount : 0;
#endif
    if (amount != 0) {
      atomics::add(total, amount);
    }
  }
};

template <class T, int Channels>
struct SumRun {
  SumInside job;
  Sums* sums;

  VOXLOOM_KERNEL void operator()(Index run) const {
    std::array<std::array<std::uint64_t, 1 + 2 * Channels>, 2> own{};
    Runs::forEachIn(run, job.count, [&](Index voxel) {
      const T* levels = static_cast<const T*>(job.levels.pixels) + voxel * Channels;
      const std::uint32_t counts = job.levels.hasGaps && levels[0] == static_cast<T>(~0U) ? 0 : ~0U;
      VOXLOOM_UNROLL_ALL
      for (int which = 0; which < 2; ++which) {
        const std::uint32_t taken = which == 1 || job.mask[voxel] != 0 ? counts : 0;
        own[which][0] += taken & 1;
        VOXLOOM_UNROLL_ALL
        for (int channel = 0; channel < Channels; ++channel) {
          const std::uint64_t level = levels[channel] & taken;
          own[which][1 + 2 * channel] += level;
          own[which][2 + 2 * channel] += level * level;
        }
      }
    });
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < 2 * (1 + 2 * Channels); ++i) {
      Runs::add(sums[i % 2].values[i / 2], own[i % 2][i / 2]);
    }
  }
};

/// Calls `use(T{}, channels)`.
template <class Use>
void withLevels(const Levels& levels, const Use& use) {
  const auto withChannels = [&](auto type) {
    levels.channels == 1 ? use(type, std::integral_constant<int, 1>())
                         : use(type, std::integral_constant<int, mostChannels>());
  };
  levels.isWide ? withChannels(std::uint32_t{}) : withChannels(std::uint16_t{});
}

struct PaintOvalRow {
  PaintOvals::Box box;
  std::uint8_t* mask;
  Vector3<Index> size;

  VOXLOOM_KERNEL void operator()(Index row) const {
    const auto squareAlong = [&](int axis, Index index) {
      const double share = static_cast<double>(2 * index + 1) / static_cast<double>(box.size[axis]) - 1;
      return share * share;
    };
    const double left = 1 - squareAlong(1, row % box.size[1]) - squareAlong(2, row / box.size[1]);
    const Index y = box.start[1] + row % box.size[1];
    const Index z = box.start[2] + row / box.size[1];
    if (y < 0 || z < 0 || y >= size[1] || z >= size[2]) {
      return;
    }
    for (Index x = lanes::max(box.start[0], 0); x < lanes::min(box.start[0] + box.size[0], size[0]); ++x) {
      if (squareAlong(0, x - box.start[0]) <= left) {
        mask[(z * size[1] + y) * size[0] + x] = 255;
      }
    }
  }
};

struct CompareRun {
  CompareMasks job;
  std::uint64_t* totals;

  VOXLOOM_KERNEL void operator()(Index run) const {
    std::array<std::uint64_t, 3> counts{};
    float farthest = 0;
    Runs::forEachIn(run, job.count, [&](Index voxel) {
      const bool inFirst = job.masks[0][voxel] != 0;
      const bool inSecond = job.masks[1][voxel] != 0;
      counts = {counts[0] + (inFirst ? 1 : 0), counts[1] + (inSecond ? 1 : 0),
                counts[2] + (inFirst && inSecond ? 1 : 0)};
      farthest = inFirst == inSecond ? farthest : lanes::max(farthest, job.distances[inFirst ? 1 : 0][voxel]);
    });
    VOXLOOM_UNROLL_ALL
    for (int i = 0; i < 3; ++i) {
      Runs::add(totals[i], counts[i]);
    }
    atomics::widen<std::uint64_t>(totals[4], totals[3], 0, std::bit_cast<std::uint32_t>(farthest));
  }
};

}  // namespace

void WeighEvidence::operator()(Backend& executor) const {
  withLevels(levels, [&]<class T, int Channels>(T, std::integral_constant<int, Channels>) {
    field == nullptr ? forEach(executor, count, WeighVoxel<T, Channels, false>{*this})
                     : forEach(executor, count, WeighVoxel<T, Channels, true>{*this});
  });
}

std::array<Sums, 2> SumInside::operator()(Backend& executor) const {
  const Buffer<Sums> sums = executor.upload(std::vector<Sums>(2));
  withLevels(levels, [&]<class T, int Channels>(T, std::integral_constant<int, Channels>) {
    forEach(executor, Runs::covering(count), SumRun<T, Channels>{*this, sums.data()}, 1);
  });
  const std::vector<Sums> found = executor.download(sums);
  return {found[0], found[1]};
}

void PaintOvals::operator()(Backend& executor) const {
  executor.zeroBytes(mask, size[0] * size[1] * size[2]);
  for (const Box& box : *boxes) {
    forEach(executor, box.size[1] * box.size[2], PaintOvalRow{box, mask, size}, 64);
  }
}

CompareMasks::Result CompareMasks::operator()(Backend& executor) const {
  const Buffer<std::uint64_t> totals = executor.upload(std::vector<std::uint64_t>(5));
  forEach(executor, Runs::covering(count), CompareRun{*this, totals.data()}, 1);
  const std::vector<std::uint64_t> found = executor.download(totals);
  return {static_cast<Index>(found[0]), static_cast<Index>(found[1]), static_cast<Index>(found[2]),
          std::bit_cast<float>(static_cast<std::uint32_t>(found[3]))};
}

}  // namespace voxloom::contours
