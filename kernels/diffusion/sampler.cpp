#include "kernels/diffusion/sampler.h"

#include "kernels/core/launch.h"
#include "kernels/core/symmetric_eigen.h"
#include "kernels/diffusion/signal_model.h"

namespace voxloom::diffusion {
namespace {

struct Summarise {
  WriteSampleMaps maps;

  struct Samples {
    const float* values;
    int count;
    Index stride;

    [[nodiscard]] VOXLOOM_KERNEL float at(int sample, int parameter) const {
      return values[sample * stride + parameter];
    }

    [[nodiscard]] VOXLOOM_KERNEL double mean(int parameter) const {
      double sum = 0;
      for (int sample = 0; sample < count; ++sample) {
        sum += at(sample, parameter);
      }
      return sum / count;
    }
  };

  /// The dyad is the main axis of the mean of v v', which unlike the mean of v ignores each sample's sign.
  VOXLOOM_KERNEL void writeFibre(Index voxel, const Samples& samples, int fibre, int rank) const {
    Matrix3<double> scatter{};
    for (int sample = 0; sample < samples.count; ++sample) {
      const float theta = samples.at(sample, Sampled::theta(fibre));
      const float phi = samples.at(sample, Sampled::phi(fibre));
      const int volume = rank * samples.count + sample;
      maps.theta.set(voxel, volume, theta);
      maps.phi.set(voxel, volume, phi);
      maps.fractions.set(voxel, volume, samples.at(sample, Sampled::fraction(fibre)));
      const Vector3<float> v = Orientation<float>::of(theta, phi).vector();
      for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
          scatter[row][column] += double{v[row]} * v[column];
        }
      }
    }
    const auto [values, vectors] = symmetricEigensystem(scatter);
    maps.dyads.setVector(voxel, rank, vectors[0]);
    maps.dispersion.set(voxel, rank, lanes::max(1 - values[0] / (values[0] + values[1] + values[2]), 0));
  }

  VOXLOOM_KERNEL void operator()(Index item) const {
    const int fibres = maps.settings.fibres;
    const int count = maps.settings.samples();
    const Index stride = maps.settings.parameters();
    const Samples samples{.values = maps.samples + item * count * stride, .count = count, .stride = stride};
    const Index voxel = maps.batch.voxels[item];
    maps.meanS0.set(voxel, 0, samples.mean(Sampled::s0));
    maps.meanDiffusivity.set(voxel, 0, samples.mean(Sampled::diffusivity));
    maps.meanSpread.set(voxel, 0, samples.mean(Sampled::spread));
    if (const int places = maps.settings.places(); maps.settings.isExtended()) {
      maps.meanF0.set(voxel, 0, samples.mean(Sampled::f0(places)));
      maps.meanPrecision.set(voxel, 0, samples.mean(Sampled::precision(places)));
      maps.meanRadialRatio.set(voxel, 0, samples.mean(Sampled::radialRatio(places)));
    }

    std::array<double, mostFibres> means{};
    for (int k = 0; k < fibres; ++k) {
      means[k] = samples.mean(Sampled::fraction(k));
    }
    for (int k = 0; k < fibres; ++k) {
      int rank = 0;
      for (int other = 0; other < fibres; ++other) {
        rank += means[other] > means[k] || (means[other] == means[k] && other < k) ? 1 : 0;
      }
      maps.meanFractions.set(voxel, rank, means[k]);
      writeFibre(voxel, samples, k, rank);
    }
  }
};

struct Predict {
  WriteSampleMaps maps;
  ProtocolView<float> protocols;
  float* residuals;

  [[nodiscard]] VOXLOOM_KERNEL VoxelModel<float, AtMost<mostFibres>> modelOf(const float* sample) const {
    const ChainSettings& settings = maps.settings;
    const auto extra = [&](int parameter) { return settings.isExtended() ? sample[parameter] : 0; };
    const auto ball = Attenuation<float>::withSpread(sample[Sampled::diffusivity], sample[Sampled::spread]);
    VoxelModel<float, AtMost<mostFibres>> model{
        .s0 = sample[Sampled::s0],
        .attenuation = ball,
        .response = Response<float>::of(ball, extra(Sampled::radialRatio(settings.places()))),
        .mixture = {.fibres = {settings.fibres}, .f0 = extra(Sampled::f0(settings.places())), .fractions = {}},
        .orientations = {}};
    for (int k = 0; k < settings.fibres; ++k) {
      model.mixture.fractions[k] = sample[Sampled::fraction(k)];
      model.orientations[k] = Orientation<float>::of(sample[Sampled::theta(k)], sample[Sampled::phi(k)]);
    }
    return model;
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    const ProtocolView<float> protocol = protocols.of(item);
    const int count = maps.settings.samples();
    float* sums = team.workspace();
    for (int sample = 0; sample < count; ++sample) {
      const auto model = modelOf(maps.samples + (item * count + sample) * maps.settings.parameters());
      for (int i = 0; i < protocol.count; i += Team::width) {
        const auto signal = model.signal(team.load(protocol.b + i), loadGradient(team, protocol.gradient, i));
        team.store(sums + i, sample == 0 ? signal : signal + team.load(sums + i));
      }
    }
    for (int i = 0; i < protocol.count; i += Team::width) {
      const Index at = item * protocol.padded + i;
      team.store(residuals + at, team.load(maps.batch.signals + at) - team.load(sums + i) / static_cast<float>(count));
    }
  }
};

struct Raise {
  RaiseToPositive job;
  int count;
  int padded;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const float* signal = job.batch.signals + item * padded;
    float least = strongestSignal;
    for (int i = 0; i < count; ++i) {
      least = signal[i] > 0 ? lanes::min(least, signal[i]) : least;
    }
    for (int i = 0; i < padded; ++i) {
      job.raised[item * padded + i] = i < count ? lanes::max(signal[i], least) : 0;
    }
  }
};

}  // namespace

void SampleChains::operator()(Backend& executor) const {
  if (settings.isExtended()) {
    settings.places() == 3 ? SampleChainsOf<3, true>{*this}(executor) : SampleChainsOf<0, true>{*this}(executor);
    return;
  }
  withCount<3, mostFibres>(settings.fibres, [&]<class Fibres>(Fibres) {
    SampleChainsOf<Fibres::capacity == mostFibres ? 0 : Fibres::capacity>{*this}(executor);
  });
}

void RaiseToPositive::operator()(Backend& executor) const {
  forEach(executor, batch.count, Raise{*this, protocol->count(), protocol->padded()}, 256);
}

void WriteSampleMaps::operator()(Backend& executor) const {
  forEach(executor, batch.count, Summarise{*this}, 16);
  if (predicted.data != nullptr || residuals.data != nullptr) {
    const Buffer<float> rows = executor.allocate<float>(batch.count * protocol->padded());
    forEachTeam<TeamShape<float, 32>>(executor, batch.count, {.workspace = protocol->padded()},
                                      Predict{*this, protocol->view<float>(), rows.data()});
    WriteResiduals<float>{protocol, batch, rows.data(), predicted, residuals}(executor);
  }
}

}  // namespace voxloom::diffusion
