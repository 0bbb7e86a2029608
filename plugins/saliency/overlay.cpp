#include "kernels/saliency/overlay.h"

#include <cmath>
#include <format>
#include <numbers>

#include "plugins/saliency/filters.h"
#include "plugins/saliency/pictures.h"

namespace voxloom::saliency {
namespace {

using Dots = std::vector<PaintOverlay::Dot>;

struct Params {
  double opacity = 0.7;
};

ImageInfo shape(const Ports& inputs, const Params& /*params*/) {
  ImageInfo info = mapOf(inputs.info("image")).withType(PixelType::UInt8).shownAs(Display::Colour, {{0, 255}});
  info.components = 3;
  return info;
}

/// A ring at each point in the picture, and for a path the lines between them.
Dots dotsOf(const Table& table, const Frames& frames) {
  const Table::Numbers& x = table.numbers("x");
  const Table::Numbers& y = table.numbers("y");
  const bool isPath = table.shape() == Table::Shape::Lines || table.find("time_ms") != nullptr;
  const Table::Numbers* objects = isPath && table.find("object") != nullptr ? &table.numbers("object") : nullptr;
  const auto objectOf = [&](std::size_t row) { return objects == nullptr ? 0 : (*objects)[row]; };
  const Table::Numbers* ownFrames =
      frames.count > 1 && table.find("frame") != nullptr ? &table.numbers("frame") : nullptr;
  const double radius = std::min(frames.width, frames.height) / (isPath ? 24.0 : 100.0);
  const auto isInside = [&](std::size_t row) {
    return x[row] >= -0.5 && x[row] < frames.width && y[row] >= -0.5 && y[row] < frames.height;
  };
  Dots dots;
  for (int frame = 0; frame < frames.count; ++frame) {
    const auto trace = [&](double length, const auto& pointAt) {
      const int steps = static_cast<int>(length) + 1;
      for (int step = 0; step < steps; ++step) {
        const auto [across, down] = pointAt(static_cast<double>(step) / steps);
        dots.push_back(
            {.frame = frame, .x = static_cast<int>(std::lround(across)), .y = static_cast<int>(std::lround(down))});
      }
    };
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (!isInside(row) || (ownFrames != nullptr && (*ownFrames)[row] != frame)) {
        continue;
      }
      constexpr double turn = 2 * std::numbers::pi;
      trace(turn * radius, [&](double share) {
        return std::pair{x[row] + radius * std::cos(turn * share), y[row] + radius * std::sin(turn * share)};
      });
      if (isPath && row > 0 && isInside(row - 1) && objectOf(row - 1) == objectOf(row) &&
          (ownFrames == nullptr || (*ownFrames)[row - 1] == frame)) {
        trace(std::hypot(x[row] - x[row - 1], y[row] - y[row - 1]), [&](double share) {
          return std::pair{std::lerp(x[row - 1], x[row], share), std::lerp(y[row - 1], y[row], share)};
        });
      }
    }
  }
  return dots;
}

Buffer<float> heatOf(const Call& call, const Frames& frames) {
  const Image grey = greyMap(call);
  const ImageInfo& map = grey.info();
  if (map.size[2] * map.size[3] != frames.count || std::max(map.size[0], map.size[1]) > longestSide) {
    throw Error(std::format("'map' is {}, but must have {} frame(s) like 'image', and sides of at most {}",
                            map.sizeText(), frames.count, longestSide));
  }
  Buffer<float> heat = call.executor().allocate<float>(frames.count * frames.width * frames.height);
  call.executor().run(FinishMaps{grey.read<float>(call.executor()), static_cast<int>(map.size[0]),
                                 static_cast<int>(map.size[1]), frames.count, heat.data(), frames.width,
                                 frames.height});
  return heat;
}

void run(Call& call, const Params& params) {
  const Pictures pictures(call, 1);
  const Frames frames = pictures.part(0, pictures.count());
  const Buffer<float> heat = call.inputs().contains("map") ? heatOf(call, frames) : Buffer<float>();
  const Dots dots = call.inputs().contains("points") ? dotsOf(call.inputs().get<Table>("points"), frames) : Dots();
  call.executor().run(PaintOverlay{.frames = frames,
                                   .maps = heat.data(),
                                   .opacity = static_cast<float>(params.opacity),
                                   .dots = &dots,
                                   .dotSide = 1 + std::min(frames.width, frames.height) / 400,
                                   .output = call.write<std::uint8_t>("output")});
}

}  // namespace

FilterSpec declareOverlay() {
  return Filter<Params>("saliency.overlay", "Paint a heat map")
      .help("Paints a heat map, and a scan path or fixations, onto the picture, to be saved as a picture or a video.")
      .input({.name = "image", .help = "The picture, or the frames"})
      .input({.name = "map",
              .help = "A map of any size, which is stretched over the picture and over its own range",
              .optional = true,
              .pixelType = PixelType::Float32})
      .input({.name = "points",
              .help = "A scan path or fixations: columns x and y, in pixels from 0",
              .type = std::string(Table::typeName),
              .optional = true})
      .output({.name = "output", .help = "8-bit RGB"}, shape)
      .parameter(&Params::opacity, "opacity", "Of the map's peak", {.minimum = 0, .maximum = 1})
      .example([](const Vector3<Index>& /*size*/) {
        return Example{
            .inputs = {{"points", share(Table({{"x", Table::Numbers{0, 20, 5}}, {"y", Table::Numbers{0, 3, 11}}},
                                              Table::Shape::Lines))}}};
      })
      .run(run);
}

}  // namespace voxloom::saliency
