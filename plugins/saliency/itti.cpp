#include "kernels/saliency/itti.h"

#include "kernels/saliency/attention.h"
#include "plugins/saliency/filters.h"
#include "plugins/saliency/pictures.h"
#include "plugins/saliency/scan_path.h"

namespace voxloom::saliency {
namespace {

constexpr std::array<const char*, channelCount> channelNames{"intensity", "colour", "orientation", "flicker", "motion"};

enum class Timing : std::uint8_t { Auto, Clip, Stills };

struct Params {
  Preset preset = Preset::Classic;
  Normalisation normalisation = Normalisation::Maxnorm;
  int rounds = 5;
  std::vector<double> weights{1, 1, 1, 1, 1};
  Timing frames = Timing::Auto;
  double inhibition = 0;
  double inertia = 0;
  Scan scan = Scan::Network;
  int fixations = 5;

  [[nodiscard]] bool carriesAttention() const { return inhibition > 0 || inertia > 0; }
};

/// What goes from one frame of a clip to the next.
struct Clip {
  std::optional<Pictures> pictures;
  Past past;
  Buffer<float> attention;
};

/// Null for stills. Within a sequence, a frame of another size or kind starts a new clip.
Clip* clipOf(const Call& call, const Params& params, const Pictures& pictures, Clip& own) {
  std::any* kept = call.context().kept;
  if (kept == nullptr || pictures.count() > 1) {
    return pictures.count() > 1 && params.frames != Timing::Stills ? &own : nullptr;
  }
  Clip* clip = std::any_cast<Clip>(kept);
  return clip != nullptr && clip->pictures && clip->pictures->isLike(pictures) ? clip : &kept->emplace<Clip>();
}

Index memory(const Ports& inputs, const Params& params) {
  const auto* sequence = dataAs<Sequence>(inputs.at("image"));
  if (params.frames == Timing::Stills || (params.frames == Timing::Auto && sequence->layout().framesPerSecond == 0)) {
    return 0;
  }
  return params.carriesAttention() ? sequence->layout().count : 1;
}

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
  const Frames all = pictures.part(0, pictures.count());
  const int width = all.width / cellSide;
  const int height = all.height / cellSide;
  const Index perMap = Index{width} * height;
  Clip own;
  Clip* clip = clipOf(call, params, pictures, own);
  const bool carries = clip != nullptr && params.carriesAttention();
  const float highest = params.preset == Preset::Gpu ? 255 : std::numeric_limits<float>::max();
  IttiModel model{.past = clip == nullptr ? nullptr : &clip->past,
                  .preset = params.preset,
                  .normalisation = params.normalisation,
                  .rounds = params.rounds,
                  .highest = carries ? std::numeric_limits<float>::max() : highest};
  std::ranges::transform(params.weights, model.weights.begin(),
                         [](double weight) { return static_cast<float>(weight); });
  Image rawMaps = call.allocate("raw-map");
  auto* raw = rawMaps.write<float>(executor);
  const auto wanted = [&](const char* name) { return call.wants(name) ? call.write<float>(name) : nullptr; };
  std::array<float*, channelCount> channels{};
  std::ranges::transform(channelNames, channels.begin(), wanted);

  // Frames share launches on a GPU; on the CPU, few at a time stay in the cache.
  const Index pixels = perMap * cellSide * cellSide * (params.preset == Preset::Gpu ? 6 : 1);
  const Index perBatch = std::max<Index>((executor.device().isCuda() ? 64 << 20 : 1 << 20) / pixels, 1);
  for (Index first = 0; first < pictures.count(); first += perBatch) {
    const Index end = std::min(first + perBatch, pictures.count());
    model.frames = pictures.part(first, end - first);
    model.map = raw + first * perMap;
    std::ranges::transform(channels, model.conspicuities.begin(),
                           [&](float* maps) { return maps == nullptr ? maps : maps + first * perMap; });
    executor.run(model);
    if (clip != nullptr) {
      clip->pictures = pictures;
      clip->past.pixels = pictures.part(end - 1, 1).pixels.data;
    }
    if (end < pictures.count()) {
      call.progress(static_cast<double>(end) / static_cast<double>(pictures.count()));
    }
  }
  const std::array attention{wanted("inhibition-map"), wanted("inertia-map")};
  if (carries) {
    executor.run(CarryAttention{raw, width, height, pictures.count(), static_cast<float>(params.inhibition),
                                static_cast<float>(params.inertia), highest, attention[0], attention[1],
                                &clip->attention});
  }
  for (float* maps : attention) {
    if (maps != nullptr && !carries) {
      executor.zeroBytes(maps, rawMaps.info().bytes());
    }
  }
  if (call.wants("scan-path")) {
    call.setOutput("scan-path",
                   share(scanPaths(call, rawMaps, call.inputs().info("image"), params.scan, params.fixations)));
  }
  if (call.wants("map")) {
    executor.run(FinishMaps{.maps = raw,
                            .mapWidth = width,
                            .mapHeight = height,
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
          "To predict where people look, use saliency.gaze.")
      .input({.name = "image",
              .help = "A photograph, a video, a folder, or frames as slices or volumes; each side at least 16 pixels"})
      .output({.name = "map", .help = "The saliency at the input's size, from 0 to 1 in each frame"},
              [](const Ports& inputs, const Params&) { return mapOf(inputs.info("image")); })
      .output({.name = "raw-map", .help = "The model's own map, unscaled, with a cell for 16 x 16 pixels"}, cellsOf);
  filter.output({.name = "scan-path",
                 .help = "Where attention goes in each frame, in order, and when",
                 .type = std::string(Table::typeName)});
  for (const std::string name : channelNames) {
    filter.output({.name = name, .help = "The conspicuity map of " + name + ", unscaled"}, cellsOf);
  }
  return filter.output({.name = "inhibition-map", .help = "What inhibition took from the raw map"}, cellsOf)
      .output({.name = "inertia-map", .help = "What inertia added to the raw map"}, cellsOf)
      .choice(&Params::preset, "preset",
              "The classic model, or that of iLab's CUDA class, which has finer scales and confuses red with blue",
              {"classic", "gpu"})
      .choice(&Params::normalisation, "normalisation", "For the classic model; fancy leaves few, sharp peaks",
              {"maxnorm", "fancy"})
      .parameter(&Params::rounds, "rounds", "Of fancy normalisation", {.minimum = 1, .maximum = 20})
      .parameter(&Params::weights, "weights", "Of intensity, colour, orientation, flicker and motion",
                 {.minimum = 0, .maximum = 1000, .fewest = channelCount, .most = channelCount})
      .choice(&Params::frames, "frames",
              "Whether they follow each other in time, which gives flicker and motion; by themselves, all but a "
              "folder's do",
              {"auto", "clip", "stills"})
      .parameter(&Params::inhibition, "inhibition",
                 "In a clip, how far each frame's winner is lowered in the next, on the raw map's scale; iLab's CUDA "
                 "class has 16",
                 {.minimum = 0, .maximum = 255, .usual = {{0, 20}}})
      .parameter(&Params::inertia, "inertia",
                 "In a clip, how far a new winner is raised in the next frame, on the raw map's scale; iLab's CUDA "
                 "class has 100",
                 {.minimum = 0, .maximum = 255, .usual = {{0, 100}}})
      .choice(&Params::scan, "scan",
              "For the scan path: a winner-take-all network, or the highest peaks 72 pixels apart",
              {"network", "peaks"})
      .parameter(&Params::fixations, "fixations", "The most in a scan path", {.minimum = 1, .maximum = 100})
      .memory(memory)
      .cost([](const Ports& inputs, const Params& params) {
        return static_cast<double>(mapOf(inputs.info("image")).values()) * (params.preset == Preset::Gpu ? 4e-8 : 4e-9);
      })
      .example([](const Vector3<Index>& size) {
        return Example{examplePictures(size).inputs, {{"inhibition", 0.5}, {"inertia", 0.2}}};
      })
      .run(run);
}

}  // namespace voxloom::saliency
