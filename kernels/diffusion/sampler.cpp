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
    const Index stride = Sampled::count(fibres);
    const Samples samples{.values = maps.samples + item * count * stride, .count = count, .stride = stride};
    const Index voxel = maps.voxels[item];
    maps.meanS0.set(voxel, 0, samples.mean(Sampled::s0));
    maps.meanDiffusivity.set(voxel, 0, samples.mean(Sampled::diffusivity));
    maps.meanSpread.set(voxel, 0, samples.mean(Sampled::spread));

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

}  // namespace

void SampleChains::operator()(Backend& executor) const {
  withCount<3, mostFibres>(settings.fibres, [&]<class Fibres>(Fibres) {
    SampleChainsOf<Fibres::capacity == mostFibres ? 0 : Fibres::capacity>{*this}(executor);
  });
}

void WriteSampleMaps::operator()(Backend& executor) const { forEach(executor, count, Summarise{*this}, 16); }

}  // namespace voxloom::diffusion
