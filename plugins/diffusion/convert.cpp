#include "framework/data/image_ops.h"
#include "plugins/diffusion/exports.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

struct Params {};

ImageInfo asVolumes(const Ports& inputs, const Params& /*params*/) {
  return inputs.info("dwi").map(inputs.info("dwi").type, measurementCount(inputs));
}

void run(Call& call, const Params& params) {
  std::vector<Measurement> measurements = allMeasurements(call.inputs());
  BVectors vectors({});
  std::ranges::transform(measurements, std::back_inserter(vectors.vectors), &Measurement::direction);
  call.setOutput("fsl-bvals", call.inputs().at("bvals"));
  call.setOutput("fsl-bvecs", share(vectors));

  const Geometry& geometry = call.inputs().info("dwi").geometry;
  for (Measurement& measurement : measurements) {
    measurement.direction = normalised(multiply(geometry.fibresToWorld(), measurement.direction));
  }
  if (call.wants("mrtrix") && !geometry.located) {
    throw Error("an MRtrix table is in the world's frame, but 'dwi' has no orientation in it");
  }
  call.setOutput("mrtrix", share(GradientTable(measurements)));
  if (call.wants("volumes") || call.wants("nrrd")) {
    const Image volumes =
        componentsAsVolumes(call.executor(), call.inputs().image("dwi")).describedAs(asVolumes(call.inputs(), params));
    call.setOutput("volumes", share(volumes));
    call.setOutput("nrrd", share(Scan(volumes, measurements)));
  }
}

}  // namespace

FilterSpec declareConvert() {
  return scanFilter<Params>("diffusion.convert", "Convert gradients")
      .help(
          "Writes a scan's gradients, from any form that is read, in FSL's, MRtrix's or NRRD's. The voxels keep their "
          "order and their place in the world.")
      .output({.name = "volumes", .help = "The image with its measurements along the fourth axis, as FSL takes it"},
              asVolumes)
      .output({.name = "fsl-bvals", .help = "FSL's bvals", .type = std::string(BValues::typeName)})
      .output({.name = "fsl-bvecs", .help = "FSL's bvecs", .type = std::string(BVectors::typeName)})
      .output({.name = "mrtrix", .help = "MRtrix's table", .type = std::string(GradientTable::typeName)})
      .output(
          {.name = "nrrd", .help = "The image with its gradients in the header", .type = std::string(Scan::typeName)})
      .hostOnly()
      .example([](const Vector3<Index>& size) {
        Example example = smallPhantom(size);
        example.inputs.erase("mask");
        example.inputs.erase("grad-dev");
        return example;
      })
      .run(run);
}

}  // namespace voxloom::diffusion
