#include "kernels/saliency/itti.h"

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/saliency/filters.h"
#include "plugins/saliency/pictures.h"
#include "plugins/saliency/scan_path.h"

namespace voxloom::saliency {
namespace {

constexpr std::array<const char*, channelCount> channelNames{"intensity", "colour", "orientation", "flicker", "motion"};

struct Params {
  Preset preset = Preset::Classic;
  Normalisation normalisation = Normalisation::Maxnorm;
  int rounds = 5;
  std::vector<double> weights{1, 1, 1, 1, 1};
  bool stills = false;
  int fixations = 5;
};

ImageInfo cellsOf(const Ports& inputs, const Params& /*params*/) {
  ImageInfo info = mapOf(inputs.info("image"));
  info.range.reset();
  info.geometry.origin = info.geometry.worldOf(std::exchange(info.start, {}));
  Vector3<double> shift{};
  for (int axis = 0; axis < 2; ++axis) {
    // The cells span the whole picture, as they do when the map is enlarged.
    const Index cells = std::max<Index>(info.size.at(axis) / cellSide, 1);
    const double pixels = static_cast<double>(std::exchange(info.size.at(axis), cells)) / static_cast<double>(cells);
    shift.at(axis) = info.geometry.spacing.at(axis) * (pixels - 1) / 2;
    info.geometry.spacing.at(axis) *= pixels;
  }
  std::ranges::transform(info.geometry.origin, multiply(info.geometry.direction, shift), info.geometry.origin.begin(),
                         std::plus());
  return info;
}

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const Pictures pictures(call, cellSide);
  const ImageInfo cells = cellsOf(call.inputs(), params);
  const Index perMap = cells.size[0] * cells.size[1];
  IttiModel model{.isClip = pictures.count() > 1 && !params.stills,
                  .preset = params.preset,
                  .normalisation = params.normalisation,
                  .rounds = params.rounds};
  std::ranges::transform(params.weights, model.weights.begin(),
                         [](double weight) { return static_cast<float>(weight); });
  Image rawMaps = call.allocate("raw-map");
  auto* raw = rawMaps.write<float>(executor);
  std::array<float*, channelCount> channels{};
  std::ranges::transform(channelNames, channels.begin(),
                         [&](const char* name) { return call.wants(name) ? call.write<float>(name) : nullptr; });

  // Frames share launches on a GPU; on the CPU, few at a time keep the memory small.
  const Index pixels = perMap * cellSide * cellSide * (params.preset == Preset::Gpu ? 6 : 1);
  const Index perBatch = std::max<Index>((executor.device().isCuda() ? 64 << 20 : 4 << 20) / pixels, 2);
  for (Index first = 0; first < pictures.count(); first += perBatch) {
    const Index end = std::min(first + perBatch, pictures.count());
    model.skipsFirst = model.isClip && first > 0;
    const Index from = first - (model.skipsFirst ? 1 : 0);
    model.frames = pictures.part(from, end - from);
    model.map = raw + first * perMap;
    std::ranges::transform(channels, model.conspicuities.begin(),
                           [&](float* all) { return all == nullptr ? all : all + first * perMap; });
    executor.run(model);
    if (end < pictures.count()) {
      call.progress(static_cast<double>(end) / static_cast<double>(pictures.count()));
    }
  }
  if (call.wants("scan-path")) {
    call.setOutput("scan-path", share(scanPaths(call, rawMaps, call.inputs().info("image"), params.fixations)));
  }
  if (call.wants("map")) {
    executor.run(FinishMaps{.maps = raw,
                            .mapWidth = static_cast<int>(cells.size[0]),
                            .mapHeight = static_cast<int>(cells.size[1]),
                            .count = pictures.count(),
                            .output = call.write<float>("map"),
                            .width = model.frames.width,
                            .height = model.frames.height});
  }
}

}  // namespace

FilterSpec declareItti() {
  Filter<Params> filter("saliency.itti", "Itti-Koch saliency");
  filter
      .help(
          "Finds what stands out from its surroundings in intensity, colour and orientation, and in a clip also in "
          "flicker and motion. "
          "To predict where people look, it does worse than a blob in the centre.")
      .input({.name = "image", .help = "A photograph, or frames as slices or volumes; each side at least 16 pixels"})
      .output({.name = "map", .help = "The saliency at the input's size, from 0 to 1 in each frame"},
              [](const Ports& inputs, const Params&) { return mapOf(inputs.info("image")); })
      .output({.name = "raw-map", .help = "The model's own map, unscaled, with a cell for 16 x 16 pixels"}, cellsOf);
  filter.output({.name = "scan-path",
                 .help = "Where attention goes in each frame (object), in order, and when",
                 .type = std::string(Table::typeName)});
  for (const std::string name : channelNames) {
    filter.output({.name = name, .help = "The conspicuity map of " + name + ", unscaled"}, cellsOf);
  }
  return filter
      .choice(&Params::preset, "preset",
              "The classic model, or that of iLab's CUDA class, which has finer scales and confuses red with blue",
              {"classic", "gpu"})
      .choice(&Params::normalisation, "normalisation", "For the classic model; fancy leaves few, sharp peaks",
              {"maxnorm", "fancy"})
      .parameter(&Params::rounds, "rounds", "Of fancy normalisation", {.minimum = 1, .maximum = 20})
      .parameter(&Params::weights, "weights", "Of intensity, colour, orientation, flicker and motion",
                 {.minimum = 0, .maximum = 1000, .fewest = channelCount, .most = channelCount})
      .parameter(&Params::stills, "stills", "The frames are separate photographs, without flicker or motion")
      .parameter(&Params::fixations, "fixations", "The most in a scan path", {.minimum = 1, .maximum = 100})
      .cost([](const Ports& inputs, const Params& params) {
        return static_cast<double>(mapOf(inputs.info("image")).values()) *
               (params.preset == Preset::Gpu ? 1e-7 : 1.5e-8);
      })
      .example([](const Vector3<Index>& size) {
        CpuExecutor cpu;
        return Example{
            .inputs = {
                {"image", share(noiseImage(
                              cpu, {.components = 3, .axes = 3, .size = {7 * size[0], 9 * size[1], size[2], 1}}, 1))}}};
      })
      .run(run);
}

}  // namespace voxloom::saliency
