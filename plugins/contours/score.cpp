#include "kernels/contours/field.h"
#include "kernels/image/distance.h"
#include "plugins/contours/filters.h"

namespace voxloom::contours {
namespace {

struct Params {};

void run(Call& call, const Params& /*params*/) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("mask");
  const std::array masks{call.read<std::uint8_t>("mask"), call.read<std::uint8_t>("reference")};
  const auto distancesTo = [&](const std::uint8_t* mask) {
    const Buffer<float> distances = executor.allocate<float>(info.voxels());
    executor.run(image::DistanceTransform{mask, distances.data(), info.region().size, info.geometry.spacing,
                                          image::Side::Outside});
    return distances;
  };
  const std::array distances{distancesTo(masks[0]), distancesTo(masks[1])};
  const CompareMasks::Result found =
      executor.run(CompareMasks{masks, {distances[0].data(), distances[1].data()}, info.voxels()});
  const auto both = static_cast<double>(found.both);
  const auto total = static_cast<double>(found.first + found.second);
  call.setOutput("scores", share(Table({{"dice", Table::Numbers{total == 0 ? 1 : 2 * both / total}},
                                        {"jaccard", Table::Numbers{total == 0 ? 1 : both / (total - both)}},
                                        {"hausdorff", Table::Numbers{found.farthest}},
                                        {"pixels", Table::Numbers{static_cast<double>(found.first)}},
                                        {"reference_pixels", Table::Numbers{static_cast<double>(found.second)}}})));
}

}  // namespace

FilterSpec declareScore() {
  return Filter<Params>("contours.score", "Score a mask")
      .help(
          "Compares a mask with a reference. Two empty masks agree, and an empty one is infinitely far from any other.")
      .input({.name = "mask", .help = "What is above zero, so labels count as one region", .isMask = true})
      .input({.name = "reference", .help = "The same, on that grid", .isMask = true})
      .output(
          tableOutput("scores", "Dice, Jaccard, and the Hausdorff distance between the regions in the spacing's unit"))
      .cost([](const Ports& inputs, const Params&) { return 1e-8 * static_cast<double>(inputs.info("mask").voxels()); })
      .run(run);
}

}  // namespace voxloom::contours
