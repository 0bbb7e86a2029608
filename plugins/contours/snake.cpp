// The filters that fit one target's outline: in a picture, and through slices or frames.

#include <format>

#include "plugins/contours/filters.h"
#include "plugins/contours/fit.h"

namespace voxloom::contours {
namespace {

struct Params : NoiseParams {
  std::optional<Region> box;
  std::optional<int> slice;
};

Region sliceOf(const ImageInfo& info, Index z) { return {{0, 0, z}, {info.size[0], info.size[1], 1}}; }

Region withMargin(const Region& box, double share) {
  const auto margin = std::max<Index>(std::llround(share * static_cast<double>(std::min(box.size[0], box.size[1]))), 3);
  return box.grownBy({margin, margin, 0});
}

/// A given outline hugs its target, so it needs more of the background than a box does.
Region windowAround(const Rings& rings, Index z) {
  Region window = withMargin(boundsOf(rings), 0.2);
  window.start[2] = z;
  return window;
}

int stepIn(const Region& window, int parts) {
  return static_cast<int>(std::min(window.size[0], window.size[1]) / parts);
}

std::optional<Fit> fitAnywhere(Executor& executor, const Scene& scene, const Region& slice, const Watcher& watch) {
  const Window window(executor, scene, slice);
  const std::optional<Edge> box = window.bestRectangle();
  if (!box) {
    return std::nullopt;
  }
  return fitSnake(window, {{box->from, {box->to.x, box->from.y}, box->to, {box->from.x, box->to.y}}},
                  std::max(box->across(), box->down()) / 16, watch);
}

/// Nothing if neither a polygon nor a mask is given.
Rings givenStart(const Call& call, Index z) {
  const ImageInfo& info = call.inputs().info("image");
  if (call.inputs().contains("start-mask")) {
    const Scene scene =
        sceneOf(call.executor(), call.inputs().image("start-mask"), {.law = Law::Bernoulli, .smoothness = 0});
    const std::optional<Fit> traced = fitAnywhere(call.executor(), scene, sliceOf(info, z), [](const Rings&) {});
    if (!traced || !traced->regions.isTargetBrighter()) {
      throw Error("'start-mask' marks no region that is large enough and has a background around it");
    }
    return traced->rings;
  }
  return call.inputs().contains("start") ? ringsIn(call.inputs().get<Table>("start"), info) : Rings();
}

std::optional<Fit> fitSlice(const Call& call, const Params& params, const Scene& scene, Index z, const Watcher& watch) {
  const ImageInfo& info = call.inputs().info("image");
  Rings start = givenStart(call, z);
  const bool isGiven = !start.empty();
  if (!isGiven && !params.box) {
    return fitAnywhere(call.executor(), scene, sliceOf(info, z), watch);
  }
  Region first;
  if (isGiven) {
    first = windowAround(start, z);
  } else {
    Region box = boxWithin(params.box.value_or(Region()), info);
    box.start[2] = z;
    box.size[2] = 1;
    const Point low = pointOf(box.start);
    start = {ovalIn({low, {low.x + static_cast<int>(box.size[0]), low.y + static_cast<int>(box.size[1])}})};
    first = withMargin(box, 0.05);
    // Such a box does not say which side is the target.
    if (first.within(sliceOf(info, z)) == sliceOf(info, z)) {
      return fitAnywhere(call.executor(), scene, sliceOf(info, z), watch);
    }
  }
  return searchOutwards<Fit>(first, sliceOf(info, z), scene, [&](const Region& window, const std::optional<Fit>& last) {
    return fitSnake({call.executor(), scene, window}, last ? last->rings : start,
                    stepIn(window, isGiven && !last ? 32 : 16), watch);
  });
}

void paint(Call& call, const std::vector<Outline>& outlines) {
  const ImageInfo& info = call.inputs().info("image");
  call.setOutput("polygons", share(tableOf(outlines, info)));
  if (!call.wants("mask")) {
    return;
  }
  auto* const mask = call.write<std::uint8_t>("mask");
  if (std::ssize(outlines) < info.size[2]) {
    call.executor().zeroBytes(mask, info.voxels());
  }
  for (const Outline& outline : outlines) {
    const std::vector<Edge> edges = edgesOf(outline.rings);
    call.executor().run(PaintRings{&edges,
                                   mask + outline.slice * info.size[0] * info.size[1],
                                   {static_cast<int>(info.size[0]), static_cast<int>(info.size[1])}});
  }
}

Table reportOf(const std::optional<Fit>& fit, const Scene& scene) {
  std::vector<Table::Column> columns = statisticsOf(fit ? fit->regions : TwoRegions(), scene);
  const char* reason = fit && fit->stage == Stage::Settled ? "settled" : "out of rounds";
  columns.push_back({"stopped", Table::Texts(2, fit ? reason : "no target")});
  columns.push_back({"rounds", Table::Numbers(2, fit ? fit->rounds : 0)});
  columns.push_back({"gain_nats", Table::Numbers(2, fit ? fit->gain : 0)});
  return Table(std::move(columns));
}

void runSnake(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("image");
  requirePicture(info);
  const Scene scene = sceneOf(call.executor(), call.inputs().image("image"), params);
  int rounds = 0;
  const std::optional<Fit> fit = fitSlice(call, params, scene, 0, [&](const Rings& rings) {
    call.preview("polygons", share(tableOf({{rings}}, info)));
    ++rounds;
    call.progress(rounds / (rounds + 8.0));
  });
  std::vector<Outline> outlines;
  if (fit) {
    outlines.push_back({fit->rings});
  } else {
    call.warn(noTarget);
  }
  paint(call, outlines);
  call.setOutput("regions", share(reportOf(fit, scene)));
}

/// From the outline in the slice or frame before. The target ends where it is no longer found, or as its opposite.
std::optional<Fit> follow(const Call& call, const Scene& scene, const Fit& last, Index z) {
  const Region window = windowAround(last.rings, z).within(sliceOf(scene.storage.info(), z));
  std::optional<Fit> fit =
      fitSnake({call.executor(), scene, window}, last.rings, stepIn(window, 16), [](const Rings&) {});
  const bool isAlike =
      fit && (scene.law == Law::Variance || fit->regions.isTargetBrighter() == last.regions.isTargetBrighter());
  return isAlike ? fit : std::nullopt;
}

Index firstSliceOf(const Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("image");
  const Table* start = call.inputs().contains("start") ? &call.inputs().get<Table>("start") : nullptr;
  const Region box = params.box ? boxWithin(*params.box, info) : Region{.size = info.region().size};
  const Index middle = info.start[2] + box.start[2] + box.size[2] / 2;
  const bool isDrawn = start != nullptr && start->rows() > 0 && start->find("z") != nullptr;
  const double usual = isDrawn ? start->numbers("z").front() : static_cast<double>(middle);
  const double slice = (params.slice ? *params.slice : std::round(usual)) - static_cast<double>(info.start[2]);
  if (!(slice >= 0 && slice < static_cast<double>(info.size[2]))) {
    throw UsageError(std::format("the start lies in slice {}, but the image is {}", slice, info.sizeText()));
  }
  return static_cast<Index>(slice);
}

void runPropagate(Call& call, const Params& params) {
  const ImageInfo& info = call.inputs().info("image");
  const Scene scene = sceneOf(call.executor(), call.inputs().image("image"), params);
  const Index first = firstSliceOf(call, params);
  std::any* const kept = info.size[2] == 1 ? call.context().kept : nullptr;
  const Fit* before = std::any_cast<Fit>(kept);
  const bool goesOn = before != nullptr && sliceOf(info, 0).covers(before->bounds());
  const std::optional<Fit> fit =
      goesOn ? follow(call, scene, *before, 0) : fitSlice(call, params, scene, first, [](const Rings&) {});
  if (!fit) {
    call.warn(noTarget);
    paint(call, {});
    return;
  }
  if (kept != nullptr) {
    *kept = *fit;
  }
  std::vector<Outline> outlines{{fit->rings, first + 1, first}};
  for (const Index direction : {-1, 1}) {
    std::optional<Fit> last = fit;
    for (Index z = first + direction; z >= 0 && z < info.size[2] && last; z += direction) {
      if (last = follow(call, scene, *last, z); last) {
        outlines.push_back({last->rings, z + 1, z});
      }
      call.progress(static_cast<double>(outlines.size()) / static_cast<double>(info.size[2]));
    }
  }
  std::ranges::sort(outlines, {}, &Outline::slice);
  paint(call, outlines);
}

Filter<Params> outlineFilter(const std::string& id, const std::string& title, const std::string& imageHelp) {
  Filter<Params> filter(id, title);
  filter.cite("Chesnaud, Réfrégier and Boulet, IEEE PAMI 21(11), 1999")
      .input({.name = "image", .help = imageHelp})
      .input(drawnInput("start", "Polygons to start from, such as an edited result", Table::Shape::Polygons))
      .input({.name = "start-mask", .help = "A mask to start from", .optional = true, .isMask = true})
      .output({.name = "mask", .help = "255 in the target"}, maskShape)
      .output(tableOutput("polygons", "Its outline and holes, in pixel corners; save them as .csv or .geojson"))
      .box(&Params::box, "box",
           "Around or inside the target, unless there is another start. Without any, the best rectangle")
      .cost(costOfEachVoxel(8e-9));
  return addNoise(filter);
}

}  // namespace

FilterSpec declareSnake() {
  return outlineFilter("contours.snake", "Snake", "A grey or colour picture")
      .help("Finds the polygon that best separates one target from its background, under a law of noise.")
      .output(tableOutput("regions", "The statistics of the target and of the background near it, and why it stopped"))
      .example([](const Vector3<Index>& size) { return exampleOf({size[0], size[1], 1}, Law::Gaussian, "start-mask"); })
      .run(runSnake);
}

FilterSpec declarePropagate() {
  return outlineFilter("contours.propagate", "Snake through slices", "A volume, or a video or folder of frames")
      .help("Fits a snake in one slice or the first frame, and each next one from the outline before.")
      .parameter(&Params::slice, "slice",
                 "To start in; if not set, that of 'start', or the middle of the box or volume",
                 {.minimum = 0, .usual = {{0, 200}}})
      .memory([](const Ports& inputs, const Params&) { return dataAs<Sequence>(inputs.at("image"))->layout().count; })
      .example([](const Vector3<Index>& size) { return exampleOf(size, Law::Gaussian, "start-mask"); })
      .run(runPropagate);
}

}  // namespace voxloom::contours
