// Union-find over the runs of pixels in each row, rather than over pixels. Runs count from 1 in memory order, and 0
// stands for the background. A set's root is always its first run, so the threads' order does not show in the labels.

#include "kernels/image/labelling.h"

#include <limits>
#include <string>
#include <utility>

#include "kernels/core/atomics.h"
#include "kernels/core/error.h"
#include "kernels/core/reduce.h"
#include "kernels/image/bit_rows.h"

namespace voxloom::image {
namespace {

using RunNumber = std::uint32_t;

struct StartsInWord {
  BitRows mask;

  VOXLOOM_ANYWHERE Index operator()(Index word) const {
    return word < mask.count() ? countBits(mask.words[word].runStarts()) : 0;
  }
};

struct WordOfRuns : Bits {
  RunNumber runsBefore;

  /// The last run that starts at this bit or before it.
  [[nodiscard]] VOXLOOM_KERNEL RunNumber runAt(int bit) const {
    return runsBefore + countBits(runStarts() & bitsUpTo(bit));
  }
};

struct Runs {
  BitRows mask;
  const Index* before;

  VOXLOOM_KERNEL WordOfRuns operator[](Index word) const {
    return {mask.words[word], static_cast<RunNumber>(before[word])};
  }
};

/// A run's parent is an earlier run of its set. Only a root's changes set, so an outdated parent is still a true one.
struct Forest {
  RunNumber* parents;

  /// It halves the path on its way.
  [[nodiscard]] VOXLOOM_KERNEL RunNumber rootOf(RunNumber run) const {
    for (RunNumber parent = atomics::peek(parents[run]); parent != run;) {
      const RunNumber grandparent = atomics::peek(parents[parent]);
      if (grandparent != parent) {
        atomics::poke(parents[run], grandparent);
      }
      run = parent;
      parent = grandparent;
    }
    return run;
  }

  VOXLOOM_KERNEL void join(RunNumber a, RunNumber b) const {
    for (a = rootOf(a), b = rootOf(b); a != b;) {
      const RunNumber later = lanes::max(a, b);
      b = lanes::min(a, b);
      const RunNumber found = atomics::replace(parents[later], later, b);
      a = found == later ? b : rootOf(found);
    }
  }
};

struct Plant {
  Forest forest;

  VOXLOOM_KERNEL void operator()(Index run) const { forest.parents[run] = static_cast<RunNumber>(run); }
};

struct JoinNeighbours {
  Runs runs;
  Forest forest;
  Index height;
  bool diagonals;

  /// Two runs touch if one of them reaches the place where the other starts.
  VOXLOOM_KERNEL void joinRows(const WordOfRuns& own, const WordOfRuns& other) const {
    const auto reach = [&](const Bits& bits) { return diagonals ? bits.here | bits.left : bits.here; };
    Word contacts = (own.runStarts() & reach(other)) | (other.runStarts() & reach(own));
    for (; contacts != 0; contacts &= contacts - 1) {
      const int bit = lowestBit(contacts);
      forest.join(own.runAt(bit), other.runAt(bit));
    }
  }

  VOXLOOM_KERNEL void operator()(Index word) const {
    const WordOfRuns own = runs[word];
    if ((own.here | own.left) == 0) {
      return;
    }
    const Index perRow = runs.mask.wordsPerRow;
    const Index row = word / perRow;
    const Index y = row % height;
    if (y > 0) {
      joinRows(own, runs[word - perRow]);
    }
    const Index last = diagonals && y + 1 < height ? 1 : 0;
    for (Index dy = diagonals && y > 0 ? -1 : 0; row >= height && dy <= last; ++dy) {
      joinRows(own, runs[word + (dy - height) * perRow]);
    }
  }
};

struct FindRoots {
  Forest forest;
  RunNumber* roots;

  VOXLOOM_KERNEL void operator()(Index run) const { roots[run] = forest.rootOf(static_cast<RunNumber>(run)); }
};

/// Counting stops at `enough`, so that threads do not queue at a large part.
struct CountPixels {
  Runs runs;
  const RunNumber* roots;
  Index* sizes;
  Index enough;

  VOXLOOM_KERNEL void operator()(Index word) const {
    const WordOfRuns own = runs[word];
    for (Word rest = own.here; rest != 0;) {
      const int first = lowestBit(rest);
      const Word later = rest & (rest + (Word{1} << first));
      if (Index& size = sizes[roots[own.runAt(first)]]; atomics::peek(size) < enough) {
        atomics::add<Index>(size, countBits(rest ^ later));
      }
      rest = later;
    }
  }
};

struct StartsKeptPart {
  const RunNumber* roots;
  /// Null if all are kept.
  const Index* sizes;
  Index runs;
  Index smallest;

  VOXLOOM_ANYWHERE RunNumber operator()(Index run) const {
    const bool isRoot = run > 0 && run < runs && std::cmp_equal(roots[run], run);
    return isRoot && (sizes == nullptr || sizes[run] >= smallest) ? 1 : 0;
  }
};

struct RootsToLabels {
  RunNumber* roots;
  const RunNumber* partsBefore;

  VOXLOOM_KERNEL void operator()(Index run) const {
    const RunNumber* parts = partsBefore + roots[run];
    roots[run] = parts[1] > parts[0] ? parts[1] : 0;
  }
};

struct LabelOfStretch {
  Runs runs;
  const RunNumber* labels;

  VOXLOOM_KERNEL auto operator()(Index word, int bit) const {
    const WordOfRuns own = runs[word];
    const RunNumber run = own.runAt(bit) * static_cast<RunNumber>(own.here >> bit & 1);
    return [label = labels[run]](int /*bit*/) { return label; };
  }
};

template <class T>
Index lastOf(Executor& executor, const Buffer<T>& values) {
  T last = 0;
  executor.downloadBytes(&last, values.data() + values.size() - 1, sizeof(T));
  return last;
}

}  // namespace

Index LabelComponents::operator()(Backend& executor) const {
  const auto [packed, memory] = pack(executor, mask, size);
  const Buffer<Index> runsBefore = executor.allocate<Index>(packed.count() + 1);
  exclusiveSum(executor, packed.count() + 1, StartsInWord{packed}, runsBefore.data());
  const Runs runs{packed, runsBefore.data()};
  const Index count = lastOf(executor, runsBefore) + 1;
  if (constexpr Index most = std::numeric_limits<RunNumber>::max(); count > most) {
    throw Error("the mask's rows hold " + std::to_string(count - 1) + " runs of pixels, and the limit is " +
                std::to_string(most - 1) + ". Label it in parts, or remove its specks first");
  }

  const Buffer<RunNumber> parents = executor.allocate<RunNumber>(count + 1);
  const Buffer<RunNumber> roots = executor.allocate<RunNumber>(count);
  const Forest forest{parents.data()};
  forEach(executor, count, Plant{forest});
  forEach(executor, packed.count(), JoinNeighbours{runs, forest, size[1], connectivity == Connectivity::Full},
          wordsPerTask);
  forEach(executor, count, FindRoots{forest, roots.data()});

  Buffer<Index> sizes;
  if (smallest > 1) {
    sizes = executor.allocate<Index>(count);
    executor.zeroBytes(sizes.data(), sizes.size() * sizeof(Index));
    forEach(executor, packed.count(), CountPixels{runs, roots.data(), sizes.data(), smallest}, wordsPerTask);
  }
  const Buffer<RunNumber>& partsBefore = parents;  // the forest has served
  exclusiveSum(executor, count + 1, StartsKeptPart{roots.data(), sizes.data(), count, smallest}, partsBefore.data());
  forEach(executor, count, RootsToLabels{roots.data(), partsBefore.data()});
  unpack(executor, packed, labels, LabelOfStretch{runs, roots.data()});
  return lastOf(executor, partsBefore);
}

}  // namespace voxloom::image
