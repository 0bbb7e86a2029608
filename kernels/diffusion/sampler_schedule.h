#pragma once

// Runs chains: picks how many lanes share a voxel, and where its rows live.

#include "kernels/diffusion/chain.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

/// With no slots the rows live in memory.
template <class Fibres, int Slots>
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
    if (job.settings.hasSpread && !(fit.spread > 0 && fit.spread <= largestSpread)) {
      fit.spread = fit.diffusivity / 10;
    }
    return fit;
  }

  [[nodiscard]] VOXLOOM_KERNEL RandomStream randomOf(Index item) const {
    const auto& [start, width, height] = job.place;
    const Index voxel = job.batch.voxels[item];
    return {.seed = job.seed,
            .place = placeOfVoxel(start[0] + voxel % width, start[1] + voxel / width % height,
                                  start[2] + voxel / width / height)};
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using Rows = std::conditional_t<Slots == 0, RowsInMemory<Team>, RowsInRegisters<Team, Slots>>;
    const ChainSettings& settings = job.settings;
    const SticksFit<float> start = startOf(item);
    Proposals<Team, Fibres> walk(team, fibres, priors, randomOf(item), protocol.count);
    walk.start(start);
    Chain<Team, Rows, Fibres> chain(team, fibres, protocol, job.batch.signals + item * protocol.padded, start);

    float* sample = job.samples + item * settings.samples() * Sampled::count(fibres);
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
        sample += Sampled::count(fibres);
        nextSample += settings.sampleEvery;
      }
    }
  }
};

template <class Shape, int Slots, class Fibres>
void launchChains(Backend& executor, const SampleChains& job, Fibres fibres) {
  const ProtocolView<float> protocol = job.protocol->view<float>();
  const Buffer<Priors> priors = executor.upload(std::vector{Priors::of(job.settings)});
  const int width = onGpu ? Shape::gpuWidth : lanes::width<lanes::Widest<float>>;
  const TeamNeeds needs{.scratch = scratchOfProposals(Fibres::capacity, width),
                        .workspace = Slots == 0 ? Index{rowsOfChain(fibres)} * protocol.padded : 0};
  forEachTeam<Shape>(executor, job.batch.count, needs,
                     SampleVoxel<Fibres, Slots>{job, protocol, priors.data(), fibres});
}

/// Keeps the rows in registers, if Width lanes of Slots values hold them.
template <int Width, int Slots, int Resident, class Fibres>
bool tryInRegisters(Backend& executor, const SampleChains& job, Fibres fibres) {
  const bool fits = job.protocol->count() <= Width * Slots;
  if (fits) {
    launchChains<TeamShape<float, Width, Resident>, Slots>(executor, job, fibres);
  }
  return fits;
}

}  // namespace VOXLOOM_BACKEND

template <int Fibres>
void SampleChainsOf<Fibres>::operator()(Backend& executor) const {
  std::conditional_t<Fibres == 0, AtMost<mostFibres>, Exactly<Fibres>> fibres;
  if constexpr (Fibres == 0) {
    fibres.count = job.settings.fibres;
  }
#ifdef __CUDACC__
  if constexpr (Fibres > 0) {
    if (tryInRegisters<8, 5, 16>(executor, job, fibres) || tryInRegisters<8, 8, 12>(executor, job, fibres) ||
        tryInRegisters<8, 9, 12>(executor, job, fibres) || tryInRegisters<16, 7, 12>(executor, job, fibres) ||
        tryInRegisters<16, 9, 12>(executor, job, fibres) || tryInRegisters<16, 13, 8>(executor, job, fibres) ||
        tryInRegisters<32, 9, 12>(executor, job, fibres) || tryInRegisters<32, 12, 8>(executor, job, fibres) ||
        tryInRegisters<32, 17, 8>(executor, job, fibres)) {
      return;
    }
  }
#else
  if (executor.lanes() == CpuExecutor::Lanes::One) {
    sampleWithOneLane(executor, job);
    return;
  }
#endif
  launchChains<TeamShape<float, 32, 16>, 0>(executor, job, fibres);
}

}  // namespace voxloom::diffusion
