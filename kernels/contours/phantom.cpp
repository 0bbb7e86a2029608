#include "kernels/contours/phantom.h"

#include "kernels/core/launch.h"
#include "kernels/core/random.h"

namespace voxloom::contours {
namespace {

struct MakeVoxel {
  MakePhantom job;
  double shortest;

  /// The radius is 0.25 (1 + 0.3 sin 3t + 0.15 cos 7t) of the shortest side. In 3-D the lobes fade towards the poles.
  [[nodiscard]] VOXLOOM_KERNEL bool isInLobes(const Vector3<Index>& index) const {
    const auto along = [&](int axis, double centre) {
      return (static_cast<double>(index[axis]) + 0.5 - centre * static_cast<double>(job.size[axis])) *
             job.spacing[axis] / shortest;
    };
    const double u = along(0, 0.55);
    const double v = along(1, 0.45);
    const double w = along(2, 0.5);
    const double flat = std::sqrt(u * u + v * v) + 1e-30;
    const double c = u / flat;
    const double s = v / flat;
    const double lobes = 0.3 * s * (3 - 4 * s * s) + 0.15 * c * (((64 * c * c - 112) * c * c + 56) * c * c - 7);
    const double squared = flat * flat + w * w;
    return std::sqrt(squared) < 0.25 * (1 + lobes * flat * flat / squared);
  }

  [[nodiscard]] VOXLOOM_KERNEL bool isInEllipse(const Vector3<Index>& index) const {
    const auto [shiftX, shiftY, width, lean] =
        RandomStream{job.seed, placeOfVoxel(index[0] / job.pitch, index[1] / job.pitch, 0)}.uniforms(0, 1);
    const auto along = [&](int axis, float shift) {
      return (static_cast<float>(index[axis] % job.pitch) + 0.5F) / static_cast<float>(job.pitch) - 0.4F - 0.2F * shift;
    };
    const float v = along(1, shiftY) / 0.22F;
    const float u = along(0, shiftX) / (0.16F + 0.14F * width) + (lean - 0.5F) * v;
    return u * u + v * v < 1;
  }

  [[nodiscard]] VOXLOOM_KERNEL float levelOf(float excess, const std::array<float, 4>& draws) const {
    switch (job.law) {
      case Law::Gamma:
        return 1000 * (1 + excess) * -lanes::fastLog2(draws[0]) * std::numbers::ln2_v<float>;
      case Law::Bernoulli:
        return draws[0] < 0.3F + 0.2F * excess ? 1 : 0;
      case Law::Poisson: {
        const float mean = 0.5F + 0.5F * excess;
        float count = 0;
        float chance = lanes::fastExp2(-mean * std::numbers::log2e_v<float>);
        float left = draws[0] - chance;
        while (left > 0 && count < 200) {
          chance *= mean / ++count;
          left -= chance;
        }
        return count;
      }
      default: {
        const float normal = normalsFrom(draws[0], draws[1])[0];
        return 30000 + 2000 * (job.law == Law::Gaussian ? normal + excess / 2 : normal * (1 + excess / 2));
      }
    }
  }

  VOXLOOM_KERNEL void operator()(Index voxel) const {
    const Vector3<Index> index{voxel % job.size[0], voxel / job.size[0] % job.size[1],
                               voxel / job.size[0] / job.size[1]};
    const bool inside = job.pitch > 0 ? isInEllipse(index) : isInLobes(index);
    const float level = levelOf(inside ? job.contrast : 0,
                                RandomStream{job.seed, placeOfVoxel(index[0], index[1], index[2])}.uniforms(0, 0));
    job.image[voxel] = static_cast<std::uint16_t>(lanes::min(lanes::max(level + 0.5F, 0), 65535));
    job.truth[voxel] = inside ? 255 : 0;
  }
};

}  // namespace

void MakePhantom::operator()(Backend& executor) const {
  double shortest = std::min(static_cast<double>(size[0]) * spacing[0], static_cast<double>(size[1]) * spacing[1]);
  shortest = size[2] > 1 ? std::min(shortest, static_cast<double>(size[2]) * spacing[2]) : shortest;
  forEach(executor, size[0] * size[1] * size[2], MakeVoxel{*this, shortest}, 4096);
}

}  // namespace voxloom::contours
