#include <cmath>
#include <numeric>

#include "framework/data/packed.h"
#include "framework/data/text.h"
#include "framework/filter/execute.h"
#include "plugins/diffusion/fibre_field.h"
#include "plugins/diffusion/inner_observer.h"
#include "plugins/diffusion/measurements.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

struct Params {};

constexpr Index mostSeeds = 4000;

/// The vectors with their axes swapped and negated, and the length of each seed's line then.
struct Candidate {
  AxisOrder order;
  std::vector<double> lengths;

  [[nodiscard]] std::string name() const {
    const auto at = [&](int axis) {
      return std::format("{}{}", order.isReversed[axis] ? "-" : "", "xyz"[order.source[axis]]);
    };
    return std::format("({} {} {})", at(0), at(1), at(2));
  }

  [[nodiscard]] Vector3<double> applied(const Vector3<double>& vector) const {
    const auto at = [&](int axis) { return (order.isReversed[axis] ? -1 : 1) * vector[order.source[axis]] + 0.0; };
    return {at(0), at(1), at(2)};
  }

  [[nodiscard]] double meanLength() const {
    return std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(std::max<std::size_t>(lengths.size(), 1));
  }

  /// By a margin that matters, and that chance does not explain.
  [[nodiscard]] bool isClearlyBetterThan(const Candidate& other) const {
    const double gain = meanLength() - other.meanLength();
    double squares = 0;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      squares += std::pow(lengths[i] - other.lengths[i] - gain, 2);
    }
    return lengths.size() >= 100 && gain > 0.05 * other.meanLength() &&
           gain > 5 * std::sqrt(squares) / static_cast<double>(lengths.size());
  }
};

/// Negating all three changes nothing, so none needs more than one sign. The vectors as they are come first.
std::vector<Candidate> candidates() {
  std::vector<Candidate> all;
  AxisOrder order;
  do {
    for (int negated = -1; negated < 3; ++negated) {
      order.isReversed = {negated == 0, negated == 1, negated == 2};
      all.push_back({.order = order});
    }
  } while (std::ranges::next_permutation(order.source).found);
  return all;
}

/// White matter. Noise outside the head is anisotropic too, but faint.
std::vector<Index> seedsIn(const Ports& tensors) {
  const std::span<const float> fa = tensors.image("fa").readOnHost<float>();
  const std::span<const float> s0 = tensors.image("s0").readOnHost<float>();
  const double usual = std::reduce(s0.begin(), s0.end(), 0.0) / std::max(voxelsAboveZero(tensors.image("s0")), 1.0);
  const PackingPtr packing = packingOf(tensors.info("fa"));
  std::vector<Index> seeds;
  for (Index voxel = 0; voxel < std::ssize(fa); ++voxel) {
    if (fa[voxel] > 0.25 && fa[voxel] < 1 && s0[voxel] > usual / 4) {
      seeds.push_back(packing == nullptr ? voxel : packing->voxels()[voxel]);
    }
  }
  std::vector<Index> chosen(std::min(std::ssize(seeds), mostSeeds));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = seeds[i * seeds.size() / chosen.size()];
  }
  return chosen;
}

std::vector<Candidate> scoredCandidates(const Call& call) {
  Executor& executor = call.executor();
  InnerObserver observer(call.context().observer);
  const Ports tensors =
      execute(declareTensor(), call.inputs(), {}, {"fa", "s0", "v1"}, {.executor = executor, .observer = observer});
  FibreField field(executor, {.dyads = &tensors.image("v1"), .fractions = &tensors.image("fa")});
  const double step = finestSpacing(field.grid()) / 2;
  const Tracking tracking = field.tracking({.step = step, .degrees = 35, .leastFraction = 0.15, .mostSteps = 100},
                                           seedsIn(tensors), call.context().seed);
  const Buffer<Halves> halves = executor.allocate<Halves>(tracking.seedCount);
  std::vector<Candidate> all = candidates();
  for (double done = 0; Candidate& candidate : all) {
    TraceLines job{.tracking = tracking, .count = static_cast<Index>(halves.size()), .halves = halves.data()};
    for (int axis = 0; axis < 3; ++axis) {
      job.tracking.toStep[axis] = {};
      job.tracking.toStep[axis][candidate.order.source[axis]] =
          tracking.toStep[axis][axis] * (candidate.order.isReversed[axis] ? -1.F : 1.F);
    }
    executor.run(job);
    std::ranges::transform(executor.download(halves), std::back_inserter(candidate.lengths),
                           [&](Halves line) { return line.steps() * step; });
    call.progress(0.5 + 0.5 * ++done / static_cast<double>(all.size()));
  }
  return all;
}

void run(Call& call, const Params& /*params*/) {
  std::vector<Candidate> all = scoredCandidates(call);
  const Candidate given = all.front();
  std::ranges::stable_sort(all, std::greater(), &Candidate::meanLength);
  const Candidate& best = all.front();
  Table::Texts names;
  Table::Numbers lengths;
  Table::Texts verdicts;
  std::vector<std::string> rivals;
  for (const Candidate& candidate : all) {
    const bool isWorse = best.isClearlyBetterThan(candidate);
    names.push_back(candidate.name());
    lengths.push_back(candidate.meanLength());
    verdicts.emplace_back(isWorse ? "worse" : "plausible");
    if (!isWorse) {
      rivals.push_back(candidate.name());
    }
  }
  // Where many forms fit, it is the field of view's shape that favours some. A single slice leaves two.
  const bool areWrong = best.isClearlyBetterThan(given) && rivals.size() <= 2;
  if (areWrong) {
    call.warn(std::format(
        "the bvecs look flipped or swapped: as {} they give lines {:.0f}% longer. diffusion.check writes corrected "
        "ones",
        rivals.front(), 100 * (best.meanLength() / std::max(given.meanLength(), 1e-3 * best.meanLength()) - 1)));
  }
  if (rivals.size() > 1 && (areWrong || call.wants("scores"))) {
    call.warn(
        std::format("{} forms of the bvecs fit about equally well{}. The scan has too few slices or too little white "
                    "matter to tell",
                    rivals.size(), rivals.size() > 4 ? "" : ": " + join(rivals, ", ")));
  }
  call.setOutput("scores", share(Table({{"bvecs", names}, {"mean_length", lengths}, {"verdict", verdicts}})));
  BVectors corrected({});
  for (const Measurement& measurement : allMeasurements(call.inputs())) {
    corrected.vectors.push_back((areWrong ? best : given).applied(measurement.direction));
  }
  call.setOutput("corrected", share(corrected));
}

}  // namespace

FilterSpec declareCheck() {
  return maskedScanFilter<Params>("diffusion.check", "Check the bvecs")
      .help(
          "Tells whether the bvecs have an axis flipped or two swapped, which FA and fractions cannot show. It tracks "
          "through the tensors under all 24 such changes: the right one gives the longest lines. It warns if that is "
          "not the given one.")
      .cite("Jeurissen, Leemans and Sijbers 2014, Med Image Anal 18")
      .output({.name = "scores",
               .help = "Each change, best first, with its lines' mean length and a verdict",
               .type = std::string(Table::typeName),
               .agreement = Agreement::within(0.02)})
      .output({.name = "corrected",
               .help = "The bvecs, in FSL's frame, changed only if another form is clearly better",
               .type = std::string(BVectors::typeName)})
      .cost([](const Ports& inputs, const Params&) {
        return voxelsInMask(inputs) * tensorSeconds(measurementCount(inputs)) + 0.5;
      })
      .run(run);
}

}  // namespace voxloom::diffusion
