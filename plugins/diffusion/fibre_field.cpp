#include "plugins/diffusion/fibre_field.h"

#include <cmath>
#include <format>
#include <numbers>

#include "framework/data/packed.h"

namespace voxloom::diffusion {

double finestSpacing(const ImageInfo& grid) { return std::ranges::min(grid.geometry.spacing); }

FibreField::FibreField(Executor& executor, const FibreImages& images)
    : executor_(executor),
      grid_(unpacked(images.fractions->info())),
      fibres_(static_cast<int>(images.fibres)),
      samples_(images.dyads == nullptr ? static_cast<int>(images.fractions->info().volumes() / images.fibres) : 0) {
  if (grid_.voxels() > std::numeric_limits<std::int32_t>::max()) {
    throw Error(std::format("tracking takes at most 2^31 voxels, and the grid is {}", grid_.sizeText()));
  }
  const auto pixelsOf = [&](const Image* image) { return image == nullptr ? nullptr : image->read<float>(executor); };
  const PackingPtr packing = packingOf(images.fractions->info());
  std::vector<float> first(images.fractions->info().voxels());
  executor.downloadBytes(first.data(), pixelsOf(images.fractions), std::span(first).size_bytes());
  terrain_.resize(grid_.voxels());
  std::vector<Index> sources;
  for (Index voxel = 0; voxel < std::ssize(first); ++voxel) {
    if (first[voxel] > 0) {
      terrain_[packing == nullptr ? voxel : packing->voxels()[voxel]].slot = static_cast<std::int32_t>(sources.size());
      sources.push_back(voxel);
    }
  }
  const Buffer<Index> voxels = executor.upload(sources);
  gathered_ = executor.allocate<LocalFibre>(std::ssize(sources) * fibres_ * std::max(samples_, 1));
  executor.run(GatherFibres{.dyads = pixelsOf(images.dyads),
                            .theta = pixelsOf(images.theta),
                            .phi = pixelsOf(images.phi),
                            .fractions = pixelsOf(images.fractions),
                            .volumeStride = std::ssize(first),
                            .fibres = fibres_,
                            .samples = std::max(samples_, 1),
                            .count = std::ssize(sources),
                            .voxels = voxels.data(),
                            .gathered = gathered_.data()});
}

Tracking FibreField::tracking(const Rules& rules, std::vector<Index> seeds, std::uint64_t seed) {
  std::erase_if(seeds, [&](Index voxel) { return terrain_[voxel].slot < 0; });
  terrainThere_ = executor_.upload(terrain_);
  seedsThere_ = executor_.upload(seeds);
  Matrix3<float> toStep{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool isNegated = axis == 0 && grid_.geometry.fibresToWorld() != grid_.geometry.direction;
    toStep[axis][axis] = static_cast<float>((isNegated ? -rules.step : rules.step) / grid_.geometry.spacing[axis]);
  }
  return {.size = {static_cast<int>(grid_.size[0]), static_cast<int>(grid_.size[1]), static_cast<int>(grid_.size[2])},
          .terrain = terrainThere_.data(),
          .gathered = gathered_.data(),
          .fibres = fibres_,
          .samples = samples_,
          .toStep = toStep,
          .leastCosine = static_cast<float>(std::cos(rules.degrees * std::numbers::pi / 180)),
          .leastFraction = static_cast<float>(rules.leastFraction),
          .mostSteps = rules.mostSteps,
          .fewestSteps = static_cast<int>(std::min(std::ceil(rules.shortest / rules.step), 1e6)),
          .waypoints = rules.waypoints,
          .seeds = seedsThere_.data(),
          .seedCount = std::ssize(seeds),
          .linesPerSeed = rules.linesPerSeed,
          .seed = seed};
}

}  // namespace voxloom::diffusion
