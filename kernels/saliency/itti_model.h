#pragma once

// The order of the model's steps. V is the CPU's lane type.

#include <numbers>

#include "kernels/saliency/features.h"
#include "kernels/saliency/itti.h"
#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

/// Features lie in this order: intensity, colours, flicker, orientations, motions. The first three kinds share a
/// Gaussian pyramid. In the classic model's levels, the Laplacian pyramid's approximation goes before them.
template <class V>
class Model {
 public:
  Model(Backend& executor, const IttiModel& job)
      : executor_(executor),
        job_(job),
        classic_(job.preset == Preset::Classic),
        isClip_(job.past != nullptr),
        frames_(static_cast<int>(job.frames.count)),
        colours_(classic_ ? 2 : 1),
        smoothed_(1 + colours_ + (isClip_ ? 1 : 0)),
        features_(smoothed_ + directions * (isClip_ ? 2 : 1)),
        firstFeature_(classic_ ? 1 : 0),
        firstCentre_(classic_ ? 2 : 0),
        lastLevel_(firstCentre_ + 6) {
    allocate();
  }

  void run() {
    withColours(job_.frames, [&](const auto& colours) { startPyramids(colours); });
    finishPyramids();
    classic_ ? addOrientationAndMotion<9>(2.6, 5) : addOrientationAndMotion<5>(std::numbers::pi / 2, 3);
    makeFeatureMaps();
    combine();
    if (isClip_) {
      job_.past->memory = memory_;
      for (int level = firstCentre_; level <= lastLevel_; ++level) {
        job_.past->intensities.at(level) = featuresAt(level).row(frames_ - 1, 0);
      }
    }
  }

 private:
  static constexpr int mapLevel = 4;
  static constexpr int pairs = 6;

  /// In one block, since on a GPU an allocation takes as long as a launch.
  void allocate() {
    std::vector<Planes*> all;
    const auto plan = [&](Planes& planes, int level, int stacks) {
      planes = {nullptr, std::max(job_.frames.width >> level, 1), std::max(job_.frames.height >> level, 1),
                Index{stacks} * frames_};
      all.push_back(&planes);
    };
    for (int level = classic_ ? 1 : 0; level <= lastLevel_; ++level) {
      plan(levels_.at(level), level, firstFeature_ + (level >= firstCentre_ ? features_ : smoothed_));
    }
    for (int level = firstCentre_ + 1; level <= mapLevel; ++level) {
      plan(contrasts_.at(level), level,
           features_ * (level == mapLevel ? pairs : 2 * std::min(level - firstCentre_, 3)));
    }
    plan(sums_, mapLevel, features_);
    plan(conspicuities_, mapLevel, channelCount);
    const auto floatsOf = [](const Planes* planes) { return roundUp<Index>(planes->count * planes->cells(), 32); };
    memory_ = executor_.allocate<float>(std::transform_reduce(all.begin(), all.end(), Index{0}, std::plus(), floatsOf));
    for (float* next = memory_.data(); Planes* planes : all) {
      planes->data = std::exchange(next, next + floatsOf(planes));
    }
  }

  [[nodiscard]] Planes stacksOf(const Planes& planes, int first, int many) const {
    return planes.part(Index{first} * frames_, Index{many} * frames_);
  }
  [[nodiscard]] Planes featuresAt(int level) const { return stacksOf(levels_.at(level), firstFeature_, features_); }

  template <class Body>
  void forEachTile(Index tiles, int floats, const Body& body) {
    forEachCrew<image::tileThreads, V>(executor_, tiles, floats, body);
  }

  template <class Colours>
  void startPyramids(const Colours& colours) {
    const auto earlier = static_cast<Colours::Pixels>(hasPast() ? job_.past->pixels : job_.frames.pixels.data);
    const auto halve = [&]<bool IsClip>(std::bool_constant<IsClip>) {
      const FirstHalving<Colours, IsClip> step{colours, earlier, levels_[1], Halving::tilesOf(levels_[1])};
      forEachTile(Index{frames_} * step.tiles.count(), step.floats, step);
    };
    if (classic_) {
      isClip_ ? halve(std::true_type()) : halve(std::false_type());
    } else {
      Workspace space(executor_);
      fill(space, stacksOf(levels_[0], 0, smoothed_), FirstLevel<Colours>{colours, earlier});
    }
  }

  [[nodiscard]] bool hasPast() const { return isClip_ && job_.past->pixels != nullptr; }

  /// The first planes of `levels[0]`, through that many further levels.
  void halve(const Planes* levels, int steps, Index planes, Index wide) {
    Halvings halvings{.steps = steps, .wide = wide};
    std::copy_n(levels, steps + 1, halvings.levels.begin());
    std::transform(levels + 1, levels + steps + 1, halvings.tiles.begin(), Halving::tilesOf);
    forEachTile(planes * halvings.crewsPerPlane(), Halving::floats, halvings);
  }

  void finishPyramids() {
    for (int level = classic_ ? 1 : 0; level < lastLevel_;) {
      const int steps = Halving::tilesOf(levels_.at(level + 1)).count() == 1 ? lastLevel_ - level : 1;
      halve(&levels_.at(level), steps, Index{firstFeature_ + smoothed_} * frames_, Index{firstFeature_} * frames_);
      level += steps;
    }
  }

  template <int Taps>
  void addOrientationAndMotion(double radiansPerCell, int border) {
    OrientationAndMotion<Taps> step{.orientations = image::FourOrientations(radiansPerCell),
                                    .leastMotion = classic_ ? 3 : std::numeric_limits<float>::lowest()};
    for (int level = firstCentre_; level <= lastLevel_; ++level) {
      const Planes intensity = stacksOf(featuresAt(level), 0, 1);
      Planes earlier = intensity.part(0, isClip_ ? 1 : 0);
      earlier.data = hasPast() ? job_.past->intensities.at(level) : earlier.data;
      step.levels.add({stacksOf(levels_.at(level), 0, 1),
                       intensity,
                       earlier,
                       stacksOf(featuresAt(level), smoothed_, features_ - smoothed_),
                       {intensity, border}},
                      image::FourOrientations::tilesOf(intensity), frames_);
    }
    forEachTile(step.levels.items(), image::FourOrientations::floats, step);
  }

  /// Each level of `contrasts_` is [pair][feature][frame], for the pairs whose centre is finer or has the maps' size.
  void makeFeatureMaps() {
    Contrasts step{.firstOneSided = Index{smoothed_} * frames_,
                   .endOneSided = Index{smoothed_ + (classic_ ? directions : 0)} * frames_};
    for (int level = firstCentre_; level < firstCentre_ + pairs / 2; ++level) {
      const Planes centre = featuresAt(level);
      const auto surround = [&](const Planes& coarse) {
        return Contrasts::Surround{coarse, {centre.width, coarse.width}, {centre.height, coarse.height}};
      };
      const Planes output =
          stacksOf(contrasts_.at(std::min(level + 1, mapLevel)), 2 * (level - firstCentre_) * features_, 2 * features_);
      step.centres.add({centre,
                        {surround(featuresAt(level + 3)), surround(featuresAt(level + 4))},
                        {centre, std::max(centre.width, centre.height) / 20},
                        output},
                       Halving::tilesOf(output), centre.count);
    }
    forEachTile(step.centres.items(), Contrasts::floats, step);
    for (int level = firstCentre_ + 1; level < mapLevel; ++level) {
      halve(&contrasts_.at(level), 1, contrasts_.at(level).count, contrasts_.at(level).count);
    }
  }

  void addUp(Sums step) {
    step.byMaxnorm = classic_ && job_.normalisation == Normalisation::Maxnorm;
    // With few cells for each thread, a smaller crew joins its results sooner.
    if (onGpu && step.output.cells() <= 4096) {
      forEachCrew<onGpu ? mapThreads / 2 : mapThreads, V>(executor_, step.output.count, 0, step);
    } else {
      forEachCrew<mapThreads, V>(executor_, step.output.count, 0, step);
    }
    const Sums::Sum* const end = step.sums.data() + step.output.count / step.planesPerStack;
    for (const Sums::Sum* first = step.sums.data(); first != end && !step.byMaxnorm;) {
      const Sums::Sum* next = std::find_if(first, end, [&](const Sums::Sum& sum) { return sum.top != first->top; });
      if (first->top >= 0) {
        compete(
            executor_,
            step.output.part((first - step.sums.data()) * step.planesPerStack, (next - first) * step.planesPerStack),
            first->top, classic_ ? job_.rounds : 1);
      }
      first = next;
    }
  }

  void combine() {
    const float top = classic_ && job_.normalisation == Normalisation::Maxnorm ? 10 : 0;
    const Planes& maps = contrasts_[mapLevel];
    addUp({maps, maps, static_cast<int>(maps.count), {{{.first = 0, .terms = 1, .top = 10}}}});

    Sums overPairs{maps, sums_, frames_};
    for (int feature = 0; feature < features_; ++feature) {
      overPairs.sums.at(feature) = {feature, pairs, features_, feature < smoothed_ ? -1 : top};
    }
    addUp(overPairs);

    const int moving = isClip_ ? 1 : 0;
    addUp({sums_,
           conspicuities_,
           frames_,
           {{{.first = 0, .terms = 1, .top = top},
             {.first = 1, .terms = colours_, .top = top},
             {.first = smoothed_, .terms = directions, .top = classic_ ? top : -1},
             {.first = smoothed_ - 1, .terms = moving, .top = isClip_ ? top : -1},
             {.first = moving * (smoothed_ + directions), .terms = moving * directions, .top = classic_ ? top : 10}}}});
    Workspace space(executor_);
    for (int channel = 0; channel < channelCount; ++channel) {
      if (float* output = job_.conspicuities.at(channel)) {
        fill(space, {output, maps.width, maps.height, frames_}, image::Stored{stacksOf(conspicuities_, channel, 1)});
      }
    }

    constexpr std::array classicShares{1.F / 6, 1.F / 12, 1.F / 24, 1.F / 6, 1.F / 24};
    constexpr std::array gpuShares{0.7F, 1.F, 1.F, 1.F, 10.F};
    const int channels = isClip_ ? channelCount : 3;
    const bool several = std::count_if(job_.weights.begin(), job_.weights.begin() + channels,
                                       [](float weight) { return weight > 0; }) > 1;
    Sums total{conspicuities_,
               {job_.map, maps.width, maps.height, frames_},
               frames_,
               {{{.first = 0, .terms = channels, .top = classic_ && several ? 2.F : -1}}}};
    std::ranges::transform(job_.weights, classic_ ? classicShares : gpuShares, total.weights.begin(),
                           std::multiplies());
    total.highest = job_.highest;
    addUp(total);
  }

  Backend& executor_;
  const IttiModel& job_;
  bool classic_;
  bool isClip_;
  int frames_;
  int colours_;
  int smoothed_;
  int features_;
  int firstFeature_;
  int firstCentre_;
  int lastLevel_;
  Buffer<float> memory_;
  std::array<Planes, mostLevels> levels_;
  std::array<Planes, mapLevel + 1> contrasts_;
  Planes sums_;
  Planes conspicuities_;
};

}  // namespace VOXLOOM_BACKEND

void runWithOneLane(CpuExecutor& executor, const IttiModel& job);

}  // namespace voxloom::saliency
