#include "kernels/saliency/predictors.h"

#include "plugins/saliency/filters.h"
#include "plugins/saliency/pictures.h"

namespace voxloom::saliency {
namespace {

struct Params {
  double centreBias = 1;
};

template <class Model>
void predict(Call& call, Model model) {
  Executor& executor = call.executor();
  const Pictures pictures(call, 16);
  auto* output = call.write<float>("map");
  const Index perBatch = executor.device().isCuda() ? 64 : 2;
  for (Index first = 0; first < pictures.count(); first += perBatch) {
    const Frames frames = pictures.part(first, std::min(perBatch, pictures.count() - first));
    const auto [width, height] = Model::sizeFor(frames);
    const Buffer<float> maps = executor.allocate<float>(frames.count * width * height);
    model.frames = frames;
    model.maps = maps.data();
    executor.run(model);
    executor.run(FinishMaps{maps.data(), width, height, frames.count, output + first * frames.width * frames.height,
                            frames.width, frames.height});
    call.progress(static_cast<double>(first + frames.count) / static_cast<double>(pictures.count()));
  }
}

Filter<Params> predictor(const std::string& id, const std::string& title, Agreement agreement, double secondsPerFrame) {
  Filter<Params> filter(id, title);
  filter.input({.name = "image", .help = "A photograph, or several; each side at least 16 pixels"})
      .output({.name = "map", .help = "At the input's size, from 0 to 1 in each frame", .agreement = agreement},
              [](const Ports& inputs, const Params&) { return mapOf(inputs.info("image")); })
      .cost([=](const Ports& inputs, const Params&) {
        const ImageInfo map = mapOf(inputs.info("image"));
        return secondsPerFrame * static_cast<double>(map.size[2] * map.size[3]) +
               1e-9 * static_cast<double>(map.values());
      })
      .example(examplePictures);
  return filter;
}

}  // namespace

FilterSpec declareGaze() {
  return predictor("saliency.gaze", "Where people look", {}, 5e-3)
      .help(
          "Predicts where people look when they view a photograph freely, without any training: at regions that are "
          "enclosed by others of another colour, and near the middle.")
      .parameter(&Params::centreBias, "centre-bias",
                 "How much the middle is preferred; 0 for not at all, which suits shuffled AUC",
                 {.minimum = 0, .maximum = 10, .usual = {{0, 2}}})
      .run([](Call& call, const Params& params) { predict(call, BooleanMaps{.centreBias = params.centreBias}); });
}

FilterSpec declareSpectral() {
  return predictor("saliency.spectral", "Spectral residual", Agreement::within(1e-3), 5e-4)
      .help(
          "Finds what is unexpected in the spectrum of a grey 64 x 64 copy. It is the quickest model, and has no bias "
          "to the middle.")
      .run([](Call& call, const Params&) { predict(call, SpectralResidual{}); });
}

}  // namespace voxloom::saliency
