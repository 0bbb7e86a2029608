#pragma once

// Runs chains: picks how many lanes share a voxel, and where its rows live.

#include "kernels/diffusion/chain.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// With no slots the rows live in memory.
template <class Fibres, int Slots, bool Extended>
struct SampleVoxel {
  SampleChains job;
  ProtocolView<float> protocol;
  const Priors* priors;
  Fibres fibres;

  /// A fit may end where the priors allow no chain to be.
  [[nodiscard]] VOXLOOM_KERNEL SticksFit<float> startOf(Index item) const {
    SticksFit<float> fit = job.starts[item];
    fit.s0 = lanes::abs(fit.s0);
    if (!(fit.diffusivity > 0 && fit.diffusivity <= largestDiffusivity)) {
      fit.diffusivity = 0.002F;
    }
    if (job.settings.model > 1 && !(fit.spread > 0 && fit.spread <= job.settings.largestSpread())) {
      fit.spread = fit.diffusivity / 10;
    }
    if (job.settings.f0 != Floor::None && !(fit.f0 > 0)) {
      fit.f0 = 0.001F;
    }
    return fit;
  }

  [[nodiscard]] VOXLOOM_KERNEL RandomStream randomOf(Index item) const {
    const auto& [start, width, height, unpacked] = job.place;
    const Index voxel = unpacked == nullptr ? job.batch.voxels[item] : unpacked[job.batch.voxels[item]];
    return {.seed = job.seed,
            .place = placeOfVoxel(start[0] + voxel % width, start[1] + voxel / width % height,
                                  start[2] + voxel / width / height)};
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using Rows = std::conditional_t<Slots == 0, RowsInMemory<Team>, RowsInRegisters<Team, Slots>>;
    const ChainSettings& settings = job.settings;
    const SticksFit<float> start = startOf(item);
    Chain<Team, Rows, Fibres, Extended> chain(team, fibres, settings, protocol.of(item),
                                              job.batch.signals + item * protocol.padded, start);
    Proposals<Team, Fibres, Extended> walk(team, fibres, priors, randomOf(item), protocol.count);
    walk.start(start, chain.precision(), chain.radialRatio());

    float* sample = job.samples + item * settings.samples() * walk.count();
    int nextAdaptation = settings.adaptEvery;
    int nextSample = settings.burnIn + settings.sampleEvery;
    const int lastJump = settings.burnIn + settings.samples() * settings.sampleEvery;
    for (int jump = 1; jump <= lastJump; ++jump) {
      walk.draw(jump);
      chain.jump(walk);
      walk.settle();
      if (jump == nextAdaptation) {
        walk.adapt(settings.adaptEvery);
        nextAdaptation += settings.adaptEvery;
      }
      if (jump == nextSample) {
        walk.save(sample);
        sample += walk.count();
        nextSample += settings.sampleEvery;
      }
    }
  }
};

template <class Shape, int Slots, bool Extended, class Fibres>
void launchChains(Backend& executor, const SampleChains& job, Fibres fibres) {
  const ProtocolView<float> protocol = job.protocol->view<float>();
  const Buffer<Priors> priors = executor.upload(Priors::of(job.settings, protocol.count));
  const int width = onGpu ? Shape::gpuWidth : lanes::width<lanes::Widest<float>>;
  const TeamNeeds needs{.scratch = scratchOfProposals(Sampled::count(Fibres::capacity, Extended), width),
                        .workspace = Slots == 0 ? Index{rowsOfChain(fibres)} * protocol.padded : 0};
  forEachTeam<Shape>(executor, job.batch.count, needs,
                     SampleVoxel<Fibres, Slots, Extended>{job, protocol, priors.data(), fibres});
}

/// Keeps the rows in registers, if Width lanes of Slots values hold them.
template <int Width, int Slots, int Resident, int Fibres, bool Extended>
bool tryInRegisters(Backend& executor, const SampleChainsOf<Fibres, Extended>& chains) {
  const SampleChains& job = chains.job;
  const bool fits = job.protocol->count() <= Width * Slots;
  if (fits) {
    launchChains<TeamShape<float, Width, Resident>, Slots, Extended>(executor, job, Exactly<Fibres>{});
  }
  return fits;
}

}  // namespace VOXLOOM_BACKEND

template <int Fibres, bool Extended>
void SampleChainsOf<Fibres, Extended>::operator()(Backend& executor) const {
  std::conditional_t<Fibres == 0, AtMost<mostFibres>, Exactly<Fibres>> fibres;
  if constexpr (Fibres == 0) {
    fibres.count = job.settings.fibres;
  }
#ifdef __CUDACC__
  if constexpr (Fibres > 0) {
    if (tryInRegisters<8, 5, 16>(executor, *this) || tryInRegisters<8, 8, 12>(executor, *this) ||
        tryInRegisters<8, 9, 12>(executor, *this) || tryInRegisters<16, 7, 12>(executor, *this) ||
        tryInRegisters<16, 9, 12>(executor, *this) || tryInRegisters<16, 13, 8>(executor, *this) ||
        tryInRegisters<32, 9, 12>(executor, *this) || tryInRegisters<32, 12, 8>(executor, *this) ||
        tryInRegisters<32, 17, 8>(executor, *this)) {
      return;
    }
  }
#else
  if (!Extended && executor.lanes() == CpuExecutor::Lanes::One) {
    sampleWithOneLane(executor, job);
    return;
  }
#endif
  launchChains<TeamShape<float, 32, 16>, 0, Extended>(executor, job, fibres);
}

}  // namespace voxloom::diffusion
