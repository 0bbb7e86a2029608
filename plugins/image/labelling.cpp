#include "kernels/image/labelling.h"

#include <format>

#include "plugins/common/measurements.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

struct Params {
  Connectivity connectivity = Connectivity::Face;
  int smallest = 1;
};

ImageInfo shape(const Ports& inputs, const Params& /*params*/) {
  const ImageInfo& input = inputs.info("input");
  if (inputs.contains("intensity")) {
    const ImageInfo& intensity = inputs.info("intensity");
    inputs.requireSameGrid("intensity", "input");
    if (intensity.values() != intensity.voxels()) {
      throw Error(std::format("'intensity' has {} values in each voxel, but must have one. Extract one of them",
                              intensity.values() / intensity.voxels()));
    }
  }
  return input.map(PixelType::UInt32).shownAs(Display::Labels);
}

void run(Call& call, const Params& params) {
  Executor& executor = call.executor();
  Image labels = call.allocate("output");
  const Index count = executor.run(LabelComponents{.mask = call.read<std::uint8_t>("input"),
                                                   .labels = labels.write<std::uint32_t>(executor),
                                                   .size = labels.info().region().size,
                                                   .connectivity = params.connectivity,
                                                   .smallest = params.smallest});
  if (call.wants("measurements")) {
    call.progress(0.5);
    const Image* intensity = call.inputs().contains("intensity") ? &call.inputs().image("intensity") : nullptr;
    call.setOutput("measurements", share(measurementsOf(executor, labels, count, intensity)));
  }
}

}  // namespace

FilterSpec declareComponents() {
  return Filter<Params>("image.components", "Connected components")
      .help(
          "Numbers the connected parts of a mask from 1, in the order of their first pixels, and measures them. The "
          "background is 0.")
      .input({.name = "input", .help = "A mask: what is above zero", .isMask = true})
      .input({.name = "intensity", .help = "An image on the same grid, to measure in each part", .optional = true})
      .output({.name = "output", .help = "The labels, as uint32"}, shape)
      .output({.name = "measurements",
               .help = "A row for each label: its size, centroid and box, and the statistics of its finite intensities",
               .type = std::string(Table::typeName)})
      .choice(&Params::connectivity, "connectivity",
              "Whether pixels must share a face (4 neighbours, or 6 in 3-D), or a corner will do (8, or 26)",
              {"face", "full"})
      .parameter(&Params::smallest, "smallest", "Smaller parts become background",
                 {.minimum = 1, .unit = "pixels", .usual = {{1, 1000}}})
      .cost([](const Ports& inputs, const Params& /*params*/) {
        return (inputs.contains("intensity") ? 8e-9 : 3e-9) * static_cast<double>(inputs.info("input").voxels());
      })
      .run(run);
}

}  // namespace voxloom::image
