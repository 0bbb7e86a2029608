#include "kernels/saliency/itti.h"

#include <complex>
#include <numbers>
#include <optional>

#include "kernels/saliency/features.h"
#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
namespace {

using image::Binomial;
using image::Stored;

constexpr int mapLevel = 4;
constexpr int pairs = 6;

/// Weighted sums over the stacks that lie one after another in `source`, each of `length` planes.
template <class Source>
struct Sum {
  Source source;
  Index length;
  int stacks;
  std::array<float, pairs> weights{1, 1, 1, 1, 1, 1};
  float highest = std::numeric_limits<float>::max();

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    V sum(0);
    VOXLOOM_UNROLL
    for (int stack = 0; stack < pairs; ++stack) {
      sum = stack < stacks ? lanes::fma(source.template at<V>(stack * length + plane, y, x), V(weights[stack]), sum)
                           : sum;
    }
    return lanes::min(sum, highest);
  }
};

/// Features lie in this order: intensity, colours, flicker, orientations, motions. The first three kinds share a
/// Gaussian pyramid.
class Model {
 public:
  Model(Backend& executor, const IttiModel& job)
      : space_(executor),
        job_(job),
        classic_(job.preset == Preset::Classic),
        frames_(job.frames.count),
        colours_(classic_ ? 2 : 1),
        smoothed_(1 + colours_ + (job.isClip ? 1 : 0)),
        features_(smoothed_ + directions * (job.isClip ? 2 : 1)),
        firstStored_(classic_ ? 1 : 0),
        firstCentre_(classic_ ? 2 : 0) {}

  void run() {
    classic_ ? buildPyramids<9>(2.6, 5) : buildPyramids<5>(std::numbers::pi / 2, 3);
    const Planes conspicuities = conspicuitiesOf(addUp(featureMaps(), 10, pairs));
    for (int channel = 0; channel < channelCount; ++channel) {
      deliver(job_.conspicuities.at(channel), conspicuities.part(channel * frames_, frames_));
    }
    constexpr std::array classicShares{1.F / 6, 1.F / 12, 1.F / 24, 1.F / 6, 1.F / 24};
    constexpr std::array gpuShares{0.7F, 1.F, 1.F, 1.F, 10.F};
    Sum<Stored> sum{{conspicuities}, frames_, job_.isClip ? channelCount : 3};
    std::ranges::transform(job_.weights, classic_ ? classicShares : gpuShares, sum.weights.begin(), std::multiplies());
    sum.highest = classic_ ? sum.highest : 255;
    const Planes total = fill(space_, maps(1), sum);
    const bool several = std::count_if(sum.weights.begin(), sum.weights.begin() + sum.stacks,
                                       [](float weight) { return weight > 0; }) > 1;
    deliver(job_.map, classic_ && several ? addUp(total, 2, 1) : total);
  }

 private:
  Planes maps(Index stacks) {
    return space_.planes(job_.frames.width / cellSide, job_.frames.height / cellSide, stacks * frames_);
  }
  [[nodiscard]] Planes stacksOf(const Planes& planes, int first, int many) const {
    return planes.part(first * frames_, many * frames_);
  }

  Planes level(int index) {
    const bool used = index >= firstCentre_;
    return space_.planes(std::max(job_.frames.width >> index, 1), std::max(job_.frames.height >> index, 1),
                         (used ? features_ : smoothed_) * frames_);
  }

  /// Makes the first level that is stored, and returns its part of the Laplacian pyramid's approximations.
  template <class T>
  Planes startPyramids() {
    const Colours<T> colours{job_.frames, classic_ ? 25.5F : 0.1F};
    levels_.resize(firstStored_);
    const Planes smoothed = stacksOf(levels_.emplace_back(level(firstStored_)), 0, smoothed_);
    if (!classic_) {
      return stacksOf(fill(space_, smoothed, FirstLevel<T>{colours}), 0, 1);
    }
    Workspace scratch(space_.executor());
    const FirstHalving<T> halving{colours, scratch.planes(job_.frames.width, smoothed.height, smoothed.count),
                                  scratch.planes(job_.frames.width, smoothed.height, frames_)};
    forEachInRows<float>(space_.executor(), frames_ * divideUp(smoothed.height, image::ColumnRun<float, 9, 2>::length),
                         job_.frames.width, halving);
    fill(space_, smoothed, image::Across<Binomial<5>, 2>{halving.smoothed, {}});
    return fill(space_, space_.planes(smoothed.width, smoothed.height, frames_),
                image::Across<Binomial<9>, 2>{halving.approximation, {}});
  }

  template <int Taps>
  void buildPyramids(double frequency, int border) {
    const Carriers carriers = carriersOf(frequency);
    Planes approximation =
        job_.frames.pixels.type == PixelType::UInt8 ? startPyramids<std::uint8_t>() : startPyramids<float>();
    for (int index = firstStored_; index < firstCentre_ + 7; ++index) {
      if (index > firstStored_) {
        const Planes finer = stacksOf(levels_.back(), 0, smoothed_);
        const Planes coarser = image::halve<5>(space_.executor(), finer, Stored{finer},
                                               stacksOf(levels_.emplace_back(level(index)), 0, smoothed_));
        approximation = Taps == 5 ? stacksOf(coarser, 0, 1)
                                  : image::halve<Taps>(space_.executor(), approximation, Stored{approximation},
                                                       space_.planes(coarser.width, coarser.height, frames_));
      }
      if (index >= firstCentre_) {
        addOrientations<Taps>(approximation, carriers, border);
      }
      if (index >= firstCentre_ && job_.isClip) {
        fill(space_, stacksOf(levels_.back(), smoothed_ + directions, directions),
             Motion{stacksOf(levels_.back(), 0, 1), classic_ ? 3 : std::numeric_limits<float>::lowest()});
      }
    }
  }

  Carriers carriersOf(double frequency) {
    const int reach = (std::max(job_.frames.width, job_.frames.height) >> firstCentre_) / 2 + 1;
    const Index length = 2 * reach + 1;
    std::vector<float> table(length * 4 * directions);
    for (int wave = 0; wave < 2 * directions; ++wave) {
      const double angle = (wave % directions + 2) * std::numbers::pi / 4;
      const std::complex<double> turn =
          std::polar(1.0, frequency * (wave < directions ? std::cos(angle) : std::sin(angle)));
      std::complex<double> phase = std::pow(turn, -reach);
      for (Index i = 0; i < length; ++i, phase *= turn) {
        table[length * 2 * wave + i] = static_cast<float>(phase.real());
        table[length * (2 * wave + 1) + i] = static_cast<float>(phase.imag());
      }
    }
    const float* uploaded = space_.upload(table);
    return {uploaded, uploaded + table.size() / 2, reach};
  }

  template <int Taps>
  void addOrientations(const Planes& input, const Carriers& carriers, int border) {
    Workspace scratch(space_.executor());
    const Planes laplacian =
        fill(scratch, scratch.planes(input.width, input.height, frames_),
             Laplacian<Binomial<Taps>>{input, image::filtered(scratch, input, Stored{input}, Binomial<Taps>{})});
    const Planes waves{nullptr, input.width, input.height, frames_ * 2 * directions};
    fill(scratch, stacksOf(levels_.back(), smoothed_, directions),
         OrientedEnergy{image::filtered(scratch, waves, Modulated{laplacian, carriers}, Binomial<9>{}),
                        {input, border}});
  }

  CentreSurround contrastsAt(int centre) {
    const Planes& fine = levels_.at(centre);
    const std::array surrounds{levels_.at(centre + 3), levels_.at(centre + 4)};
    std::vector<int> covering;
    for (const Planes& coarse : surrounds) {
      for (const auto& [length, coarseLength] : {std::pair{fine.width, coarse.width}, {fine.height, coarse.height}}) {
        for (int i = 0; i < length; ++i) {
          covering.push_back(std::min(i / (length / coarseLength), coarseLength - 1));
        }
      }
    }
    const int* covers = space_.upload(covering);
    return {fine,
            surrounds,
            {covers, covers + covering.size() / 2},
            {fine, std::max(fine.width, fine.height) / 20},
            smoothed_ * frames_,
            (smoothed_ + (classic_ ? directions : 0)) * frames_};
  }

  /// [pair][feature][frame]
  Planes featureMaps() {
    const Planes all = maps(Index{pairs} * features_);
    for (int centre = firstCentre_; centre < firstCentre_ + 3; ++centre) {
      Workspace scratch(space_.executor());
      const Planes target = stacksOf(all, 2 * (centre - firstCentre_) * features_, 2 * features_);
      Planes finer{nullptr, levels_.at(centre).width, levels_.at(centre).height, target.count};
      if (centre == mapLevel) {
        fill(scratch, target, contrastsAt(centre));
      }
      for (int index = centre + 1; index <= mapLevel; ++index) {
        const Planes coarser =
            index == mapLevel ? target : scratch.planes(finer.width / 2, finer.height / 2, target.count);
        finer = index == centre + 1 ? image::halve<9>(space_.executor(), finer, contrastsAt(centre), coarser)
                                    : image::halve<9>(space_.executor(), finer, Stored{finer}, coarser);
      }
    }
    return all;
  }

  /// Normalises every plane, and adds up the `stacks` equal parts.
  Planes addUp(const Planes& input, float top, int stacks, std::optional<Planes> into = {}) {
    const Planes output = into ? *into : space_.planes(input.width, input.height, input.count / stacks);
    if (classic_ && job_.normalisation == Normalisation::Maxnorm) {
      return fill(space_, output, Sum<Scaled>{maxnorm(space_, input, top), output.count, stacks});
    }
    return fill(space_, output,
                Sum<Stored>{{compete(space_, input, top, classic_ ? job_.rounds : 1)}, output.count, stacks});
  }

  /// [channel][frame], from each feature's sum over the pairs.
  Planes conspicuitiesOf(const Planes& sums) {
    const float top = classic_ && job_.normalisation == Normalisation::Maxnorm ? 10 : 0;
    const Planes raw = maps(channelCount);
    const auto channel = [&](const Planes& planes, int index) { return stacksOf(planes, index, 1); };
    fill(space_, channel(raw, 0), Stored{sums});
    fill(space_, channel(raw, 1), Sum<Stored>{{stacksOf(sums, 1, colours_)}, frames_, colours_});
    addUp(stacksOf(sums, smoothed_, directions), top, directions, channel(raw, 2));
    if (job_.isClip) {
      fill(space_, channel(raw, 3), Stored{channel(sums, smoothed_ - 1)});
      addUp(stacksOf(sums, smoothed_ + directions, directions), top, directions, channel(raw, 4));
    } else {
      space_.executor().zeroBytes(channel(raw, 3).data, 2 * sizeof(float) * frames_ * raw.cells());
    }
    const Planes normalised = addUp(raw, top, 1);
    if (!classic_) {
      fill(space_, channel(normalised, 2), Stored{channel(raw, 2)});
      addUp(channel(raw, 4), 10, 1, channel(normalised, 4));
    }
    return normalised;
  }

  void deliver(float* output, const Planes& planes) {
    const Index first = job_.skipsFirst ? 1 : 0;
    if (output != nullptr) {
      fill(space_, {output, planes.width, planes.height, frames_ - first}, Stored{planes.part(first, frames_ - first)});
    }
  }

  Workspace space_;
  const IttiModel& job_;
  bool classic_;
  Index frames_;
  int colours_;
  int smoothed_;
  int features_;
  int firstStored_;
  int firstCentre_;
  std::vector<Planes> levels_;
};

}  // namespace

void IttiModel::operator()(Backend& executor) const { Model(executor, *this).run(); }

}  // namespace voxloom::saliency
