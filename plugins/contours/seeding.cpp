#include "plugins/contours/seeding.h"

#include <numeric>
#include <set>

#include "framework/data/image_ops.h"
#include "kernels/contours/field.h"
#include "kernels/contours/objects.h"
#include "kernels/image/distance.h"
#include "kernels/image/gaussian.h"
#include "kernels/image/histogram.h"
#include "kernels/image/labelling.h"
#include "kernels/image/masks.h"
#include "kernels/image/measure.h"

namespace voxloom::contours {
namespace {

/// The share of the variance that lies between the two sides of Otsu's threshold. That of noise alone is 0.64.
double separationOf(const std::vector<Index>& counts) {
  const double split = image::bestSplit(counts);
  std::array<std::array<double, 3>, 2> moments{};
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    auto& [count, sum, squares] = moments.at(bin < split ? 0 : 1);
    count += static_cast<double>(counts[bin]);
    sum += static_cast<double>(counts[bin]) * bin;
    squares += static_cast<double>(counts[bin]) * bin * bin;
  }
  const auto explained = [](double count, double sum) { return sum * sum / std::max(count, 1.0); };
  const auto [low, high] = moments;
  const double plain = explained(low[0] + high[0], low[1] + high[1]);
  return (explained(low[0], low[1]) + explained(high[0], high[1]) - plain) / (low[2] + high[2] - plain + 1e-9);
}

struct Histogram {
  static constexpr int bins = 4096;

  ValueRange range;
  std::vector<Index> counts;

  Histogram(Executor& executor, const Image& image)
      : range(finiteRange(executor, image)),
        counts(executor.run(
            image::CountInBins{image.read(executor), image.info().values(), range.lowest, width(), bins})) {}

  [[nodiscard]] double width() const { return std::max((range.highest - range.lowest) / bins, 1e-3); }

  [[nodiscard]] int quantile(double share) const {
    const double wanted = share * static_cast<double>(std::reduce(counts.begin(), counts.end()));
    int bin = 0;
    for (Index below = counts[0]; static_cast<double>(below) < wanted; below += counts[bin]) {
      ++bin;
    }
    return bin;
  }

  /// A background ends sharply, and objects make a tail. Failing that, they are the smaller class.
  [[nodiscard]] bool leansBright(bool isNoiseEven) const {
    const int darkTail = quantile(0.1) - quantile(0.002);
    const int brightTail = quantile(0.998) - quantile(0.9);
    const auto [shorter, longer] = std::minmax(darkTail, brightTail);
    if (isNoiseEven && longer > shorter + bins / 12) {
      return brightTail > darkTail;
    }
    const int median = quantile(0.5);
    // A hot pixel must not decide it.
    const double stray = std::min(100 / static_cast<double>(std::reduce(counts.begin(), counts.end())), 0.002);
    const int lowest = quantile(stray);
    const int highest = quantile(1 - stray);
    double lean = 0;
    for (int bin = 0; bin < bins; ++bin) {
      const int offset = std::clamp(bin, lowest, highest) - median;
      lean += static_cast<double>(counts[bin]) * offset * std::abs(offset);
    }
    return lean >= 0;
  }

  /// Otsu's threshold, on a power of the distance from the background's end. Both powers spread the dark values, as the
  /// root of a count of photons and the density of a stain do.
  [[nodiscard]] double threshold(bool isBright, bool areFew) const {
    const int floor = quantile(isBright ? 0.01 : 0.99);
    const double power = isBright ? 0.5 : 1.5;
    const double scale = (bins - 1) / std::pow(bins, power);
    std::vector<Index> roots(bins);
    for (int bin = 0; bin < bins; ++bin) {
      roots[std::lround(scale * std::pow(std::max(isBright ? bin - floor : floor - bin, 0), power))] += counts[bin];
    }
    int split = image::bestSplit(roots);
    // If most lies beyond, that is a second background.
    if (areFew && std::reduce(roots.begin() + split, roots.end()) > std::reduce(roots.begin(), roots.begin() + split)) {
      std::fill_n(roots.begin(), split, 0);
      split = std::max(split, image::bestSplit(roots));
    }
    double distance = std::pow(split / scale, 1 / power);
    // With few objects or none, that splits the noise.
    if (separationOf(counts) < 0.68) {
      const int median = quantile(0.5);
      distance =
          std::max(distance, std::abs(median - floor) + 4.0 * std::abs(median - quantile(isBright ? 0.16 : 0.84)));
    }
    return range.lowest + (floor + 0.5 + (isBright ? distance : -distance)) * width();
  }
};

Image blurred(Executor& executor, const Image& image, double sigma) {
  const ImageInfo& info = image.info();
  const Vector3<double>& spacing = info.geometry.spacing;
  Image result(info);
  executor.run(image::GaussianBlur<float>{
      image.read<float>(executor),
      result.write<float>(executor),
      1,
      info.size,
      {sigma, sigma, info.size[2] > 1 ? std::min(sigma * spacing[0] / spacing[2], 1e3) : 0}});
  return result;
}

/// Doubles the blur for as long as that brings two classes out of the noise.
Image blurredEnough(Executor& executor, const Image& brightness) {
  double sigma = 1.5;
  Image best = blurred(executor, brightness, sigma);
  for (double separation = separationOf(Histogram(executor, best).counts); separation < 0.75 && sigma < 12;) {
    sigma *= 2;
    const Image next = blurred(executor, brightness, sigma);
    const double own = separationOf(Histogram(executor, next).counts);
    if (own < separation + 0.02) {
      break;
    }
    best = next;
    separation = own;
  }
  return best;
}

}  // namespace

Foreground foregroundOf(Executor& executor, const Scene& scene, const SeedParams& params) {
  Image brightness(scene.storage.info().map(PixelType::Float32));
  const Index count = brightness.info().voxels();
  Brightness job{scene.levels, count, 0, brightness.write<float>(executor)};
  if (scene.levels.hasGaps) {
    job.fill = NAN;
    executor.run(job);
    const Histogram known(executor, brightness);
    job.fill = static_cast<float>(known.range.lowest + known.quantile(0.5) * known.width());
  }
  executor.run(job);
  const Image smooth = params.blur ? blurred(executor, brightness, *params.blur) : blurredEnough(executor, brightness);
  const Histogram histogram(executor, smooth);
  const bool isBright = params.polarity == Polarity::Auto ? histogram.leansBright(scene.law == Law::Gaussian)
                                                          : params.polarity == Polarity::Bright;
  const bool isFlat = histogram.range.highest - histogram.range.lowest < 1e-5 * (1 + histogram.range.highest);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double threshold = histogram.threshold(isBright, params.polarity == Polarity::Auto);
  const Buffer<std::uint8_t> mask = executor.allocate<std::uint8_t>(count);
  executor.run(image::Threshold{smooth.read(executor), mask.data(), count, isBright ? threshold : -infinity,
                                isBright ? infinity : threshold});
  if (isFlat) {
    executor.zeroBytes(mask.data(), count);
  }
  return {mask, isBright};
}

namespace {

/// Fills the mask's small holes, and gives the background that reaches the picture's edge.
Buffer<std::uint32_t> sortBackground(Executor& executor, std::uint8_t* mask, const Vector3<Index>& size) {
  constexpr Index largestSpeck = 64;
  const Index pixels = size[0] * size[1];
  const Buffer<std::uint32_t> parts = executor.allocate<std::uint32_t>(pixels);
  const Buffer<std::uint8_t> rest = executor.allocate<std::uint8_t>(pixels);
  executor.run(image::Threshold{{mask, PixelType::UInt8}, rest.data(), pixels, 0, 0});
  const Index count =
      executor.run(image::LabelComponents{rest.data(), parts.data(), size, image::Connectivity::Face, largestSpeck});
  executor.run(image::Threshold{{parts.data(), PixelType::UInt32}, mask, pixels, 0, 0});
  std::vector<std::uint32_t> entries{0};
  for (const image::LabelShape& shape : executor.run(image::MeasureShapes{{parts.data(), size, count}})) {
    const bool isOpen = shape.lowest[0] == 0 || shape.lowest[1] == 0 || shape.highest[0] + 1 == size[0] ||
                        shape.highest[1] + 1 == size[1];
    entries.push_back(isOpen ? 1 : 0);
  }
  executor.run(Relabel{&entries, parts.data(), parts.data(), pixels});
  return parts;
}

}  // namespace

Drafts draftsOf(Executor& executor, const Scene& scene, const SeedParams& params,
                const std::vector<Vector3<Index>>* seeds, Image& labels) {
  const Vector3<Index> size = labels.info().region().size;
  const Point sides = pointOf(size);
  const Index pixels = labels.info().voxels();
  auto* const output = labels.write<std::uint32_t>(executor);
  const auto [mask, isBright] = foregroundOf(executor, scene, params);
  Drafts drafts{0, isBright, sortBackground(executor, mask.data(), size)};
  const Buffer<std::uint32_t> parts = executor.allocate<std::uint32_t>(pixels);
  const Index partCount = executor.run(image::LabelComponents{
      mask.data(), parts.data(), size, image::Connectivity::Face, seeds == nullptr ? params.smallest : 1});
  if (seeds == nullptr) {
    // Objects that touch meet at a neck, so each has a deep core of its own.
    const Buffer<float> depths = executor.allocate<float>(pixels);
    executor.run(image::DistanceTransform{mask.data(), depths.data(), size});
    executor.run(MarkCores{depths.data(), parts.data(), partCount, pixels, 0.7F, mask.data()});
    drafts.count = executor.run(image::LabelComponents{mask.data(), output, size, image::Connectivity::Full});
  } else {
    std::vector<Index> places(seeds->size());
    std::ranges::transform(*seeds, places.begin(), [&](const auto& seed) { return seed[1] * size[0] + seed[0]; });
    if (std::set(places.begin(), places.end()).size() < places.size()) {
      throw Error("two of 'seeds' lie on the same pixel; remove one");
    }
    executor.run(PlantSeeds{&places, output, pixels});
    drafts.count = std::ssize(places);
  }
  executor.run(ShareParts{parts.data(), partCount, sides, output});
  return drafts;
}

}  // namespace voxloom::contours
