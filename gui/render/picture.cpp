#include "gui/render/picture.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::gui {
namespace {

constexpr Index smallEnough = 1024;
constexpr Index sampleSize = 1 << 15;
constexpr std::size_t mostSamplesKept = 64;

/// No-data pixels must not grow with each level, so they are left out of the mean.
template <class T>
T meanOf(const std::array<T, 4>& values) {
  if constexpr (std::is_floating_point_v<T>) {
    const T mean = (values[0] + values[1] + values[2] + values[3]) / 4;
    const auto isFinite = [](T value) { return std::isfinite(value); };
    const auto finite = isFinite(mean) ? values.end() : std::ranges::find_if(values, isFinite);
    return finite == values.end() ? mean : *finite;
  } else {
    return std::midpoint(std::midpoint(values[0], values[1]), std::midpoint(values[3], values[2]));
  }
}

Image halved(CpuExecutor& cpu, const Image& image) {
  const ImageInfo& from = image.info();
  ImageInfo to = from;
  to.size[0] = divideUp<Index>(from.size[0], 2);
  to.size[1] = divideUp<Index>(from.size[1], 2);
  Image result(to);
  const Index components = from.components;
  const Index length = from.size[0] * components;
  image.readOnHost().visit([&]<class T>(const T* input) {
    T* output = static_cast<T*>(result.writeOnHost());
    cpu.parallelFor(to.size[1] * to.size[2] * to.size[3], 16, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Index y = row % to.size[1] * 2;
        const T* upper = input + (row / to.size[1] * from.size[1] + y) * length;
        const T* lower = upper + (y + 1 < from.size[1] ? length : 0);
        for (Index component = 0; component < components; ++component) {
          T* next = output + row * to.size[0] * components + component;
          for (Index left = component; left < length; left += 2 * components, next += components) {
            const Index right = left + components < length ? left + components : left;
            *next = meanOf<T>({upper[left], upper[right], lower[left], lower[right]});
          }
        }
      }
    });
  });
  return result;
}

}  // namespace

Picture::Picture(const Image& image, Pyramid pyramid) : display_(image.info().display) {
  CpuExecutor cpu;
  addLevel(image.onHostOnly());
  range_ = finiteRange(cpu, levels_.front().image);
  if (display_ == Display::Intensity && channels() == 1 && !info().range && range_.lowest == 0 && range_.highest > 0 &&
      std::ranges::all_of(*sample(0, 1), [&](double value) { return value == 0 || value == range_.highest; })) {
    display_ = Display::Mask;
  }
  const bool averages = display_ == Display::Intensity || display_ == Display::Diverging ||
                        display_ == Display::Colour || display_ == Display::Heat;
  const auto longestSide = [&] { return std::max(info(levels() - 1).size[0], info(levels() - 1).size[1]); };
  while (pyramid == Pyramid::With && averages && longestSide() > smallEnough) {
    addLevel(halved(cpu, levels_.back().image));
  }
}

void Picture::gather(int level, Index channel, std::span<const Index> voxels, std::span<double> values) const {
  const Index components = info().components;
  levels_.at(level).pixels.visit([&](const auto* pixels) {
    pixels += channel / components * info(level).voxels() * components + channel % components;
    std::ranges::transform(voxels, values.begin(), [&](Index voxel) {
      return voxel < 0 ? 0 : static_cast<double>(pixels[voxel * components]);
    });
  });
}

double Picture::value(Index channel, Index voxel) const {
  double result = 0;
  gather(0, channel, {&voxel, 1}, {&result, 1});
  return result;
}

std::shared_ptr<const std::vector<double>> Picture::sample(Index firstChannel, Index count) const {
  const std::scoped_lock lock(mutex_);
  if (const auto kept = samples_.find({firstChannel, count}); kept != samples_.end()) {
    return kept->second;
  }
  // Golden-ratio steps within each stretch: even, and never in time with the rows.
  std::vector<Index> voxels(std::min(info().voxels(), divideUp(sampleSize, count)));
  const double stretch = static_cast<double>(info().voxels()) / static_cast<double>(voxels.size());
  double place = 0;
  for (Index& voxel : voxels) {
    voxel =
        std::min(static_cast<Index>((place + std::fmod(place * std::numbers::phi, 1)) * stretch), info().voxels() - 1);
    place += 1;
  }
  std::vector<double> values(voxels.size() * count);
  for (Index channel = 0; channel < count; ++channel) {
    gather(0, firstChannel + channel, voxels, std::span(values).subspan(channel * voxels.size()));
  }
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  if (samples_.size() == mostSamplesKept) {
    samples_.clear();
  }
  return samples_[{firstChannel, count}] = std::make_shared<const std::vector<double>>(std::move(values));
}

}  // namespace voxloom::gui
