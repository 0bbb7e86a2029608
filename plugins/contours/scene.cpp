#include "plugins/contours/scene.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace voxloom::contours {
namespace {

double medianOf(const Survey& survey) {
  const Index count = std::reduce(survey.octaves.begin(), survey.octaves.end());
  int octave = 0;
  for (Index below = survey.octaves[0]; 2 * below < count; below += survey.octaves.at(octave)) {
    ++octave;
  }
  return std::ldexp(1, octave - 128);
}

Quantise quantisationOf(const Readings& readings, const Survey& survey, Law law) {
  constexpr std::uint32_t narrowTop = 65534;
  if (law == Law::Bernoulli) {
    return {readings, survey.lowest, INFINITY, 1, false};
  }
  const bool isRatio = law == Law::Gamma || law == Law::Poisson;
  const double offset = isRatio ? 0 : survey.lowest;
  const double range = survey.highest - offset;
  if (readings.pixels.type < PixelType::Float32 && readings.radar == Radar::Intensity && range <= narrowTop) {
    return {readings, offset, 1, narrowTop, false};
  }
  // The sum of all squares must fit in 64 bits.
  const double top = std::floor(std::min(0x1p24, 0x1p32 / std::sqrt(static_cast<double>(readings.count)))) - 1;
  const double gain = range > 0 ? top / range : 1;
  // Radar's brightest scatterers are cut off, or the rest would round to 0.
  return {readings, offset, isRatio && range > 0 ? std::max(gain, 64 / medianOf(survey)) : gain,
          static_cast<std::uint32_t>(top), true};
}

}  // namespace

Levels Scene::ofSlice(Index z) const {
  Levels slice = levels;
  slice.pixels = static_cast<const std::byte*>(levels.pixels) + storage.info().bytes() / storage.info().size[2] * z;
  return slice;
}

Scene sceneOf(Executor& executor, const Image& image, const NoiseParams& params) {
  const ImageInfo& info = image.info();
  if (info.volumes() > 1 || info.components > 4) {
    throw Error(std::format("'image' has {} values in each voxel, but must be grey or in colour. Extract one of them",
                            info.values() / info.voxels()));
  }
  if (info.voxels() > Index{1} << 32 || std::ranges::max(info.size) > 1 << 24) {
    throw Error(std::format("'image' is {}, over the limit of 2^32 voxels and 2^24 on a side", info.sizeText()));
  }
  const int channels = info.components < 3 ? 1 : 3;
  if (info.type == PixelType::UInt16 && channels == info.components && params.law != Law::Bernoulli &&
      params.radar == Radar::Intensity && !params.noData) {
    return {image, {image.read(executor).data, false, false, channels, info.size[0]}, params.law, params.smoothness};
  }
  const double noData = params.noData.value_or(NAN);
  const Readings readings{image.read(executor), info.voxels(),
                          info.components,      channels,
                          params.radar,         info.type == PixelType::Float32 ? static_cast<float>(noData) : noData};
  const Survey survey = executor.run(SurveyReadings{readings});
  if (survey.lowest > survey.highest) {
    throw Error("every pixel of 'image' is NaN, infinite or 'no-data'");
  }
  if ((params.law == Law::Gamma || params.law == Law::Poisson) && survey.lowest < 0) {
    throw Error(
        "'image' has negative values, which that 'noise' cannot have. For decibels set 'radar', and for a fill value "
        "'no-data'");
  }
  Quantise job = quantisationOf(readings, survey, params.law);
  ImageInfo held = info.withType(job.isWide ? PixelType::UInt32 : PixelType::UInt16);
  held.components = channels;
  Image storage(held);
  job.levels = storage.write(executor);
  executor.run(job);
  const bool hasGaps = info.type >= PixelType::Float32 || params.noData || params.radar != Radar::Intensity;
  return {storage,    {job.levels, job.isWide, hasGaps, channels, info.size[0]},
          params.law, params.smoothness,
          job.offset, std::isinf(job.gain) ? 1 / std::max(survey.highest - survey.lowest, 1e-300) : job.gain};
}

void requirePicture(const ImageInfo& info) {
  if (info.size[2] > 1) {
    throw Error(std::format("'image' is a volume of {}. Extract a slice, or use contours.surface or contours.propagate",
                            info.sizeText()));
  }
}

double weightOf(Law law, int channels, Blocks blocks, const std::vector<std::array<Sums, 2>>& pairs) {
  const Criterion plain{law, channels};
  std::vector<double> statistics;
  for (const auto& [first, second] : pairs) {
    if (const double apart = plain.ofTwo(first, first + second); apart < Criterion::impossible) {
      statistics.push_back(2 * (plain.ofOne(first + second) - apart));
    }
  }
  if (statistics.empty()) {
    return 1;
  }
  const auto middle = statistics.begin() + std::ssize(statistics) / (blocks.areOftenMixed ? 4 : 2);
  std::ranges::nth_element(statistics, middle);
  const double freedom = channels * (law == Law::Variance ? 2 : 1);
  // That law's median or lower quartile, after Wilson and Hilferty.
  const double spread = 2 / (9 * freedom);
  const double expected = freedom * std::pow(1 - spread - (blocks.areOftenMixed ? 0.6745 : 0) * std::sqrt(spread), 3);
  constexpr double mostLooks = 100;
  return expected / std::max(*middle, expected / (law == Law::Gamma ? mostLooks : 1));
}

}  // namespace voxloom::contours
