#include <cmath>

#include "framework/data/image_ops.h"
#include "plugins/lensing/passes.h"

namespace voxloom::lensing {
namespace {

ImageInfo sourcePlane(const Ports& inputs, const PassParams& params) {
  return described(gridOf(inputs, params).info, modelIn(inputs), params, "");
}

void run(Call& call, const PassParams& params) {
  Executor& executor = call.executor();
  const Image picture = pictureAt(call, "image");
  const Grid grid = gridOf(modelIn(call.inputs()), picture.info(), "image");
  Image means = call.allocate("source");
  const SourceGrid target = sourceGridOf(means.info().geometry, means.info());
  const Buffer<Index> sums = executor.allocate<Index>(means.info().voxels() * (target.components + 1));
  executor.zeroBytes(sums.data(), sums.size() * sizeof(Index));

  // The finest unit in which all rays could land in one pixel without overflow.
  const ValueRange range = finiteRange(executor, picture);
  const double raysPerPixel = params.oversample * params.oversample;
  const double unit = std::max({-range.lowest, range.highest, 1e-30}) * raysPerPixel *
                      static_cast<double>(picture.info().voxels()) / 0x1p62;
  forEachPass(call, params, grid.lattice, grid.windowOf(grid.info), [&](const SourcePlaces& places) {
    executor.run(
        Collect{places, target, picture.read<float>(executor), call.read<std::uint8_t>("mask"), unit, sums.data()});
  });
  executor.run(Average{target, sums.data(), unit, 1 / raysPerPixel, means.write<float>(executor),
                       call.write<float>("coverage")});
}

}  // namespace

FilterSpec declareDelens() {
  Filter<PassParams> filter("lensing.delens", "Map to the source plane");
  filter.input({.name = "image", .help = "A FITS image with a WCS"})
      .input({.name = "mask", .help = "The pixels to use, such as one arc's", .optional = true, .isMask = true});
  addLens(filter, neededRedshift);
  addGridParameters(filter);
  return addOversample(filter)
      .help("Follows each pixel's rays back, onto a grid in the source plane.")
      .output({.name = "source",
               .help = "The mean of the pixels whose rays land there, or 0 where none does",
               .agreement = Agreement::statistical(0.01)},
              [](const Ports& inputs, const PassParams& params) {
                return holding(sourcePlane(inputs, params), inputs.info("image"));
              })
      .output({.name = "coverage",
               .help = "How many of the image's pixels land there",
               .agreement = Agreement::statistical(0.01)},
              sourcePlane)
      .cost([](const Ports& inputs, const PassParams& params) {
        return costOfPasses(inputs, params, inputs.info("image").voxels());
      })
      .example([](const Vector3<Index>& size) {
        Example example = exampleOnSky(size, "image");
        example.inputs["mask"] = example.inputs["image"];
        example.parameters["size"] = std::vector<double>{300};
        return example;
      })
      .run(run);
}

}  // namespace voxloom::lensing
