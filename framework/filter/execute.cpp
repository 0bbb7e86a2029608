#include "framework/filter/execute.h"

#include <format>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

void checkMask(const InputPort& port, const ImageInfo& mask, const InputPort& first, const ImageInfo& reference) {
  if (mask.components != 1 || mask.volumes() != 1) {
    throw Error(std::format("'{}' has {} values in each voxel, but a mask has one", port.name,
                            mask.components * mask.volumes()));
  }
  requireSameVoxels(mask, port.name, reference, first.name);
}

Ports prepared(const FilterSpec& filter, Ports inputs, Executor& executor) {
  inputs = withMasksInOrder(filter, std::move(inputs), executor);
  for (auto& [name, data] : inputs) {
    const InputPort& port = filter.input(name);
    if (const auto* image = dataAs<Image>(data)) {
      data = share(port.isMask ? asMask(executor, *image)
                               : converted(executor, *image, port.pixelType.value_or(image->info().type)));
    }
  }
  return inputs;
}

/// Of an image, what `region` covers of `whole`. Other data is not cut.
DataPtr partOf(const DataPtr& data, const Region& region, const Region& whole, Executor& executor) {
  const auto* image = dataAs<Image>(data);
  return image == nullptr ? data : share(cropped(executor, *image, region.moved(whole, image->info().region())));
}

}  // namespace

Ports withMasksInOrder(const FilterSpec& filter, Ports inputs, Executor& executor) {
  for (auto& [name, data] : inputs) {
    if (filter.input(name).isMask) {
      data = share(reorderedLike(executor, inputs.image(name), inputs.info(filter.inputs.front().name)));
    }
  }
  return inputs;
}

Ports croppedInputs(const FilterSpec& filter, Ports inputs, const Region& region, Executor& executor) {
  const Region whole = inputs.info(filter.inputs.front().name).region();
  for (auto& [name, data] : inputs) {
    data = filter.input(name).staysWhole ? data : partOf(data, region, whole, executor);
  }
  return inputs;
}

void checkInputs(const FilterSpec& filter, const Ports& inputs) {
  for (const auto& [name, data] : inputs) {
    filter.requireAccepts(name, data == nullptr ? "nothing" : data->type());
    if (const auto* image = dataAs<Image>(data); image != nullptr && image->info().values() == 0) {
      throw Error(std::format("the input '{}' is empty: its size is {}", name, image->info().sizeText()));
    }
  }
  for (const InputPort& port : filter.inputs) {
    if (!inputs.contains(port.name)) {
      if (!port.optional) {
        throw UsageError(std::format("the input '{}' is missing", port.name));
      }
    } else if (port.isMask) {
      checkMask(port, inputs.info(port.name), filter.inputs.front(), inputs.info(filter.inputs.front().name));
    }
  }
}

Ports execute(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters, const PortNames& wanted,
              const Context& context) {
  if (filter.hostOnly && context.executor.device().isCuda()) {
    CpuExecutor cpu;
    return execute(filter, inputs, parameters, wanted,
                   {.executor = cpu,
                    .observer = context.observer,
                    .seed = context.seed,
                    .overwrite = context.overwrite,
                    .kept = context.kept,
                    .part = context.part});
  }
  const Parameters resolved = filter.resolve(parameters);
  checkInputs(filter, inputs);
  Call call(filter, prepared(filter, inputs, context.executor), resolved, wanted, context);
  call.progress(0);
  filter.run(call, resolved);
  call.progress(1);
  return call.results();
}

Region neededRegion(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters, const Region& region) {
  return region.grownBy(filter.halo(inputs, filter.resolve(parameters)))
      .within(inputs.info(filter.inputs.front().name).region());
}

Ports executeRegion(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                    const PortNames& wanted, const Context& context, const Region& region) {
  if (filter.makesParts) {
    Context partial = context;
    partial.part = region;
    return execute(filter, inputs, parameters, wanted, partial);
  }
  checkInputs(filter, inputs);
  const Region needed = neededRegion(filter, inputs, parameters, region);
  const Ports tiles =
      croppedInputs(filter, withMasksInOrder(filter, inputs, context.executor), needed, context.executor);
  Ports outputs = execute(filter, tiles, parameters, wanted, context);
  for (auto& [name, data] : outputs) {
    data = partOf(data, region, needed, context.executor);
  }
  return outputs;
}

}  // namespace voxloom
