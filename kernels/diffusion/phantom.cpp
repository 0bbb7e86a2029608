#include "kernels/diffusion/phantom.h"

#include "kernels/core/launch.h"
#include "kernels/core/random.h"
#include "kernels/diffusion/signal_model.h"

namespace voxloom::diffusion {
namespace {

// A sampler that runs with the same seed uses purposes from 0 up, and must not meet the noise's numbers.
constexpr std::uint32_t forLayout = 0x80000000;
constexpr std::uint32_t forNoise = 0x80000001;

struct Tissue {
  bool inside = true;
  int fibres = 0;
  std::array<Vector3<double>, phantomFibres> directions{};

  VOXLOOM_KERNEL void add(const Vector3<double>& direction) {
    const double length = std::sqrt(dot(direction, direction));
    directions[fibres++] = {direction[0] / length, direction[1] / length, direction[2] / length};
  }
};

struct LayOut {
  MakePhantom job;

  /// From -1 to 1 along each axis.
  [[nodiscard]] VOXLOOM_KERNEL Vector3<double> placeOf(Index voxel) const {
    const auto& size = job.size;
    const auto centred = [](Index index, Index length) {
      return static_cast<double>(2 * index + 1 - length) / static_cast<double>(length);
    };
    return {centred(voxel % size[0], size[0]), centred(voxel / size[0] % size[1], size[1]),
            centred(voxel / size[0] / size[1], size[2])};
  }

  [[nodiscard]] VOXLOOM_KERNEL Tissue bundlesAt(Index voxel) const {
    const Vector3<double> at = placeOf(voxel);
    const auto width = static_cast<double>(job.size[0]);
    const auto height = static_cast<double>(job.size[1]);
    const double radius = std::sqrt(squared(at[0]) + squared(at[1]));
    Tissue tissue{.inside = squared(radius) + squared(at[2] / 2) < 0.9};
    if (tissue.inside && radius > 0.4 && radius < 0.72) {
      tissue.add({-at[1] * width, at[0] * height, 0});
    }
    if (tissue.inside && lanes::abs(at[1] - 0.3 * at[0]) < 0.17) {
      tissue.add({width, 0.3 * height, 0});
    }
    if (tissue.inside && lanes::abs(at[0] - 0.5) < 0.14) {
      tissue.add({0, 0, 1});
    }
    return tissue;
  }

  [[nodiscard]] VOXLOOM_KERNEL Tissue randomAt(Index voxel) const {
    const RandomStream random{.seed = job.seed, .place = static_cast<std::uint64_t>(voxel)};
    const int fibres = 1 + static_cast<int>(random.uniforms(0, forLayout)[2] * phantomFibres);
    Tissue tissue{.inside = job.layout == PhantomLayout::Random || dot(placeOf(voxel), placeOf(voxel)) < 0.559};
    for (int k = 0; k < fibres && tissue.inside; ++k) {
      const std::array<float, 4> uniforms = random.uniforms(k, forLayout);
      const double polar = std::acos(double{uniforms[0]});
      tissue.add(Orientation<double>::of(polar, 2 * std::numbers::pi * uniforms[1]).vector());
    }
    return tissue;
  }

  VOXLOOM_KERNEL void operator()(Index voxel) const {
    constexpr std::array<Vector3<double>, phantomFibres + 1> fractionsByCount{
        {{0, 0, 0}, {0.6, 0, 0}, {0.4, 0.25, 0}, {0.3, 0.22, 0.15}}};
    const Tissue tissue = job.layout == PhantomLayout::Bundles ? bundlesAt(voxel) : randomAt(voxel);
    job.mask[voxel] = tissue.inside ? 255 : 0;
    job.fractions.setVector(voxel, 0, fractionsByCount[tissue.fibres]);
    for (int k = 0; k < phantomFibres; ++k) {
      job.directions.setVector(voxel, k, tissue.directions[k]);
    }
  }
};

struct Simulate {
  MakePhantom job;
  ProtocolView<float> protocol;

  template <class V>
  VOXLOOM_KERNEL void at(Index volume, Index voxel) const {
    const auto read = [&](const Map<float>& map, int which) {
      return lanes::load<V>(map.data + which * map.volumeStride + voxel);
    };
    const auto attenuation = Attenuation<float>::withSpread(job.diffusivity, job.spread);
    const Vector3<float> gradient{protocol.gradient[0][volume], protocol.gradient[1][volume],
                                  protocol.gradient[2][volume]};
    const Mixture<V, Exactly<phantomFibres>> mixture{
        .fibres = {},
        .f0 = V(0),
        .fractions = {read(job.fractions, 0), read(job.fractions, 1), read(job.fractions, 2)}};
    const V unit = mixture.weigh(V(attenuation(protocol.b[volume])), [&](int k) {
      const Vector3<V> direction{read(job.directions, 3 * k), read(job.directions, 3 * k + 1),
                                 read(job.directions, 3 * k + 2)};
      return attenuation(squared(project(direction, gradient)));
    });
    const V clean = lanes::select(lanes::load<V>(job.mask + voxel) > 0.F, unit * job.s0, 0.F);

    const auto uniforms = lanes::fromEachLane<V>([&](int lane) {
      const RandomStream random{.seed = job.seed, .place = static_cast<std::uint64_t>(voxel + lane)};
      return random.uniforms(static_cast<std::uint32_t>(volume), forNoise);
    });
    const auto [real, imaginary] = normalsFrom(uniforms[0], uniforms[1]);
    lanes::store(job.signal.data + volume * job.signal.volumeStride + voxel,
                 lanes::sqrt(squared(lanes::fma(real, job.noise, clean)) + squared(imaginary * job.noise)));
  }
};

}  // namespace

void MakePhantom::operator()(Backend& executor) const {
  const Index voxels = size[0] * size[1] * size[2];
  forEach(executor, voxels, LayOut{*this}, 4096);
  forEachInRows<float>(executor, protocol->count(), voxels, Simulate{*this, protocol->view<float>()});
}

}  // namespace voxloom::diffusion
