#include "plugins/diffusion/voxelwise.h"

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/measurements.h"

namespace voxloom::diffusion {

Example smallPhantom(const Vector3<Index>& size) {
  CpuExecutor cpu;
  const Parameters parameters{{"size", std::vector<double>(size.begin(), size.end())},
                              {"shells", std::vector<double>{1000, 2500}},
                              {"directions", std::vector<double>{17}},
                              {"b0s", 3}};
  Ports inputs = phantomInputs(cpu, parameters, true);
  inputs["grad-dev"] = share(randomDeviations(inputs.info("dwi")));
  return {.inputs = inputs};
}

void checkDeviations(const ImageInfo& deviations, const ImageInfo& dwi) {
  if (const Index values = deviations.volumes() * deviations.components; values != 9) {
    throw Error(std::format("'grad-dev' has {} value(s) in each voxel, but needs 9", values));
  }
  if (AxisOrder::between(deviations, dwi) != AxisOrder()) {
    throw Error("'grad-dev' has its axes in another order than 'dwi', and its values lie along them. Store both alike");
  }
  if (const std::optional<std::string> mismatch = gridMismatch(deviations, dwi)) {
    throw Error(std::format("'grad-dev' is not on the grid of 'dwi': {}", *mismatch));
  }
}

ImageInfo mapOfDwi(const Ports& inputs, Index volumes, Display display, std::optional<std::array<double, 2>> range) {
  return inputs.info("dwi").map(PixelType::Float32, volumes).shownAs(display, range);
}

Index measurementCount(const Ports& inputs) { return inputs.info("dwi").volumes() * inputs.info("dwi").components; }

double voxelsAboveZero(const Image& mask) {
  return mask.readOnHost().visit([&](const auto* values) {
    return static_cast<double>(
        std::count_if(values, values + mask.info().voxels(), [](auto value) { return value > 0; }));
  });
}

double voxelsInMask(const Ports& inputs) {
  return inputs.contains("mask") ? voxelsAboveZero(inputs.image("mask"))
                                 : static_cast<double>(inputs.info("dwi").voxels());
}

double tensorSeconds(Index measurements) { return 5e-7 + 8e-9 * static_cast<double>(measurements); }

double sticksSeconds(Index measurements, int fibres) {
  return 6e-8 * static_cast<double>(measurements + 60) * fibres * fibres;
}

Voxelwise::Voxelwise(Call& call, std::optional<double> largestB)
    : call_(call), nominal_(call.executor(), measurementsOf(call, largestB)), protocol_(nominal_) {
  const ImageInfo& info = call.inputs().info("dwi");
  image_ = {.pixels = call.read("dwi"),
            .voxels = info.voxels(),
            .voxelStride = info.components,
            .volumeStride = info.components > 1 ? 1 : info.voxels()};
  if (call.inputs().contains("grad-dev")) {
    checkDeviations(call.inputs().info("grad-dev"), info);
    deviationImage_ = componentsAsVolumes(call.executor(), call.inputs().image("grad-dev"));
    deviations_ = {.data = deviationImage_->read<float>(call.executor()), .volumeStride = info.voxels()};
  }
}

Protocol Voxelwise::bent(const Protocol& nominal, Index count, const Index* voxels) const {
  if (deviations_.data == nullptr) {
    return nominal;
  }
  Protocol each = nominal.forEachVoxel(call_.executor(), count);
  call_.executor().run(BendGradients{&nominal, deviations_, count, voxels, &each});
  return each;
}

template <class T>
void Voxelwise::forEachBatch(double secondsPerVoxel, Index extraBytesPerVoxel,
                             const std::function<void(const VoxelBatch<T>&)>& work) {
  Executor& executor = call_.executor();
  const Selection selection = executor.run(SelectVoxels{
      .image = image_, .mask = call_.read<std::uint8_t>("mask"), .protocol = &nominal_, .deviations = deviations_});
  if (selection.withNonFiniteSignal > 0) {
    call_.warn(std::format("{} voxel(s) hold NaN, infinity or values beyond {:g}, and are left at 0",
                           selection.withNonFiniteSignal, strongestSignal));
  }
  const auto total = static_cast<Index>(selection.voxels.size());
  if (total == 0) {
    call_.warnIdle("no voxel inside the mask has any signal, so all outputs are 0");
    return;
  }

  const double cores = executor.coreEquivalents();
  extraBytesPerVoxel += deviations_.data == nullptr ? 0 : Index{24} * nominal_.rows() * nominal_.padded();
  const auto bytesPerVoxel = static_cast<double>(2 * sizeof(T) * protocol_.padded() + sizeof(TensorFit) +
                                                 sizeof(SticksFit<T>) + extraBytesPerVoxel);
  const double byTime = cores * std::max(0.4 / secondsPerVoxel, 2.0);
  const double byMemory = std::min(cores * 4e6, executor.device().isCuda() ? 5e8 : 1e8) / bytesPerVoxel;
  const Index batches = divideUp(total, std::max<Index>(static_cast<Index>(std::min(byTime, byMemory)), 1));
  const Index perBatch = divideUp(total, batches);
  const Buffer<T> signals = executor.allocate<T>(perBatch * protocol_.padded());
  for (Index first = 0; first < total; first += perBatch) {
    const VoxelBatch<T> batch{.count = std::min(perBatch, total - first),
                              .voxels = selection.voxels.data() + first,
                              .signals = signals.data()};
    protocol_ = bent(nominal_, batch.count, batch.voxels);
    executor.run(GatherSignals<T>{.image = image_, .protocol = &protocol_, .batch = batch});
    work(batch);
    call_.progress(static_cast<double>(first + batch.count) / static_cast<double>(total));
  }
}

template <class T>
Buffer<SticksFit<T>> Voxelwise::fitSticks(const VoxelBatch<T>& batch, const SticksRecipe& recipe) const {
  Executor& executor = call_.executor();
  const Buffer<TensorFit> tensors = fitTensors(batch, {.withEigensystem = true});
  const Buffer<SticksFit<T>> fits = executor.allocate<SticksFit<T>>(batch.count);
  const auto fit = [&](NoiseFloor f0) {
    FitSticks<T> job{.protocol = &protocol_,
                     .batch = batch,
                     .model = recipe.first,
                     .fibres = recipe.fibres,
                     .f0 = f0,
                     .radialRatio = static_cast<T>(recipe.radialRatio),
                     .tensors = tensors.data(),
                     .fits = fits.data()};
    executor.run(job);
    if (recipe.thenMulti) {
      job.model = SticksModel::Multi;
      executor.run(job);
    }
  };
  fit(recipe.withF0 ? NoiseFloor::With : NoiseFloor::Without);
  if (recipe.withF0 && recipe.dropImplausibleF0) {
    executor.run(DropImplausibleF0<T>{.count = batch.count, .fits = fits.data()});
    fit(NoiseFloor::WhereDropped);
  }
  return fits;
}

template void Voxelwise::forEachBatch(double, Index, const std::function<void(const VoxelBatch<float>&)>&);
template void Voxelwise::forEachBatch(double, Index, const std::function<void(const VoxelBatch<double>&)>&);
template Buffer<SticksFit<float>> Voxelwise::fitSticks(const VoxelBatch<float>&, const SticksRecipe&) const;
template Buffer<SticksFit<double>> Voxelwise::fitSticks(const VoxelBatch<double>&, const SticksRecipe&) const;

}  // namespace voxloom::diffusion
