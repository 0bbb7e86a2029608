// Two regions in a volume. Each voxel's evidence is smoothed, as widely as the noise asks for, and the regions'
// statistics are fitted again to the two sides of its zero.

#include <numbers>

#include "framework/data/image_ops.h"
#include "kernels/contours/objects.h"
#include "kernels/image/gaussian.h"
#include "kernels/image/labelling.h"
#include "kernels/image/masks.h"
#include "kernels/image/measure.h"
#include "plugins/common/blocks.h"
#include "plugins/contours/filters.h"
#include "plugins/contours/mesh.h"
#include "plugins/contours/regions.h"
#include "plugins/contours/seeding.h"
#include "plugins/contours/window.h"

namespace voxloom::contours {
namespace {

struct Params : NoiseParams {
  std::optional<Region> box;
};

struct Found {
  /// Of the window, which it also places.
  Image mask;
  TwoRegions regions;
  Region extent;

  [[nodiscard]] Region bounds() const { return extent; }
};

/// A seed's first statistics come from a ball of three of the finest voxels.
Vector3<Index> reachOfSeed(const ImageInfo& info) {
  const Vector3<double>& spacing = info.geometry.spacing;
  const auto along = [&](int axis) { return static_cast<Index>(3 * std::ranges::min(spacing) / spacing.at(axis)); };
  return {along(0), along(1), along(2)};
}

/// How many voxels a plain mean needs, to have as little noise as this Gaussian leaves.
double samplesIn(const Vector3<double>& sigma) {
  double samples = 1;
  std::ranges::for_each(sigma, [&](double own) { samples *= std::max(2 * own / std::numbers::inv_sqrtpi, 1.0); });
  return samples;
}

/// One search, among the voxels of a window. Its regions count from the image's first voxel.
class Surface {
 public:
  Surface(const Call& call, const Scene& whole, const Region& window)
      : call_(call),
        executor_(call.executor()),
        window_(window),
        scene_(whole),
        count_(window.size[0] * window.size[1] * window.size[2]),
        evidence_(executor_.allocate<float>(count_)),
        field_(executor_.allocate<float>(count_)) {
    const Region all = whole.storage.info().region();
    scene_.storage = cropped(executor_, whole.storage, window.moved({.size = all.size}, all));
    scene_.levels.pixels = scene_.storage.read(executor_).data;
    scene_.levels.pitch = window.size[0];
  }

  /// From the ovals in those boxes or, with none, from a threshold.
  std::optional<Found> run(const std::vector<Region>& starts) {
    Image mask(scene_.storage.info().map(PixelType::UInt8));
    marks_ = mask.write<std::uint8_t>(executor_);
    if (starts.empty()) {
      regions_ = sumsIn(foregroundOf(executor_, scene_, {.blur = 2}).mask.data());
    } else {
      std::vector<PaintOvals::Box> boxes;
      boxes.reserve(starts.size());
      for (const Region& box : starts) {
        boxes.push_back({box.moved(window_, {.size = window_.size}).start, box.size});
      }
      ovals_ = executor_.allocate<std::uint8_t>(count_);
      executor_.run(PaintOvals{&boxes, ovals_->data(), window_.size});
      regions_ = sumsIn(ovals_->data());
    }
    if (!settle(starts.size() > 1) || !standsOut()) {
      return std::nullopt;
    }
    sharpen();
    return keepTarget(starts.size() > 1)
               ? std::optional(Found{mask, regions_, extent_.moved({.size = window_.size}, window_)})
               : std::nullopt;
  }

 private:
  TwoRegions sumsIn(const std::uint8_t* mask) const {
    const auto [target, all] = executor_.run(SumInside{scene_.levels, count_, mask});
    return {target, all};
  }

  /// In voxels, for a ball in the world that takes in enough of them to part the regions by that many deviations.
  [[nodiscard]] Vector3<double> sigmaFor(double deviations) const {
    const Vector3<double>& spacing = scene_.storage.info().geometry.spacing;
    const double needed = deviations * deviations / std::max(regions_.divergence(scene_), 1e-9);
    Vector3<double> sigma{};
    for (double radius = 0.25 * std::ranges::min(spacing); true; radius *= 1.05) {
      bool canGrow = false;
      for (int axis = 0; axis < 3; ++axis) {
        const double widest = static_cast<double>(window_.size.at(axis) - 1) / 16;
        sigma.at(axis) = std::min(radius / spacing.at(axis), widest);
        canGrow = canGrow || sigma.at(axis) < widest;
      }
      if (samplesIn(sigma) >= needed || !canGrow) {
        return sigma;
      }
    }
  }

  void smoothInto(const Vector3<double>& sigma) {
    executor_.run(image::GaussianBlur<float>{evidence_.data(), field_.data(), 1, scene_.storage.info().size, sigma});
  }

  bool settle(bool keepsSeveral) {
    constexpr int mostRounds = 12;
    for (int round = 0; round < mostRounds && regions_.areBothFilled(); ++round) {
      // With both regions as far from 0, smoothing leaves a flat border where it is.
      Evidence evidence = regions_.evidence(scene_);
      const auto [inside, outside] = regions_.meansOf(evidence);
      evidence.constant -= static_cast<float>((inside + outside) / 2);
      executor_.run(WeighEvidence{scene_.levels, count_, evidence, evidence_.data()});
      sigma_ = sigmaFor(14 * scene_.smoothness);
      smoothInto(sigma_);
      const Index before = regions_.target.count();
      call_.progress((round + 1.0) / mostRounds);
      if (!keepTarget(keepsSeveral) || 200 * std::abs(regions_.target.count() - before) <= before) {
        break;
      }
    }
    return regions_.areBothFilled();
  }

  /// Mean-field steps, in which only the voxels at the surface have a say. That averages along it, and not across.
  void sharpen() {
    const Evidence evidence = regions_.evidence(scene_);
    constexpr float pull = 6;
    for (int step = 0; step < 4; ++step) {
      const float scale = step == 0 ? static_cast<float>(2 / regions_.divergence(scene_)) : 1;
      executor_.run(WeighEvidence{scene_.levels, count_, evidence, evidence_.data(), field_.data(), pull * scale});
      smoothInto(sigmaFor(6 * scene_.smoothness));
    }
  }

  /// Of the parts where the field is above 0, keeps that with most voxels in the start, or all that have a good share
  /// of as many.
  bool keepTarget(bool keepsSeveral) {
    executor_.run(image::Threshold{{field_.data(), PixelType::Float32}, marks_, count_, 1e-30, INFINITY});
    const Buffer<std::uint32_t> parts = executor_.allocate<std::uint32_t>(count_);
    const Index count = executor_.run(image::LabelComponents{marks_, parts.data(), window_.size});
    const auto shapesOf = [&](const void* labels) {
      return executor_.run(image::MeasureShapes{{static_cast<const std::uint32_t*>(labels), window_.size, count}});
    };
    const std::vector<image::LabelShape> shapes = shapesOf(parts.data());
    std::vector<image::LabelShape> started = shapes;
    if (ovals_) {
      executor_.run(
          image::ApplyMask{{parts.data(), PixelType::UInt32}, ovals_->data(), evidence_.data(), 1, count_, 1, 0});
      started = shapesOf(evidence_.data());
    }
    const Index most = count == 0 ? 0 : std::ranges::max(started, {}, &image::LabelShape::pixels).pixels;
    std::vector<std::uint32_t> entries(count + 1);
    std::optional<Region> extent;
    for (Index part = 0; part < count && most > 0; ++part) {
      if (started[part].pixels * (keepsSeveral ? 4 : 1) >= most) {
        const auto& [pixels, sums, low, high] = shapes[part];
        const Region own{low, {high[0] - low[0] + 1, high[1] - low[1] + 1, high[2] - low[2] + 1}};
        extent = joined(extent.value_or(own), own);
        entries[part + 1] = 1;
      }
    }
    executor_.run(Relabel{&entries, parts.data(), parts.data(), count_});
    executor_.run(image::Threshold{{parts.data(), PixelType::UInt32}, marks_, count_, 1, 1});
    extent_ = extent.value_or(Region());
    regions_ = sumsIn(marks_);
    return regions_.areBothFilled();
  }

  /// Smoothing picks parts out of noise too, but those gain under a nat for each of its independent samples.
  [[nodiscard]] bool standsOut() const {
    const Region slice{{0, 0, extent_.start[2] + extent_.size[2] / 2}, {window_.size[0], window_.size[1], 1}};
    const Criterion criterion = Window(executor_, scene_, slice, {4, true}).criterion();
    const auto smaller =
        static_cast<double>(std::min(regions_.target.count(), (regions_.all - regions_.target).count()));
    return criterion.ofOne(regions_.all) - criterion.ofTwo(regions_.target, regions_.all) >
           10 * exactLog(static_cast<double>(count_)) + 1.2 * smaller / samplesIn(sigma_);
  }

  const Call& call_;
  Executor& executor_;
  Region window_;
  Scene scene_;
  Index count_;
  Buffer<float> evidence_;
  Buffer<float> field_;
  std::optional<Buffer<std::uint8_t>> ovals_;
  std::uint8_t* marks_ = nullptr;
  Region extent_;
  TwoRegions regions_;
  Vector3<double> sigma_{};
};

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("image");
  const Scene scene = sceneOf(executor, call.inputs().image("image"), params);
  const Region whole{.size = info.region().size};
  std::vector<Region> starts;
  if (call.inputs().contains("seeds")) {
    std::ranges::transform(
        seedsIn(call.inputs().get<Table>("seeds"), info), std::back_inserter(starts),
        [&](const Vector3<Index>& seed) { return Region{seed, {1, 1, 1}}.grownBy(reachOfSeed(info)); });
  }
  Region first = starts.empty() ? whole : starts.front();
  if (params.box) {
    const Region box = boxWithin(*params.box, info);
    first = box.grownBy({box.size[0] / 20 + 1, box.size[1] / 20 + 1, box.size[2] / 20 + 1});
    starts = starts.empty() ? std::vector{box} : starts;
  }
  std::ranges::for_each(starts, [&](const Region& start) { first = joined(first, start); });
  const std::optional<Found> found = searchOutwards<Found>(
      first, whole, scene, [&](const Region& window, const auto&) { return Surface(call, scene, window).run(starts); });
  Image mask = call.allocate("mask");
  executor.zeroBytes(mask.write(executor), mask.info().bytes());
  if (found) {
    image::paste(executor, found->mask, found->mask.info().start, mask);
  } else {
    call.warn(noTarget);
  }
  call.setOutput("regions", share(Table(statisticsOf(found ? found->regions : TwoRegions(), scene))));
  if (call.wants("mesh")) {
    call.setOutput("mesh",
                   share(found ? meshOf(cropped(executor, mask, found->extent.moved(whole, info.region()))) : Mesh()));
  }
}

}  // namespace

FilterSpec declareSurface() {
  Filter<Params> filter("contours.surface", "Surface in 3-D");
  filter.help("Separates one target in a volume from its background, under a law of noise and aware of the spacing.")
      .input({.name = "image", .help = "A grey or colour volume"})
      .input(drawnInput("seeds", "Points inside the target, with x, y and z", Table::Shape::Points))
      .output({.name = "mask", .help = "255 in the target"}, maskShape)
      .output({.name = "mesh",
               .help = "Its surface in the world; save it as .stl or .vtp",
               .type = std::string(Mesh::typeName)})
      .output(tableOutput("regions", "The statistics of the target and of the background near it"))
      .box(&Params::box, "box", "Around or inside the target. Without it or seeds, the largest part that stands out");
  return addNoise(filter)
      .cost(costOfEachVoxel(8e-8))
      .example([](const Vector3<Index>& size) { return exampleOf(size, Law::Gaussian); })
      .run(run);
}

}  // namespace voxloom::contours
