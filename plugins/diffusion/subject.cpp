#include "plugins/diffusion/subject.h"

#include "framework/data/image_ops.h"
#include "framework/io/files.h"
#include "plugins/diffusion/measurements.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

Image imageOn(const ImageInfo& grid, const DataPtr& data, const std::string& name) {
  const auto* image = dataAs<Image>(data);
  if (image == nullptr) {
    throw Error(std::format("'{}' must be one image", name));
  }
  requireSameVoxels(image->info(), name, grid, "dwi");
  return *image;
}

}  // namespace

Subject::Subject(const CommandCall& call, const SubjectFiles& files, bool isLong) : call_(call) {
  if (call.device ? call.device->isCuda() : isLong) {
    cudaStart_ =
        std::async(std::launch::async, [index = call.device.value_or(Device::cuda()).index] { Executor::cuda(index); });
  }
  inputs_["bvals"] = readData(call.registry, files.bvals, BValues::typeName, warnings());
  inputs_["bvecs"] = readData(call.registry, files.bvecs, BVectors::typeName, warnings());
  if (!files.confounds.empty()) {
    inputs_["confounds"] = readData(call.registry, files.confounds, Confounds::typeName, warnings());
  }
  call.observer.onStageStart("read " + files.dwi.string());
  mask_ = readData(call.registry, files.mask, Image::typeName, warnings());
  const auto choose = [&](const ImageInfo& dwi) {
    const PackingPtr packing = packingFor(dwi);
    if (!files.deviations.empty()) {
      const auto alike = [&](const ImageInfo& deviations) {
        checkDeviations(deviations, dwi);
        return packing;
      };
      inputs_["grad-dev"] = share(readPacked(call.registry, files.deviations, alike, warnings()));
    }
    return packing;
  };
  const Image dwi = readPacked(call.registry, files.dwi, choose, warnings());
  inputs_["dwi"] = share(dwi);
  call.observer.onStageDone();
}

Warn Subject::warnings() const {
  return [this](const std::string& message) { call_.observer.onWarning(message); };
}

PackingPtr Subject::packingFor(const ImageInfo& dwi) const {
  Ports headers = inputs_;
  headers["dwi"] = share(Image(dwi));
  requireSolvable(allMeasurements(headers));
  const Image mask = imageOn(dwi, mask_, "mask");
  if (mask.info().values() != dwi.voxels()) {
    throw Error("'mask' has more than one value in each voxel");
  }
  CpuExecutor cpu;
  const PackingPtr packing = std::make_shared<Packing>(reorderedLike(cpu, mask, dwi), dwi);
  if (packing->voxels().empty()) {
    throw Error("'mask' has no voxel above 0");
  }
  return packing;
}

Image Subject::onGrid(const DataPtr& data, const std::string& name) const {
  const ImageInfo& dwi = inputs_.info("dwi");
  CpuExecutor cpu;
  const Image image = componentsAsVolumes(cpu, imageOn(unpacked(dwi), data, name));
  return packed(reorderedLike(cpu, image, unpacked(dwi)), packingOf(dwi))
      .describedAs(dwi.map(image.info().type, image.info().volumes()));
}

Image Subject::read(const std::filesystem::path& path) const {
  return onGrid(readData(call_.registry, path, Image::typeName, warnings()), path.string());
}

Ports Subject::compute(const FilterSpec& filter, const Parameters& parameters,
                       const std::function<Ports(const Context&)>& work) {
  // If it could not start, choosing or using the device says why.
  if (cudaStart_.valid()) {
    cudaStart_.wait();
  }
  CpuExecutor cpu(call_.threads);
  const DeviceChoice choice = chooseDevice(
      call_.device, filter, inputs_, [&] { return expectedSeconds(filter, inputs_, parameters) / cpu.threads(); });
  call_.observer.onStageStart(
      std::format("{}, {} voxels, on {}", filter.id, inputs_.info("dwi").voxels(), choice.text()));
  Ports results = work({.executor = Executor::of(choice.device, cpu),
                        .observer = call_.observer,
                        .seed = call_.seed,
                        .resources = call_.resources});
  call_.observer.onStageDone();
  return results;
}

}  // namespace voxloom::diffusion
