#include <map>

#include "framework/data/image_ops.h"
#include "kernels/image/masks.h"
#include "plugins/contours/active_grid.h"
#include "plugins/contours/filters.h"

namespace voxloom::contours {
namespace {

struct Params : NoiseParams {
  Params() { law = Law::Gamma; }
};

std::vector<Outline> outlinesOf(const std::vector<Border>& borders) {
  std::map<std::uint32_t, std::multimap<std::pair<int, int>, Point>> onwards;
  for (const auto& [edge, inner, outer] : borders) {
    onwards[inner].emplace(std::pair{edge.from.y, edge.from.x}, edge.to);
    onwards[outer].emplace(std::pair{edge.to.y, edge.to.x}, edge.from);
  }
  onwards.erase(0);
  std::vector<Outline> outlines;
  for (auto& [label, steps] : onwards) {
    Rings& rings = outlines.emplace_back(Outline{.object = label}).rings;
    // A path that comes back to one of its points has closed a ring, also where the region touches itself.
    for (Ring path; !steps.empty();) {
      if (path.size() < 2) {
        path = {{steps.begin()->first.second, steps.begin()->first.first}};
      }
      const Point next = steps.extract(steps.lower_bound({path.back().y, path.back().x})).mapped();
      const auto earlier = std::ranges::find(path, next);
      if (earlier != path.end()) {
        rings.emplace_back(earlier, path.end());
        path.erase(earlier, path.end());
      }
      path.push_back(next);
    }
    std::ranges::stable_sort(rings, std::greater(), twiceAreaOf);
  }
  return outlines;
}

/// Gaps cost nothing, so a region would take in any that lie beside it.
void clearGaps(Executor& executor, const Scene& scene, Image& labels) {
  const Image levels = componentsAsVolumes(executor, scene.storage);
  const Index count = labels.info().voxels();
  const double gap = scene.levels.isWide ? UINT32_MAX : UINT16_MAX;
  const Buffer<std::uint8_t> hasData = executor.allocate<std::uint8_t>(count);
  executor.run(image::Threshold{levels.read(executor), hasData.data(), count, 0, gap - 1});
  executor.run(image::ApplyMask{labels.read(executor), hasData.data(), labels.write(executor), 1, count, 1, 0});
}

void run(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("image");
  requirePicture(info);
  const Scene scene = sceneOf(call.executor(), call.inputs().image("image"), params);
  const Window window(call.executor(), scene, {.size = info.region().size}, {4, true});
  const std::vector<Border> borders = partition(window, params.smoothness, [&](double done) { call.progress(done); });
  std::vector<Edge> edges;
  std::vector<std::uint32_t> steps;
  for (const auto& [edge, inner, outer] : borders) {
    edges.push_back(edge);
    steps.push_back(edge.to.y < edge.from.y ? inner - outer : outer - inner);
  }
  Image labels = call.allocate("labels");
  call.executor().run(PaintLabels{&edges, &steps, labels.write<std::uint32_t>(call.executor()), window.size()});
  if (scene.levels.hasGaps) {
    clearGaps(call.executor(), scene, labels);
  }
  const std::vector<Outline> outlines = outlinesOf(borders);
  call.setOutput("polygons", share(tableOf(outlines, info)));
  if (call.wants("measurements")) {
    call.setOutput("measurements", share(measurementsOf(call, params, labels, std::ssize(outlines))));
  }
}

}  // namespace

FilterSpec declarePartition() {
  Filter<Params> filter("contours.partition", "Split a scene");
  return addNoise(filter)
      .help("Splits a whole picture, by default one with speckle, into as many even regions as describe it best.")
      .cite("Galland, Bertaux and Réfrégier, IEEE Transactions on Image Processing 12(9), 2003")
      .input({.name = "image", .help = "A grey or colour picture"})
      .output({.name = "labels", .help = "From 1, as uint32, and 0 where there are no data"}, labelsShape)
      .output(tableOutput("polygons", "Each region's outline and holes; save them as .csv or .geojson"))
      .output(tableOutput("measurements", "A row for each label: its size, centroid, box and intensities"))
      .cost(costOfEachVoxel(2e-7))
      .example([](const Vector3<Index>& size) { return exampleOf({size[0], size[1], 1}, Law::Gamma); })
      .run(run);
}

}  // namespace voxloom::contours
