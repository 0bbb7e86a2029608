#include "kernels/diffusion/tracks.h"

#include "kernels/core/atomics.h"
#include "kernels/core/random.h"

namespace voxloom::diffusion {
namespace {

using Point = Vector3<float>;

VOXLOOM_KERNEL Point plus(const Point& a, const Point& b, float times = 1) {
  return {lanes::fma(b[0], times, a[0]), lanes::fma(b[1], times, a[1]), lanes::fma(b[2], times, a[2])};
}

/// Zero if it has no direction.
VOXLOOM_KERNEL Point normalised(const Point& vector) {
  const float length = lanes::sqrt(dot(vector, vector));
  return length > 1e-15F && length < 1e15F ? plus({}, vector, 1 / length) : Point{};
}

/// By the series for half the angle, which every processor rounds alike. FSL's angles reach 1e11.
VOXLOOM_KERNEL lanes::SineCosine<float> sineAndCosine(float radians) {
  const auto half = static_cast<float>(lanes::wrapAngle(double{radians}) / 2);
  const float square = half * half;
  const float sine =
      half * lanes::polynomial(square, 1.F, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880, -1 / 39916800.F);
  const float cosine = lanes::polynomial(square, 1.F, -0.5F, 1.F / 24, -1.F / 720, 1.F / 40320, -1.F / 3628800);
  return {.sine = 2 * sine * cosine, .cosine = 1 - 2 * sine * sine};
}

struct Gather {
  GatherFibres job;

  [[nodiscard]] VOXLOOM_KERNEL Point directionOf(Index voxel, Index volume) const {
    const auto at = [&](const float* image, Index which) { return image[which * job.volumeStride + voxel]; };
    if (job.dyads != nullptr) {
      return {at(job.dyads, 3 * volume), at(job.dyads, 3 * volume + 1), at(job.dyads, 3 * volume + 2)};
    }
    const auto [sine, cosine] = sineAndCosine(at(job.theta, volume));
    const lanes::SineCosine<float> phi = sineAndCosine(at(job.phi, volume));
    return {sine * phi.cosine, sine * phi.sine, cosine};
  }

  /// The CPU takes a cache line of voxels through each volume.
  static constexpr Index run = onGpu ? 1 : 16;

  VOXLOOM_KERNEL void operator()(Index task) const {
    for (int volume = 0; volume < job.fibres * job.samples; ++volume) {
      for (Index item = task * run; item < lanes::min(task * run + run, job.count); ++item) {
        const Point direction = normalised(directionOf(job.voxels[item], volume));
        const float fraction = job.fractions[volume * job.volumeStride + job.voxels[item]];
        const bool exists = dot(direction, direction) > 0 && fraction > 0 && fraction < 1e15F;
        job.gathered[(item * job.samples + volume % job.samples) * job.fibres + volume / job.samples] = {
            direction, exists ? fraction : 0};
      }
    }
  }
};

/// The voxels that a line has entered, each once.
class Trail {
 public:
  enum class Entry : std::uint8_t { Allowed, Loop };

  /// Later voxels lie on the other side of the seed.
  VOXLOOM_KERNEL void turnBack() { firstHalf_ = count_; }

  VOXLOOM_KERNEL Entry enter(Index voxel) {
    constexpr int shortestLoop = 16;
    const std::uint32_t hash = static_cast<std::uint32_t>(voxel) * 0x9E3779B9 >> 21;
    const std::uint32_t bit = 1U << hash % 32;
    const bool mayBeKnown = (hashes_[hash / 32] & bit) != 0;
    hashes_[hash / 32] |= bit;
    for (int i = mayBeKnown ? count_ - 1 : -1; i >= 0; --i) {
      if (voxels_[i] == voxel) {
        const int apart = i < firstHalf_ ? i + count_ - firstHalf_ : count_ - i;
        return apart < shortestLoop ? Entry::Allowed : Entry::Loop;
      }
    }
    if (count_ == capacity) {
      return Entry::Loop;
    }
    voxels_[count_++] = static_cast<std::int32_t>(voxel);
    return Entry::Allowed;
  }

  VOXLOOM_KERNEL void addTo(std::uint32_t* visits) const {
    for (int i = 0; i < count_; ++i) {
      atomics::add(visits[voxels_[i]], 1U);
    }
  }

 private:
  static constexpr int capacity = 1024;

  std::array<std::int32_t, capacity> voxels_;
  int count_ = 0;
  int firstHalf_ = 0;
  /// A bit for each hash of a voxel, which spares most searches.
  std::array<std::uint32_t, 64> hashes_{};
};

class Tracer {
 public:
  /// The labels nearest to the seed and to the end, on one side.
  struct Labels {
    int first = 0;
    int last = 0;

    VOXLOOM_KERNEL void meet(int label) {
      first = first == 0 ? label : first;
      last = label == 0 ? last : label;
    }
  };

  /// A seed's first line starts at its centre, along its first fibre. Others start anywhere in it, along a fibre that
  /// is drawn by its fraction.
  VOXLOOM_KERNEL Tracer(const Tracking& rules, Index number, Trail& trail)
      : rules_(rules),
        trail_(trail),
        voxel_(rules.seeds[number / rules.linesPerSeed]),
        repeat_(static_cast<std::uint32_t>(number % rules.linesPerSeed)),
        random_{.seed = rules.seed, .place = static_cast<std::uint64_t>(voxel_)} {
    const Vector3<int> place{static_cast<int>(voxel_ % rules.size[0]),
                             static_cast<int>(voxel_ / rules.size[0] % rules.size[1]),
                             static_cast<int>(voxel_ / rules.size[0] / rules.size[1])};
    const std::array<float, 4> uniforms = random_.uniforms(repeat_, 0);
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      start_[axis] = static_cast<float>(place[axis]) + (repeat_ == 0 ? 0 : 0.998F * (uniforms[axis] - 0.5F));
    }
    trail_.enter(voxel_);
    flags_ = rules.terrain[voxel_].flags;
    const LocalFibre* fibres = fibresOf(rules.terrain[voxel_].slot, uniforms[3]);
    float total = 0;
    const float draw = repeat_ == 0 ? 1 : random_.uniforms(repeat_, 1)[0];
    float chosenUpTo = 0;
    for (int k = 0; k < rules.fibres; ++k) {
      total += counts(fibres[k], k) ? fibres[k].fraction : 0;
    }
    for (int k = 0; k < rules.fibres; ++k) {
      if (counts(fibres[k], k) && chosenUpTo <= (1 - draw) * total) {
        heading_ = fibres[k].direction;
        chosenUpTo += fibres[k].fraction;
      }
    }
  }

  [[nodiscard]] VOXLOOM_KERNEL const Point& start() const { return start_; }
  [[nodiscard]] VOXLOOM_KERNEL int flags() const { return flags_; }

  /// Forward, then backward. `visit(step, point)` counts steps from 1. Returns how many there were.
  template <class Visit>
  VOXLOOM_KERNEL int follow(bool backward, Labels& labels, const Visit& visit) {
    if (backward) {
      trail_.turnBack();
    }
    Point at = start_;
    Point heading = plus({}, heading_, backward ? -1 : 1);
    Index voxel = voxel_;
    Terrain here = rules_.terrain[voxel];
    labels.meet(here.label);
    Cell cell;
    int steps = 0;
    while (steps < rules_.mostSteps && (flags_ & Terrain::excludes) == 0) {
      const std::uint32_t purpose = 2 + 2 * steps + (backward ? 1 : 0);
      heading = rules_.samples > 0 ? drawnAt(at, here, heading, purpose) : interpolatedAt(at, here, heading, cell);
      if (!(dot(heading, heading) > 0)) {
        break;
      }
      at = plus(at, multiply(rules_.toStep, heading));
      const Index next = offsetOf(nearest(at));
      bool mustStop = false;
      if (next != voxel) {
        const Terrain there = next < 0 ? Terrain{} : rules_.terrain[next];
        // The cortex that a line ends at often lies just outside the mask.
        labels.meet(there.label);
        if (there.slot < 0 || trail_.enter(next) == Trail::Entry::Loop) {
          break;
        }
        mustStop = (there.flags & ~here.flags & Terrain::stops) != 0;
        flags_ |= there.flags;
        voxel = next;
        here = there;
      }
      visit(++steps, at);
      if (mustStop) {
        break;
      }
    }
    return steps;
  }

 private:
  /// The fibres of eight voxels, times their fractions, as they were chosen when the line came between them.
  struct Cell {
    Vector3<int> low{-2, -2, -2};
    std::array<Point, 8> corners;
    /// The last voxel that had a fibre to go on by.
    int slot = -1;
  };

  VOXLOOM_KERNEL static Vector3<int> nearest(const Point& at) {
    const auto rounded = [](float x) { return static_cast<int>(std::floor(x + 0.5F)); };
    return {rounded(at[0]), rounded(at[1]), rounded(at[2])};
  }

  /// Negative outside the grid.
  [[nodiscard]] VOXLOOM_KERNEL Index offsetOf(const Vector3<int>& place) const {
    const auto isInside = [&](int axis) { return place[axis] >= 0 && place[axis] < rules_.size[axis]; };
    return isInside(0) && isInside(1) && isInside(2)
               ? (Index{place[2]} * rules_.size[1] + place[1]) * rules_.size[0] + place[0]
               : -1;
  }

  [[nodiscard]] VOXLOOM_KERNEL int slotAt(const Vector3<int>& place) const {
    const Index voxel = offsetOf(place);
    return voxel < 0 ? -1 : rules_.terrain[voxel].slot;
  }

  [[nodiscard]] VOXLOOM_KERNEL const LocalFibre* fibresOf(Index slot, float uniform) const {
    const int samples = lanes::max(rules_.samples, 1);
    const int sample = lanes::min(static_cast<int>(uniform * static_cast<float>(samples)), samples - 1);
    return rules_.gathered + (slot * samples + sample) * rules_.fibres;
  }

  /// A sample's first fibre needs no threshold: where it is weak, its scatter ends the line.
  [[nodiscard]] VOXLOOM_KERNEL bool counts(const LocalFibre& fibre, int k) const {
    return fibre.fraction > (k == 0 && rules_.samples > 0 ? 0 : rules_.leastFraction);
  }

  /// The fibre nearest to the heading, pointing its way. Its fraction is 0 if none is within the angle.
  [[nodiscard]] VOXLOOM_KERNEL LocalFibre closest(const LocalFibre* fibres, const Point& heading) const {
    int best = 0;
    float bestCosine = 0;
    for (int k = 0; k < rules_.fibres; ++k) {
      const float cosine = counts(fibres[k], k) ? dot(fibres[k].direction, heading) : 0;
      const bool isCloser = lanes::abs(cosine) > lanes::abs(bestCosine);
      best = isCloser ? k : best;
      bestCosine = isCloser ? cosine : bestCosine;
    }
    // Signs are arbitrary, so a branch on one would be mispredicted half of the time.
    const float within = lanes::abs(bestCosine) > lanes::max(rules_.leastCosine, 0) ? 1 : 0;
    return {plus({}, fibres[best].direction, std::copysign(within, bestCosine)), fibres[best].fraction * within};
  }

  /// From a sample of one of the eight voxels around, which is drawn by its trilinear weight (Behrens et al. 2003).
  [[nodiscard]] VOXLOOM_KERNEL Point drawnAt(const Point& at, Terrain here, const Point& heading,
                                             std::uint32_t purpose) const {
    const std::array<float, 4> uniforms = random_.uniforms(repeat_, purpose);
    const int slot = slotAt(nearest(plus(at, {uniforms[0] - 0.5F, uniforms[1] - 0.5F, uniforms[2] - 0.5F})));
    return closest(fibresOf(slot < 0 ? here.slot : slot, uniforms[3]), heading).direction;
  }

  /// Half a step ahead, so that the line does not drift out of a bend.
  [[nodiscard]] VOXLOOM_KERNEL Point interpolatedAt(const Point& at, Terrain here, const Point& heading,
                                                    Cell& cell) const {
    if (cell.slot != here.slot && !(closest(fibresOf(here.slot, 0), heading).fraction > 0)) {
      return {};
    }
    cell.slot = here.slot;
    const Point middle = plus(at, multiply(rules_.toStep, heading), 0.5F);
    const Vector3<int> low = nearest(plus(middle, {-0.5F, -0.5F, -0.5F}));
    if (low[0] != cell.low[0] || low[1] != cell.low[1] || low[2] != cell.low[2]) {
      cell.low = low;
      VOXLOOM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const int slot = slotAt({low[0] + (corner & 1), low[1] + (corner >> 1 & 1), low[2] + (corner >> 2)});
        const LocalFibre fibre = slot < 0 ? LocalFibre{} : closest(fibresOf(slot, 0), heading);
        cell.corners[corner] = plus({}, fibre.direction, fibre.fraction);
      }
    }
    const auto between = [&](const Point& a, const Point& b, int axis) {
      return plus(a, plus(b, a, -1), middle[axis] - static_cast<float>(low[axis]));
    };
    const auto inSlice = [&](int first) {
      return between(between(cell.corners[first], cell.corners[first + 1], 0),
                     between(cell.corners[first + 2], cell.corners[first + 3], 0), 1);
    };
    return normalised(between(inSlice(0), inSlice(4), 2));
  }

  const Tracking& rules_;
  Trail& trail_;
  Index voxel_;
  std::uint32_t repeat_;
  RandomStream random_;
  Point start_{};
  Point heading_{};
  int flags_ = 0;
};

struct Trace {
  TraceLines job;

  VOXLOOM_KERNEL void connect(const std::array<Tracer::Labels, 2>& sides) const {
    const int a = sides[0].last == 0 ? sides[1].first : sides[0].last;
    const int b = sides[1].last == 0 ? sides[0].first : sides[1].last;
    if (a != 0) {
      atomics::add(job.connections[Index{a - 1} * job.labels + b - 1], 1U);
    }
    if (a != b) {
      atomics::add(job.connections[Index{b - 1} * job.labels + a - 1], 1U);
    }
  }

  VOXLOOM_KERNEL void operator()(Index item) const {
    Trail trail;
    Tracer tracer(job.tracking, job.first + item, trail);
    std::array<Tracer::Labels, 2> sides;
    std::array<std::uint16_t, 2> steps{};
    VOXLOOM_ROLLED
    for (int side = 0; side < 2; ++side) {
      steps[side] = tracer.follow(side == 1, sides[side], [](int, const Point&) {});
    }
    const int waypoints = (1 << job.tracking.waypoints) - 1;
    const bool isKept = (tracer.flags() & (waypoints | Terrain::excludes)) == waypoints &&
                        steps[0] + steps[1] >= lanes::max(job.tracking.fewestSteps, 1);
    job.halves[item] = isKept ? Halves{steps[0], steps[1]} : Halves{};
    if (isKept && job.visits != nullptr) {
      trail.addTo(job.visits);
    }
    if (isKept && job.connections != nullptr) {
      connect(sides);
    }
  }
};

struct Write {
  WriteLines job;

  VOXLOOM_KERNEL void operator()(Index item) const {
    Trail trail;
    Tracer tracer(job.tracking, job.lines[item].number, trail);
    Point* middle = job.points + job.lines[item].middle;
    *middle = tracer.start();
    VOXLOOM_ROLLED
    for (int side = 0; side < 2; ++side) {
      Tracer::Labels ignored;
      tracer.follow(side == 1, ignored, [&](int step, const Point& at) { middle[side == 1 ? -step : step] = at; });
    }
  }
};

}  // namespace

void GatherFibres::operator()(Backend& executor) const {
  forEach(executor, divideUp(count, Gather::run), Gather{*this}, 16);
}

void TraceLines::operator()(Backend& executor) const { forEach(executor, count, Trace{*this}, 64); }

void WriteLines::operator()(Backend& executor) const { forEach(executor, count, Write{*this}, 64); }

}  // namespace voxloom::diffusion
