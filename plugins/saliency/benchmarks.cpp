#include "framework/data/image_ops.h"
#include "plugins/saliency/filters.h"

namespace voxloom::saliency {
namespace {

/// On the CPU a clip has at most four frames.
auto framesOf(Index width, Index height, Index frames) {
  return [=](Executor& executor) {
    const Index count = executor.device().isCuda() ? frames : std::min<Index>(frames, 4);
    Image image(ImageInfo{
        .type = PixelType::UInt8, .components = 3, .axes = count > 1 ? 4 : 2, .size = {width, height, 1, count}});
    const Image noise = noiseImage(executor, {.size = {divideUp<Index>(image.info().values(), 4), 1, 1, 1}}, 1);
    // The bytes of random floats are random enough.
    executor.run(ConvertPixels{.input = {.data = noise.read(executor).data, .type = PixelType::UInt8},
                               .output = image.write(executor),
                               .outputType = PixelType::UInt8,
                               .count = image.info().values()});
    return Ports{{"image", share(image)}};
  };
}

}  // namespace

std::vector<Benchmark> benchmarks() {
  const auto itti = [](const std::string& which, const auto& inputs, const Parameters& parameters = {}) {
    return Benchmark{.name = "saliency.itti " + which,
                     .filter = "saliency.itti",
                     .parameters = parameters,
                     .outputs = {"raw-map"},
                     .inputs = inputs,
                     .againstOneLane = parameters.empty()};
  };
  const auto map = [](const std::string& filter, const std::string& which, const auto& inputs) {
    return Benchmark{.name = filter + " " + which, .filter = filter, .outputs = {"map"}, .inputs = inputs};
  };
  return {map("saliency.gaze", "still", framesOf(800, 600, 1)),
          map("saliency.gaze", "odd still", framesOf(3001, 4013, 1)),
          map("saliency.gaze", "batch", framesOf(800, 600, 64)),
          map("saliency.spectral", "still", framesOf(800, 600, 1)),
          itti("still", framesOf(640, 480, 1)),
          itti("odd still", framesOf(1013, 767, 1)),
          itti("fancy still", framesOf(640, 480, 1), {{"normalisation", "fancy"}}),
          itti("gpu preset still", framesOf(640, 480, 1), {{"preset", "gpu"}}),
          itti("1080p still", framesOf(1920, 1080, 1)),
          itti("1080p clip", framesOf(1920, 1080, 32)),
          itti("4K clip", framesOf(3840, 2160, 8))};
}

}  // namespace voxloom::saliency
