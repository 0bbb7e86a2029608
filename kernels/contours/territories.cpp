// The steps from a picture to the territories of its objects.

#include <bit>

#include "kernels/contours/objects.h"
#include "kernels/core/atomics.h"
#include "kernels/core/launch.h"

namespace voxloom::contours {
namespace {

template <class T>
struct MeanOfChannels {
  Brightness job;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    const T* own = static_cast<const T*>(job.levels.pixels) + pixel * job.levels.channels;
    const float mean = job.levels.channels == 1
                           ? static_cast<float>(own[0])
                           : (static_cast<float>(own[0]) + static_cast<float>(own[1]) + static_cast<float>(own[2])) / 3;
    job.output[pixel] = job.levels.hasGaps && own[0] == static_cast<T>(~0U) ? job.fill : mean;
  }
};

/// For each part, the least and the greatest of its values that are not 0.
struct WidenRanges {
  const std::uint32_t* values;
  const std::uint32_t* parts;
  std::array<std::uint32_t, 2>* ranges;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    if (parts[pixel] != 0 && values[pixel] != 0) {
      atomics::widen(ranges[parts[pixel]][0], ranges[parts[pixel]][1], values[pixel], values[pixel]);
    }
  }
};

Buffer<std::array<std::uint32_t, 2>> rangesOf(Backend& executor, const void* values, const std::uint32_t* parts,
                                              Index partCount, Index count) {
  const auto ranges = executor.upload(std::vector(partCount + 1, std::array{~0U, 0U}));
  forEach(executor, count, WidenRanges{static_cast<const std::uint32_t*>(values), parts, ranges.data()});
  return ranges;
}

struct MarkCore {
  MarkCores job;
  const std::array<std::uint32_t, 2>* ranges;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    const std::uint32_t part = job.parts[pixel];
    // A pixel's slack keeps the ridge of a thin shape in one piece.
    const auto deepest = std::bit_cast<float>(ranges[part][1]);
    job.cores[pixel] = part != 0 && job.depths[pixel] >= lanes::min(job.share * deepest, deepest - 1.5F) ? 255 : 0;
  }
};

struct TakeWholePart {
  ShareParts job;
  const std::array<std::uint32_t, 2>* ranges;

  VOXLOOM_KERNEL void operator()(Index pixel) const {
    if (const auto [least, most] = ranges[job.parts[pixel]]; least == most) {
      job.labels[pixel] = most;
    }
  }
};

/// An open pixel without a label takes its neighbours' greatest. Corners count in every other pass, which makes
/// octagons.
struct GrowOnce {
  const std::uint32_t* from;
  std::uint32_t* to;
  const std::uint32_t* open;
  Point size;
  bool withCorners;
  int* changed;

  template <class V>
  VOXLOOM_KERNEL void at(Index y, Index x) const {
    const Index here = y * size.x + x;
    V label = lanes::load<V>(from + here);
    if (x > 0 && x + lanes::width<V> < size.x) {
      grow<V>(label, y, x, -1, 1);
    } else {
      for (Index lane = x; lane < x + lanes::width<V>; ++lane) {
        grow(from[y * size.x + lane], y, lane, lane > 0 ? -1 : 0, lane + 1 < size.x ? 1 : 0);
      }
    }
  }

  template <class V>
  VOXLOOM_KERNEL void grow(V own, Index y, Index x, int left, int right) const {
    const Index here = y * size.x + x;
    const Index up = y > 0 ? -size.x : 0;
    const Index down = y + 1 < size.y ? size.x : 0;
    const auto at = [&](Index offset) { return lanes::load<V>(from + here + offset); };
    V best = lanes::max(lanes::max(at(left), at(right)), lanes::max(at(up), at(down)));
    if (withCorners) {
      best = lanes::max(
          best, lanes::max(lanes::max(at(up + left), at(up + right)), lanes::max(at(down + left), at(down + right))));
    }
    const V label = lanes::select(own == V(0), lanes::select(lanes::load<V>(open + here) == V(0), V(0), best), own);
    lanes::store<V>(to + here, label);
    bool differs = false;
    if constexpr (lanes::Single<V>) {
      differs = label != own;
    } else {
      differs = any(label != own);
    }
    if (differs && atomics::peek(*changed) == 0) {
      atomics::poke(*changed, 1);
    }
  }
};

/// In pairs of passes, until the last changes nothing or there have been that many.
void grow(Backend& executor, std::uint32_t* labels, const std::uint32_t* open, Point size, int mostPairs) {
  const Buffer<std::uint32_t> other = executor.allocate<std::uint32_t>(Index{size.x} * size.y);
  const Buffer<int> changed = executor.allocate<int>(1);
  for (int pair = 0; pair < mostPairs && (pair == 0 || executor.download(changed)[0] != 0); ++pair) {
    executor.zeroBytes(changed.data(), sizeof(int));
    forEachInRows<std::uint32_t>(executor, size.y, size.x,
                                 GrowOnce{labels, other.data(), open, size, false, changed.data()});
    forEachInRows<std::uint32_t>(executor, size.y, size.x,
                                 GrowOnce{other.data(), labels, open, size, true, changed.data()});
  }
}

struct LookUp {
  const std::uint32_t* entries;
  Relabel job;

  VOXLOOM_KERNEL void operator()(Index pixel) const { job.output[pixel] = entries[job.input[pixel]]; }
};

struct PlantSeed {
  const Index* places;
  std::uint32_t* labels;

  VOXLOOM_KERNEL void operator()(Index seed) const { labels[places[seed]] = static_cast<std::uint32_t>(seed + 1); }
};

}  // namespace

void Brightness::operator()(Backend& executor) const {
  levels.isWide ? forEach(executor, count, MeanOfChannels<std::uint32_t>{*this})
                : forEach(executor, count, MeanOfChannels<std::uint16_t>{*this});
}

void MarkCores::operator()(Backend& executor) const {
  // Positive floats have the order of their bits.
  forEach(executor, count, MarkCore{*this, rangesOf(executor, depths, parts, partCount, count).data()});
}

void ShareParts::operator()(Backend& executor) const {
  const Index count = Index{size.x} * size.y;
  forEach(executor, count, TakeWholePart{*this, rangesOf(executor, labels, parts, partCount, count).data()});
  grow(executor, labels, parts, size, size.x + size.y);
}

void GrowLabels::operator()(Backend& executor) const { grow(executor, labels, open, size, (reach + 1) / 2); }

void Relabel::operator()(Backend& executor) const {
  forEach(executor, count, LookUp{executor.upload(*entries).data(), *this});
}

void PlantSeeds::operator()(Backend& executor) const {
  executor.zeroBytes(labels, count * sizeof(std::uint32_t));
  forEach(executor, std::ssize(*places), PlantSeed{executor.upload(*places).data(), labels});
}

}  // namespace voxloom::contours
