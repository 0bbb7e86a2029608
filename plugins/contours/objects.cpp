#include "kernels/contours/objects.h"

#include <format>
#include <numeric>

#include "framework/data/image_ops.h"
#include "kernels/image/measure.h"
#include "plugins/contours/filters.h"
#include "plugins/contours/seeding.h"
#include "plugins/contours/window.h"

namespace voxloom::contours {
namespace {

struct Params : NoiseParams, SeedParams {};

constexpr int reachOfSnake = 8;

/// Each draft's snake runs among the pixels near it that no other is nearer to.
Index refine(Call& call, const Params& params, const Scene& scene, const Drafts& drafts, Image& output) {
  Executor& executor = call.executor();
  const Vector3<Index> size = output.info().region().size;
  const Index pixels = output.info().voxels();
  auto* const labels = output.write<std::uint32_t>(executor);
  const auto shapesOf = [&](const std::uint32_t* map) {
    return executor.run(image::MeasureShapes{{map, size, drafts.count}});
  };
  const std::vector<image::LabelShape> rough = shapesOf(labels);
  const Buffer<std::uint32_t> owners = executor.allocate<std::uint32_t>(pixels);
  std::vector<std::uint32_t> entries(drafts.count + 1);
  std::iota(entries.begin(), entries.end(), 0);
  executor.run(Relabel{&entries, labels, owners.data(), pixels});
  executor.run(GrowLabels{drafts.outside.data(), pointOf(size), reachOfSnake, owners.data()});
  const std::vector<image::LabelShape> grown = shapesOf(owners.data());

  std::vector<Territory> territories;
  for (std::uint32_t label = 1; label < entries.size(); ++label) {
    const image::LabelShape& own = rough[label - 1];
    const image::LabelShape& all = grown[label - 1];
    // One that others hem in has no background to be told from.
    if (own.pixels > 0 && 8 * all.pixels > 9 * own.pixels) {
      const auto from = [&](const Vector3<Index>& index, Index more) {
        return pointOf({index[0] - all.lowest[0] + more, index[1] - all.lowest[1] + more, 0});
      };
      territories.push_back(
          {label, pointOf(all.lowest), from(all.highest, 1), {from(own.lowest, 0), from(own.highest, 1)}});
      entries[label] = 0;
    }
  }
  call.progress(0.5);
  executor.run(Relabel{&entries, labels, labels, pixels});
  // Speckle is correlated over a few pixels. In other pictures, larger blocks would take texture for noise.
  const Blocks blocks = scene.law == Law::Gaussian ? Blocks{2} : Blocks{4, true};
  const Criterion criterion = Window(executor, scene, {.size = size}, blocks).criterion();
  executor.run(FitObjects{scene.levels, criterion, owners.data(), &territories, labels});
  if (call.inputs().contains("seeds")) {
    const std::vector<image::LabelShape> found = shapesOf(labels);
    const auto isLost = [](const image::LabelShape& shape) { return shape.pixels == 0; };
    if (const auto lost = std::ranges::find_if(found, isLost); lost != found.end()) {
      call.warn(std::format(
          "nothing was found at {} of the seeds, the first in row {}. Outline a faint object with contours.snake",
          std::ranges::count_if(found, isLost), lost - found.begin() + 1));
    }
    return drafts.count;
  }
  std::uint32_t count = 0;
  std::ranges::transform(shapesOf(labels), entries.begin() + 1,
                         [&](const image::LabelShape& shape) { return shape.pixels >= params.smallest ? ++count : 0; });
  executor.run(Relabel{&entries, labels, labels, pixels});
  return count;
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("image");
  requirePicture(info);
  const Scene scene = sceneOf(call.executor(), call.inputs().image("image"), params);
  Image labels = call.allocate("labels");
  const std::vector seeds = call.inputs().contains("seeds") ? seedsIn(call.inputs().get<Table>("seeds"), info)
                                                            : std::vector<Vector3<Index>>();
  const Drafts drafts =
      draftsOf(call.executor(), scene, params, call.inputs().contains("seeds") ? &seeds : nullptr, labels);
  const Index count = drafts.count > 0 ? refine(call, params, scene, drafts, labels) : 0;
  if (count == 0) {
    call.warn("no target: nothing stands out from the background");
  }
  call.setOutput("summary", share(Table({{"objects", Table::Numbers{static_cast<double>(count)}},
                                         {"polarity", Table::Texts{drafts.areBright ? "bright" : "dark"}}})));
  if (call.wants("measurements")) {
    call.setOutput("measurements", share(measurementsOf(call, params, labels, count)));
  }
}

}  // namespace

FilterSpec declareObjects() {
  Filter<Params> filter("contours.objects", "Find objects");
  const auto own = []<class Member>(Member SeedParams::* member) -> Member Params::* { return member; };
  filter.help("Finds many bright or dark objects, parts those that touch, and fits a snake to each.")
      .input({.name = "image", .help = "A grey or colour picture"})
      .input(drawnInput("seeds", "A point in each object; row n becomes label n", Table::Shape::Points))
      .input({.name = "intensity", .help = "Other channels on the same grid, to measure in each", .optional = true})
      .output({.name = "labels", .help = "From 1, as uint32"}, labelsShape)
      .output(tableOutput("measurements", "A row for each label: its size, centroid, box and intensities"))
      .output(tableOutput("summary", "How many objects there are, and whether they are bright or dark"))
      .choice(own(&SeedParams::polarity), "polarity", "Of the objects, beside their background",
              {"auto", "bright", "dark"})
      .parameter(own(&SeedParams::blur), "blur",
                 "The sigma at which objects are looked for; if not set, from the noise",
                 {.minimum = 0, .maximum = 1000, .unit = "pixels", .usual = {{0, 10}}})
      .parameter(own(&SeedParams::smallest), "smallest", "Smaller objects without a seed are left out",
                 {.minimum = 1, .unit = "pixels", .usual = {{1, 500}}});
  return addNoise(filter)
      .cost(costOfEachVoxel(2.5e-7))
      .example(
          [](const Vector3<Index>& size) { return exampleOf({size[0], size[1], 1}, Law::Gaussian, "intensity", 20); })
      .run(run);
}

}  // namespace voxloom::contours
